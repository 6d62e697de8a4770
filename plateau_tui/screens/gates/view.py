"""The current task: its state, its gates, and what in them needs the person."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from plateau_core.authority.arming import ALLOW_UNVERIFIED
from plateau_core.errors import Problem
from plateau_core.plan.model import Row
from plateau_core.tasks.model import UNPROVEN, Binding, GateState, State, TaskStatus
from plateau_core.tasks.task import CONTROL, current_task
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.head_start import TASK
from plateau_tui.runtime.section import OUTDATED, Alert, Badge, Need, Section, Trigger, ViewScope

_STATE_TONES = {
    State.NO_PLAN: look.MUTED,
    State.RECON: look.SECOND,
    State.PLAN: look.ACCENT,
    State.EXECUTE: look.INFO,
    State.VERIFY: look.WARN,
    State.REVIEW: look.WARN,
    State.BLOCKED: look.BAD,
    State.STALLED: look.BAD,
    State.DONE: look.GOOD,
}
_BINDING_TONES = {Binding.BOUND: look.MUTED, Binding.UNAPPROVED: look.MUTED}
_USUAL_CHANGES = Trigger.STATE | Trigger.SOURCE | Trigger.TASK
_RINGS_FOR = (State.DONE, State.REVIEW, State.BLOCKED, State.STALLED)


class TaskSection(Section[TaskStatus]):
    wakes_on = _USUAL_CHANGES

    def load(self, scope: ViewScope) -> TaskStatus:
        status: TaskStatus = scope.take_head_start(TASK) or _measured(scope)
        # A run that is killed raises no file event.
        running = status.proving or any(gate.state is GateState.RUNNING for gate in status.gates)
        self.wakes_on = _USUAL_CHANGES | Trigger.TICK if running else _USUAL_CHANGES
        return status

    def problems(self, view: TaskStatus) -> Iterable[Problem]:
        return view.problems

    def needs(self, view: TaskStatus) -> Iterable[Need]:
        yield from _review_needs(view)
        yield from _gatekeeper_needs(view)
        for gate in view.gates:
            if gate.row.ticked and gate.state is GateState.FAIL:
                yield Need(
                    f"{gate.row.id} is ticked, but its gate fails",
                    "open-gate",
                    40,
                    about=gate.row.id,
                )
        if view.state is State.PLAN and view.gates:
            yield Need(
                f"a plan with {counted(len(view.gates), 'gate')} awaits approval", "approve", 60
            )
        if view.state is State.DONE and not view.proving:
            yield _verdict_need(view)

    def badges(self, view: TaskStatus) -> Iterable[Badge]:
        if view.task.id != CONTROL:
            yield Badge(view.task.id, look.STRONG, order=5, priority=75)
        if view.proving and view.state in (State.DONE, State.VERIFY):
            yield Badge("PROVING", look.INFO, 10, priority=99, filled=True)
        elif view.state is not State.NO_PLAN:
            yield Badge(view.label, state_tone(view), 10, priority=99, filled=True)
        if view.state not in (State.NO_PLAN, State.RECON):
            binding, tone = view.binding.value, _BINDING_TONES.get(view.binding, look.WARN)
            yield Badge(f"plan {binding}", tone, 20, binding, priority=40, action="approve")
        if view.armed and view.arming:
            armed = "armed" if view.arming.session else "armed for next"
            armed = "passes once" if view.arming.pass_once else armed
            yield Badge(f"gatekeeper {armed}", look.ACCENT, 30, armed, 65, action="disarm")

    def alerts(self, before: TaskStatus, after: TaskStatus) -> Iterable[Alert]:
        old, new = _news(before), _news(after)
        if old and new != old:
            yield OUTDATED
        asked, asks = (view.arming.question if view.arming else "" for view in (before, after))
        if asks and asks != asked:
            yield Alert("The agent asks", asks)
        if after.task == before.task and new and new != old:
            yield Alert(new, after.reason, good=after.is_proven)


def _measured(scope: ViewScope) -> TaskStatus:
    from plateau_core.tasks.status import task_status

    return task_status(current_task(scope.root, scope.task_id))


def state_tone(status: TaskStatus) -> str:
    return look.WARN if status.label == UNPROVEN else _STATE_TONES[status.state]


def awaits_proof(status: TaskStatus) -> bool:
    """The gates pass, and what that shows is not known yet."""
    takes_proof = status.approval is not None and status.approval.takes_proof
    is_open = status.experiments is None or bool(status.proving)
    at_the_end = status.state in (State.DONE, State.REVIEW) and not status.is_proven
    return takes_proof and status.gates_pass and at_the_end and is_open


def can_accept(status: TaskStatus) -> bool:
    has_baseline = status.approval is not None and bool(status.approval.baseline)
    in_doubt = status.label == UNPROVEN and has_baseline
    return not status.proving and (bool(status.changes) or in_doubt)


def _news(status: TaskStatus) -> str:
    """Between the last gate and its proof, honest work would ring as UNPROVEN or REVIEW."""
    return status.label if status.state in _RINGS_FOR and not awaits_proof(status) else ""


def _verdict_need(status: TaskStatus) -> Need:
    if status.is_proven:
        return Need(f"DONE: {status.reason}", "changes", 70, look.PASS)
    if awaits_proof(status):
        return Need(f"{UNPROVEN}: the gates pass, and proof has yet to be taken", "verify-all", 45)
    # A finding needs all the room that the line has.
    reason = (
        status.reason.removeprefix("the gates pass, but ") if status.findings else status.reason
    )
    return Need(f"{UNPROVEN}: {reason}", "accept" if can_accept(status) else "changes", 45)


def _review_needs(status: TaskStatus) -> Iterator[Need]:
    if status.state is State.REVIEW and status.binding is not Binding.BOUND:
        yield Need(status.reason, "approve", 10)
    if status.state is State.REVIEW and status.changes:
        first, more = status.changes[0], len(status.changes) - 1
        words = f"protected {first.path} {first.kind}" + (f", and {more} more" if more else "")
        yield Need(words, "verify-all" if awaits_proof(status) else "accept", 10)


def _gatekeeper_needs(status: TaskStatus) -> Iterator[Need]:
    if status.blocker and status.state is State.BLOCKED:
        yield Need(f"BLOCKED: {status.blocker.why}", "unblock", 20, look.ERROR)
    if status.state is State.STALLED:
        yield Need(f"STALLED: {status.reason}", "verdict", 20, look.ERROR)
    arming = status.arming
    if status.armed and arming and arming.question:
        yield Need(f"the agent asks: {arming.question}", "verdict", 8)
    if arming and arming.verdict == ALLOW_UNVERIFIED and status.state is not State.DONE:
        yield Need(f"released unverified: {arming.reason}", "verdict", 22)


_KEPT_CHARS = 16_000


@dataclass(frozen=True)
class Running:
    """The command that runs now, and the gates that share it."""

    ids: tuple[str, ...] = ()
    started: float = 0.0
    output: str = ""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class LiveRun:
    """Gates that this app is running. Their thread replaces `now`; the screen only reads it."""

    def __init__(self) -> None:
        self.now = Running()
        self.question = ""
        """What proof is asking, once the gates have passed."""
        self.cancel = threading.Event()

    def on_start(self, rows: Sequence[Row]) -> None:
        self.now = Running(tuple(row.id for row in rows), time.monotonic())

    def on_proving(self, question: str) -> None:
        self.now, self.question = Running(started=time.monotonic()), question

    def on_output(self, text: str) -> None:
        self.now = replace(self.now, output=(self.now.output + text)[-_KEPT_CHARS:])
