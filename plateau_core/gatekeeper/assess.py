"""Measuring a task at a Stop. This is the slow half, so it holds no lock and counts nothing."""

from __future__ import annotations

import time

from plateau_core.authority import arming as verdicts
from plateau_core.clock import duration
from plateau_core.files import hex_digest
from plateau_core.gatekeeper import wording
from plateau_core.gatekeeper.model import Counters, Stop, StopDecision
from plateau_core.gatekeeper.rules import BENT, DOUBT, DRIFT
from plateau_core.gates.result import GateRun
from plateau_core.proof.model import BENT_JUDGE
from plateau_core.proof.wording import advice, shows_nothing
from plateau_core.tasks.model import UNPROVEN, Binding, GateState, State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import FRESH_SECONDS, verify
from plateau_core.text import clip, counted

_RELEASES = {
    State.DONE: verdicts.ALLOW_DONE,
    State.REVIEW: verdicts.ALLOW_REVIEW,
    State.BLOCKED: verdicts.ALLOW_BLOCKED,
}


def fingerprint_of(status: TaskStatus) -> str:
    """Changes whenever there is something new to judge. A step's tick is; a gate's is not."""
    parts = (status.content, status.binding.value, repr(status.changes), report_of(status))
    return hex_digest(*parts, status.proof.value, *(step.id for step in status.open_steps))


def report_of(status: TaskStatus) -> str:
    return hex_digest(status.blocker.text, str(status.blocker.at)) if status.blocker else ""


def assess(status: TaskStatus, counters: Counters, stop: Stop) -> tuple[StopDecision, TaskStatus]:
    """The verdict that the work deserves, and the status once its gates have run."""
    is_new_report = status.blocker and report_of(status) != counters.report
    if is_new_report and (release := _release(status)):
        return release, status
    if status.approval is None:
        return StopDecision(verdicts.ALLOW_REVIEW, "the plan's approval is gone"), status
    if status.binding is not Binding.BOUND:
        return _drifted(status, counters), status

    deadline = time.monotonic() + stop.time_limit
    # A gate that rewrites files, as a formatter does, stales the results; once is forgiven.
    for _ in range(2):
        run = verify(
            status.task,
            cheapest_first=True,
            stop_at_failure=True,
            reuse_within=FRESH_SECONDS,
            time_limit=max(deadline - time.monotonic(), 0.01),
        )
        status = task_status(status.task)
        if run.failure:
            return _failed(status, run.failure, stop.command), status
        if run.interrupted:
            allowed = duration(stop.time_limit)
            reason = f"the gates outlasted the hook's {allowed}; run `plateau verify`"
            return StopDecision(verdicts.ALLOW_UNVERIFIED, reason), status
        if status.label == UNPROVEN:
            return _unproven(status, counters, stop.command), status
        if decision := _bent(status, counters, stop.command) or _release(status):
            return decision, status
        if status.gates_pass and status.open_steps:
            return _unfinished(status), status
    changing = sorted({path for gate in status.gates for path in gate.stale_files})
    reason = f"files keep changing while the gates run: {', '.join(changing[:3])}"
    return StopDecision(verdicts.ALLOW_UNVERIFIED, reason.removesuffix(": ")), status


def _release(status: TaskStatus) -> StopDecision | None:
    """Follows the task's own state, so the hook and `plateau status` cannot disagree on DONE."""
    verdict = _RELEASES.get(status.state)
    return StopDecision(verdict, status.reason) if verdict else None


def _unproven(status: TaskStatus, counters: Counters, command: str) -> StopDecision:
    """The agent hears it once. It hears of a different doubt only after the person has spoken."""
    if not (status.approval and status.approval.takes_proof):
        return StopDecision(verdicts.ALLOW_DONE, status.reason)
    proof = status.experiments
    if proof and (proof.findings or shows_nothing(proof)):
        kinds = sorted({finding.kind for finding in proof.findings})
        cause = DOUBT + hex_digest(*kinds, *advice(proof))[:16]
        if cause != counters.doubt and not counters.told_this_turn:
            words = wording.unproven(status, proof, command)
            return StopDecision(verdicts.BLOCK, status.reason, words, cause)
    return StopDecision(verdicts.ALLOW_UNPROVEN, status.reason)


def _bent(status: TaskStatus, counters: Counters, command: str) -> StopDecision | None:
    """Before a person is called, the agent hears once which approved tests fail."""
    bent = [finding for finding in status.findings if finding.kind == BENT_JUDGE]
    cause = BENT + hex_digest(*sorted({finding.file for finding in bent}))[:16]
    is_news = cause != counters.doubt and not counters.told_this_turn
    if not (bent and is_news and status.state is State.REVIEW):
        return None
    words = wording.bent_tests(status, bent, command)
    return StopDecision(verdicts.BLOCK, status.reason, words, cause)


def _failed(status: TaskStatus, result: GateRun, command: str) -> StopDecision:
    if status.blocker and status.blocker.by_person:
        return StopDecision(verdicts.ALLOW_BLOCKED, status.reason)
    left = [step.id for step in status.open_steps]
    # Not the output: its timings and temporary names differ on every run.
    passing = [gate.row.id for gate in status.gates if gate.state is GateState.PASS]
    cause = hex_digest(status.content, result.id, str(result.exit_code), *passing, *left)
    reason = f"{result.id} fails ({result.summary})"
    return StopDecision(verdicts.BLOCK, reason, wording.failed_gate(status, result, command), cause)


def _unfinished(status: TaskStatus) -> StopDecision:
    left = [step.id for step in status.open_steps]
    reason = f"{counted(len(left), 'step')} still open ({clip(', '.join(left), 60)})"
    cause = hex_digest(status.content, *left)
    return StopDecision(verdicts.BLOCK, reason, wording.open_steps(status), cause)


def _drifted(status: TaskStatus, counters: Counters) -> StopDecision:
    if counters.drift_was_blocked:
        return StopDecision(verdicts.ALLOW_REVIEW, status.reason)
    return StopDecision(verdicts.BLOCK, status.reason, wording.drifted_plan(status), DRIFT)
