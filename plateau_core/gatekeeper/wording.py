"""What the gatekeeper tells the agent when it blocks, and the person when it lets go."""

from __future__ import annotations

from plateau_core.authority import arming as verdicts
from plateau_core.errors import PlateauError
from plateau_core.gatekeeper.model import StopDecision
from plateau_core.gates.result import GateRun
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.tasks.approval import plan_diff
from plateau_core.tasks.blocker_report import CLASSES, REPORT
from plateau_core.tasks.model import TaskStatus
from plateau_core.text import clip, counted, inert, without_colour

_TAIL_LINES = 20
_STEPS_SHOWN = 8
_QUOTED_CHARS = 1200
_HEADLINES = {
    verdicts.ALLOW_DONE: "DONE",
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
    tail = without_colour(result.output).rstrip().splitlines()[-_TAIL_LINES:]
    lines = [
        f"Plateau: not done. Gate {result.id}{action} fails: {result.summary}.{ticked}",
        f"$ {clip(result.command, 400)}",
        *([_quoted(tail)[-_QUOTED_CHARS:]] if tail else []),
        "Ways out:",
        f"1. Fix the work, then stop again. `{command} verify {result.id}` runs the gate afresh.",
        *_if_you_cannot(status),
    ]
    return inert(redact("\n".join(lines)))


def open_steps(status: TaskStatus) -> str:
    steps, plan = status.open_steps, relative(status.task.root, status.task.plan_path)
    listed = [f"{step.id} {clip(step.action, 160)}" for step in steps[:_STEPS_SHOWN]]
    more = len(steps) - len(listed)
    lines = [
        f"Plateau: not done. The gates pass, but the plan has {counted(len(steps), 'open step')}:",
        _quoted(listed),
        *([f"and {more} more."] if more else []),
        "Ways out:",
        f"1. Do each step, then tick its box in {plan} (`[ ]` to `[x]`) and stop again. "
        "No gate checks a step, so tick only what you have done.",
        *_if_you_cannot(status),
    ]
    return inert(redact("\n".join(lines)))


def _if_you_cannot(status: TaskStatus) -> list[str]:
    report = relative(status.task.root, status.task.folder / REPORT)
    faults = [problem for problem in status.problems if problem.file == report]
    return [
        f"2. If you cannot, write {report} with a line `class: X` ({', '.join(CLASSES)}), what "
        "you tried and the smallest action that would unblock you, then stop.",
        *(["The report that is there is older than your last change."] if status.blocker else []),
        *(f"The report that is there does not count: {fault.message}." for fault in faults),
        "Changing the plan, its gates or the existing tests does not count: a person reviews that.",
    ]


def drifted_plan(status: TaskStatus) -> str:
    task = status.task
    try:
        changes = [line for line in plan_diff(task).splitlines() if not line.startswith(" ")]
    except PlateauError as error:
        changes = [error.problem.message]
    lines = [
        f"Plateau: not done. {relative(task.root, task.plan_path)} is not the plan that was "
        "approved, so no gate was run.",
        *([_quoted(changes)[:_QUOTED_CHARS]] if changes else []),
        "Ways out:",
        f"1. Restore it. The approved text is `plan_text` in {task.record_path('approval.json')}.",
        "2. If the plan should change, say why and stop: the person will review it.",
    ]
    return inert(redact("\n".join(lines)))


def _quoted(lines: list[str]) -> str:
    """Marked off, so that a program's output cannot pass for our own words."""
    return "\n".join(f"> {line[:300]}" for line in redact("\n".join(lines)).split("\n"))
