"""A task's status and a gate's result as plain lines, for the command line and for MCP."""

from __future__ import annotations

import time
from collections.abc import Iterator

from plateau_core.clock import ago
from plateau_core.gates.result import GateRun
from plateau_core.proof.model import Evidence
from plateau_core.proof.wording import advice, finding_lines
from plateau_core.root import relative
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import (
    GLYPHS,
    OPEN_STEP,
    TICKED_STEP,
    UNPROVEN,
    GateState,
    GateStatus,
    State,
    TaskStatus,
)
from plateau_core.text import clip

_TAIL_LINES = 20
_EVIDENCE = {Evidence.SHOWN: "fails without the work", Evidence.KEPT: "passes either way"}
_NEXT_STEPS = {
    State.PLAN: "a person runs `plateau approve`",
    State.VERIFY: "`plateau verify` runs them again",
    State.BLOCKED: "a person runs `plateau unblock`",
    State.DONE: "a person can run `plateau close`",
}


def result_lines(result: GateRun) -> Iterator[str]:
    """One run of a gate, with the end of its output if it failed."""
    state = GateState.PASS if result.passed else GateState.FAIL
    detail = result.summary
    if result.disturbed:
        state = GateState.STALE
        detail += f"; {clip(', '.join(result.disturbed), 200)} changed during the run"
    yield f"{GLYPHS[state]} {result.id} {state}  {result.command}  ({detail})"
    if result.failures:
        yield from (f"    {failure}" for failure in result.failures)
        yield "    The end of its output:"
    if not result.passed:
        for line in result.output.splitlines()[-_TAIL_LINES:]:
            yield f"    {line}"


def status_lines(status: TaskStatus) -> Iterator[str]:
    report = inspect_signal(status.task.root)
    yield headline(status)
    if status.state not in (State.NO_PLAN, State.RECON):
        yield f"plan: {relative(status.task.root, status.task.plan_path)}, {status.binding}"
    yield from _row_lines(status)
    for change in status.changes:
        yield f"protected: {change.path} was {change.kind}"
    yield from proof_lines(status)
    if status.blocker and status.blocker.action:
        yield f"to unblock: {clip(status.blocker.action, 300)}"
    if status.arming:
        yield f"gatekeeper: {_arming_words(status)}"
    if status.armed and status.arming and status.arming.question:
        yield f"the agent asks: {status.arming.question}"
    if report.signal.verified_facts or report.stale:
        yield f"signal: {len(report.signal.verified_facts)} live, {len(report.stale)} stale"
    for problem in (*status.problems, *report.problems):
        yield f"problem: {problem}"
    if step := _next_step(status):
        yield f"next: {step}"


def headline(status: TaskStatus) -> str:
    return f"{status.task.id} {status.label}: {clip(status.reason, 400)}"


def proof_lines(status: TaskStatus) -> Iterator[str]:
    if status.proving:
        yield f"proof: asking {status.proving}"
    if status.experiments:
        yield from finding_lines(status.experiments)


def outcome_lines(status: TaskStatus) -> Iterator[str]:
    """After the gates have run: where that leaves the task, and what would prove it."""
    yield headline(status)
    yield from proof_lines(status)
    if status.experiments and not status.is_proven:
        yield from advice(status.experiments)


def _row_lines(status: TaskStatus) -> Iterator[str]:
    rows = (*status.steps, *(gate.row for gate in status.gates))
    width = max((len(row.id) for row in rows), default=0)
    for each in status.in_plan_order:
        if isinstance(each, GateStatus):
            glyph, name, state = GLYPHS[each.state], each.row.id, each.state.value
            words = _gate_words(each)
        else:
            glyph, state = (TICKED_STEP, "ticked") if each.ticked else (OPEN_STEP, "open")
            name, words = each.id, f"{clip(each.action, 60)}  (a step: no gate)"
        yield f"  {glyph} {name:{width}}  {state:7}  {words}"


def _gate_words(gate: GateStatus) -> str:
    detail = gate.detail.removeprefix("stale: ")
    if gate.stale_files:
        detail = f"{clip(', '.join(gate.stale_files), 100)} changed"
    if gate.evidence in _EVIDENCE:
        detail = f"{_EVIDENCE[gate.evidence]}, {detail}"
    if gate.flaky:
        detail = f"flaky, {detail}"
    if gate.result and gate.state is not GateState.RUNNING:
        detail += f", ran {ago(gate.result.finished_at, time.time())}"
    return f"{clip(gate.row.action or gate.row.command, 60)}  ({detail})"


def _arming_words(status: TaskStatus) -> str:
    arming = status.arming
    if arming is None:
        return "not armed"
    whom = f"session {arming.session}" if arming.session else "the next session"
    words = [f"armed for {whom}" if status.armed else "not armed"]
    if status.armed and arming.pass_once:
        words.append("its next stop will pass")
    if arming.verdict:
        words.append(f"last verdict {arming.verdict}")
    if arming.reason:
        words.append(clip(arming.reason, 120))
    return "; ".join(words)


def _next_step(status: TaskStatus) -> str:
    if status.state is State.REVIEW:
        return f"a person runs `plateau {'accept' if status.runnable else 'approve'}`"
    if status.state is State.EXECUTE and status.gates_pass and status.open_steps:
        return f"do {status.open_steps[0].id}, then tick its box in the plan"
    if status.label == UNPROVEN and status.approval and status.approval.baseline:
        return "a person reads the work with `plateau accept`, or runs `plateau close`"
    return _NEXT_STEPS.get(status.state, "")
