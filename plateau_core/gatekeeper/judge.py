"""The gatekeeper's decision at one Stop, with every way in which it lets go."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from plateau_core.authority import arming as verdicts
from plateau_core.authority.arming import ALLOW_WAITING, BLOCK, Arming, edit_arming, end_arming
from plateau_core.authority.storage import writable_record_path
from plateau_core.clock import iso_time
from plateau_core.errors import PlateauError
from plateau_core.files import FileLock, LockBusy, write_json
from plateau_core.gatekeeper import rules, wording
from plateau_core.gatekeeper.assess import assess, fingerprint_of, report_of
from plateau_core.gatekeeper.model import Counters, Stop, StopDecision
from plateau_core.redact import redact
from plateau_core.tasks.journal import journal, output_path
from plateau_core.tasks.model import Binding, State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import find_task
from plateau_core.text import clip

# After one of these the person has been told, and a Stop passes in silence until something changes.
_RESTING = (
    verdicts.ALLOW_UNPROVEN,
    verdicts.ALLOW_REVIEW,
    verdicts.ALLOW_BLOCKED,
    verdicts.ALLOW_STALLED,
    verdicts.ALLOW_UNVERIFIED,
)
# Keys of the arming's memo that outlive a reset of the counters.
_TURN = "turn"  # the task's fingerprint when the person last spoke, until the next Stop
_JUDGED = "judged"

_STATE_VERSION = 1


def note_prompt(root: Path, session: str, *, from_person: bool) -> str:
    """What the armed session is told with a prompt.

    It also remembers how things stand as a person speaks: what they edited is not the turn's doing.
    """
    arming = verdicts.read_arming(root)
    if arming is None:
        return ""
    status = task_status(find_task(root, arming.task))
    if from_person and (arming.memo.get(_JUDGED) or arming.question):
        with edit_arming(root) as current:
            if current and current.session == session:
                current.memo.pop(verdicts.QUESTION, None)
                if current.memo.get(_JUDGED):
                    current.memo[_TURN] = fingerprint_of(status)
                replace(Counters.of(current), told_this_turn=False, asked=False).save(current)
    return wording.reminder(status)


def judge(root: Path, stop: Stop, report: Callable[[PlateauError], object]) -> StopDecision | None:
    """None lets the agent stop with nothing said. `report` hears of faults that change nothing.

    A block is returned only once it has been counted, so a record that cannot be written raises
    and holds nobody.
    """
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(writable_record_path(root, "gatekeeper.lock"), timeout=0))
        except LockBusy:
            return None  # The same Stop, through another registration, is being judged already.
        return _judge(root, stop, report)


def _judge(root: Path, stop: Stop, report: Callable[[PlateauError], object]) -> StopDecision | None:
    started = time.time()
    with edit_arming(root) as arming:
        if arming is None or not stop.session or arming.session != stop.session:
            return None
        turn = arming.memo.pop(_TURN, "")
    status = task_status(find_task(root, arming.task))
    decision = _excuse(stop, arming, status, turn)
    measured = decision is None
    if decision is None:
        if _is_resting(arming, status):
            return None
        left = stop.time_limit - (time.time() - started)
        decision, status = _measure(status, arming, replace(stop, time_limit=left))

    with edit_arming(root) as current:
        if current is None or (current.armed_at, current.task) != (arming.armed_at, arming.task):
            return None  # The person stepped in while the gates ran.
        if decision.verdict == verdicts.ALLOW_WAITING and current.verdict in _RESTING:
            return None
        question = rules.question_of(stop)
        if question and decision.blocks:
            decision, counters = rules.on_question(decision, Counters.of(current))
            counters.save(current)
        decision = _record(current, decision, status, measured=measured)
        current.memo.pop(verdicts.QUESTION, None)
        if question and decision.verdict == ALLOW_WAITING:
            current.memo[verdicts.QUESTION] = question
    if decision.verdict == verdicts.ALLOW_DONE:
        end_arming(root, decision.verdict, decision.reason)
    try:
        _publish(status, current, started)
    except PlateauError as error:
        report(error)
    return decision


def _excuse(stop: Stop, arming: Arming, status: TaskStatus, turn: str) -> StopDecision | None:
    """A reason to let this Stop pass without running anything."""
    if arming.pass_once:
        return rules.LET_PASS
    if stop.other_worktree:
        reason = f"the session moved to another worktree, {stop.other_worktree}"
        return StopDecision(verdicts.ALLOW_UNVERIFIED, reason)
    if waiting := rules.reason_to_wait(stop):
        return waiting
    if turn == fingerprint_of(status) and not _may_be_released(status):
        return StopDecision(verdicts.ALLOW_WAITING, "the person's turn changed nothing")
    return None


def _is_resting(arming: Arming, status: TaskStatus) -> bool:
    unchanged = Counters.of(arming).situation == fingerprint_of(status)
    return arming.verdict in _RESTING and unchanged and not _may_be_released(status)


def _may_be_released(status: TaskStatus) -> bool:
    """DONE, with no doubt that keeps the session armed."""
    takes_proof = status.approval is not None and status.approval.takes_proof
    return status.state is State.DONE and (status.is_proven or not takes_proof)


def _measure(status: TaskStatus, arming: Arming, stop: Stop) -> tuple[StopDecision, TaskStatus]:
    try:
        decision, status = assess(status, Counters.of(arming), stop)
    except PlateauError as error:
        cause = error.problem.relative_to(status.task.root)
        return StopDecision(verdicts.ALLOW_UNVERIFIED, f"the gates could not run: {cause}"), status
    if decision.blocks and not os.access(status.task.root, os.W_OK):
        reason = f"{decision.reason}, but the checkout is read-only"
        return StopDecision(verdicts.ALLOW_UNVERIFIED, reason), status
    return decision, status


def _record(
    arming: Arming, decision: StopDecision, status: TaskStatus, *, measured: bool
) -> StopDecision:
    """Count the decision, which may turn a block into a release, and make it the verdict."""
    counters = replace(Counters.of(arming), situation=fingerprint_of(status) if measured else "")
    if status.binding is Binding.BOUND:
        counters = replace(counters, drift_was_blocked=False)
    if decision.blocks and arming.pass_once:
        decision = rules.LET_PASS
    if decision.blocks:
        cap = status.approval.max_blocks if status.approval else 0
        decision, counters = rules.count_block(decision, counters, cap)
    elif decision.verdict == verdicts.ALLOW_BLOCKED:
        counters = replace(counters, report=report_of(status))
    counters.save(arming)
    decision = replace(decision, reason=clip(redact(decision.reason), 300))
    arming.verdict, arming.reason = decision.verdict, decision.reason
    arming.content, arming.judged_at = status.content, time.time()
    arming.pass_once = False
    if measured:
        arming.memo[_JUDGED] = True
    return decision


def _publish(status: TaskStatus, arming: Arming, started: float) -> None:
    """`STATE.json` and the journal: the verdict, for people and scripts. We never read them."""
    counters = Counters.of(arming)
    originals_keys = {
        "ts": iso_time(arming.judged_at),
        "unchecked": len(status.open_gates) + len(status.open_steps),
        "verdict": arming.verdict,
        "strict": 1,
        "blocks": counters.streak if arming.verdict == BLOCK else 0,
        "fingerprint": fingerprint_of(status),
        "started": round(started, 2),
    }
    ours = {
        "version": _STATE_VERSION,
        "session": arming.session,
        "reason": arming.reason,
        "total_blocks": counters.blocks,
    }
    if arming.verdict != ALLOW_WAITING:
        journal(status.task, "VERIFY", f"gatekeeper: {arming.verdict}", arming.reason)
    write_json(output_path(status.task, "STATE.json"), originals_keys | ours)
