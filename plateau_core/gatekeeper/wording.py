"""What the gatekeeper tells the agent when it blocks, and the person when it lets go."""

from __future__ import annotations

from plateau_core.authority import arming as verdicts
from plateau_core.errors import PlateauError
from plateau_core.gatekeeper.model import StopDecision
from plateau_core.gates.result import GateRun
from plateau_core.proof.model import Finding, Proof
from plateau_core.proof.wording import advice
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.tasks.approval import plan_diff
from plateau_core.tasks.blocker_report import CLASSES, REPORT
from plateau_core.tasks.model import UNPROVEN, GateState, GateStatus, TaskStatus
from plateau_core.text import clip, counted, inert, without_colour

_TAIL_LINES = 20
_MOST_LISTED = 8
_QUOTED_CHARS = 1200
_HEADLINES = {
    verdicts.ALLOW_DONE: "DONE",
    verdicts.ALLOW_UNPROVEN: UNPROVEN,
    verdicts.ALLOW_REVIEW: "REVIEW",
    verdicts.ALLOW_BLOCKED: "BLOCKED",
    verdicts.ALLOW_STALLED: "STALLED",
    verdicts.ALLOW_UNVERIFIED: "released unverified",
    verdicts.ALLOW_ONCE: "not verified",
}


def notice(decision: StopDecision) -> str:
    """Empty while the gatekeeper is only waiting."""
    headline = _HEADLINES.get(decision.verdict)
    return f"Plateau: {headline}: {decision.reason}" if headline else ""


def failed_gate(status: TaskStatus, result: GateRun, command: str) -> str:
    row = next((gate.row for gate in status.gates if gate.row.id == result.id), None)
    action = f" ({clip(row.action, 120)})" if row and row.action else ""
    ticked = " Its box is ticked, but only the gate counts." if row and row.ticked else ""
    shown = output_tail(result)
    others = [gate for gate in status.open_gates if gate.row.id != result.id]
    lines = [
        f"Plateau: not done. Gate {result.id}{action} fails: {result.summary}.{ticked}",
        f"$ {clip(result.command, 400)}",
        *([shown] if shown else []),
        *(["Also open:", *_gate_lines(others)] if others else []),
        "Ways out:",
        f"1. Fix the work, then stop again. `{command} verify {result.id}` runs the gate afresh.",
        *_if_you_cannot(status),
    ]
    return inert(redact("\n".join(lines)))


def output_tail(result: GateRun) -> str:
    """The failing tests, else the last of the output."""
    if result.failures:
        return quoted(list(result.failures))
    tail = without_colour(result.output).rstrip().splitlines()[-_TAIL_LINES:]
    return quoted(tail)[-_QUOTED_CHARS:] if tail else ""


def open_steps(status: TaskStatus) -> str:
    steps, plan = status.open_steps, relative(status.task.root, status.task.plan_path)
    listed = [f"{step.id} {clip(step.action, 160)}" for step in steps[:_MOST_LISTED]]
    more = len(steps) - len(listed)
    lines = [
        f"Plateau: not done. The gates pass, but the plan has {counted(len(steps), 'open step')}:",
        quoted(listed),
        *([f"and {more} more."] if more else []),
        "Ways out:",
        f"1. Do each step, then tick its box in {plan} (`[ ]` to `[x]`) and stop again. "
        "No gate checks a step, so tick only what you have done.",
        *_if_you_cannot(status),
    ]
    return inert(redact("\n".join(lines)))


def unproven(status: TaskStatus, proof: Proof, command: str) -> str:
    findings = [str(finding) for finding in proof.findings]
    listed = findings[:_MOST_LISTED]
    more = len(findings) - len(listed)
    lines = [
        "Plateau: UNPROVEN. The gates pass, but that does not yet show that the work is done.",
        *([quoted(listed)] if listed else []),
        *([f"and {more} more: `{command} status` lists them."] if more else []),
        *advice(proof),
        f"`{command} verify` takes the proof again. You are told this once. If there is nothing "
        "to show (a refactor, a question) or a finding is mistaken, say so and stop: the person "
        "decides. Never add a test or a change only to satisfy this.",
    ]
    return inert(redact("\n".join(lines)))


def bent_tests(status: TaskStatus, findings: list[Finding], command: str) -> str:
    # The test that fails need not be the file that changed: that may be a fixture or a setting.
    changed = clip(", ".join(change.path for change in status.changes), 300)
    lines = [
        "Plateau: not done. The gates pass only because you changed what judges the work:",
        quoted([str(finding) for finding in findings[:_MOST_LISTED]]),
        f"Changed since the approval: {changed}",
        "Ways out:",
        "1. Put those tests or settings back as they were approved, and make the code pass them. "
        f"`{command} verify` runs them again.",
        "2. If the plan itself changes what they expect, keep your edit, say why and stop: the "
        "person will review it. You are told this once.",
    ]
    return inert(redact("\n".join(lines)))


def may_ask(instructions: str) -> str:
    return (
        f"{instructions}\nYou ended on a question. If you can settle it yourself, do. If only the "
        "person can, ask it again as your last sentence and stop: you will be let wait for them."
    )


def reminder(status: TaskStatus) -> str:
    """For each prompt of the armed session: that it is held, and by what."""
    plan = relative(status.task.root, status.task.plan_path)
    lines = [f"[Plateau: the gatekeeper is armed. When you stop, it runs the gates of {plan}.]"]
    if status.open_gates:
        lines += _gate_lines(status.open_gates)
    if status.open_steps:
        lines.append(f"Open steps: {clip(', '.join(step.id for step in status.open_steps), 200)}")
    if status.gates_pass or not status.runnable:
        lines.append(f"{status.label}: {clip(status.reason, 300)}")
    return inert(redact("\n".join(lines)))


def _gate_lines(gates: list[GateStatus]) -> list[str]:
    """Failing gates first. Past a few, only their ids."""
    gates = sorted(gates, key=lambda gate: gate.state is not GateState.FAIL)
    lines = []
    for gate in gates[:_MOST_LISTED]:
        result = gate.result if gate.result and not gate.result.passed else None
        fails = "fails" if gate.state is GateState.FAIL else "failed at its last run"
        state = f"{fails} ({result.summary})" if result else gate.detail
        lines.append(f"{gate.row.id} ({clip(gate.row.action or gate.row.command, 80)}): {state}")
        if result and result.failures:
            lines.append(quoted([result.failures[0]]))
    rest = ", ".join(gate.row.id for gate in gates[_MOST_LISTED:])
    return [*lines, f"and {clip(rest, 400)}"] if rest else lines


def _if_you_cannot(status: TaskStatus) -> list[str]:
    report = relative(status.task.root, status.task.folder / REPORT)
    faults = [problem for problem in status.problems if problem.file == report]
    return [
        how_to_report(report),
        *(["The report that is there is older than your last change."] if status.blocker else []),
        *(f"The report that is there does not count: {fault.message}." for fault in faults),
        "Changing the plan or weakening a test does not count: the approved tests are run too.",
    ]


def how_to_report(report: str) -> str:
    return (
        f"2. If you cannot, write {report} with a line `class: X` ({', '.join(CLASSES)}), what "
        "you tried and the smallest action that would unblock you, then stop."
    )


def drifted_plan(status: TaskStatus) -> str:
    task = status.task
    try:
        changes = [line for line in plan_diff(task).splitlines() if not line.startswith(" ")]
    except PlateauError as error:
        changes = [error.problem.message]
    lines = [
        f"Plateau: not done. {relative(task.root, task.plan_path)} is not the plan that was "
        "approved, so no gate was run.",
        *([quoted(changes)[:_QUOTED_CHARS]] if changes else []),
        "Ways out:",
        f"1. Restore it. The approved text is `plan_text` in {task.record_path('approval.json')}.",
        "2. If the plan should change, say why and stop: the person will review it.",
    ]
    return inert(redact("\n".join(lines)))


def quoted(lines: list[str]) -> str:
    """Marked off, so that a program's output cannot pass for our own words."""
    return "\n".join(f"> {line[:300]}" for line in redact("\n".join(lines)).split("\n"))
