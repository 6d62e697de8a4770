"""The current task: its state, its gates, and what in them needs the person."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from plateau_core.authority.arming import ALLOW_UNVERIFIED
from plateau_core.errors import Problem
from plateau_core.plan.model import Row
from plateau_core.tasks.model import Binding, GateState, State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import CONTROL, current_task
from plateau_core.text import counted
from plateau_tui import look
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
        status = task_status(current_task(scope.root, scope.task_id))
        # A run that is killed raises no file event.
        running = any(gate.state is GateState.RUNNING for gate in status.gates)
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
        if view.state is State.DONE:
            yield Need("DONE: review the changes, then close the task", "changes", 70, look.PASS)

    def badges(self, view: TaskStatus) -> Iterable[Badge]:
        if view.task.id != CONTROL:
            yield Badge(view.task.id, look.STRONG, order=5, priority=75)
        if view.state is State.NO_PLAN:
            yield Badge("no plan", order=10, priority=60, action="approve")
        else:
            yield Badge(view.state.value, _STATE_TONES[view.state], 10, priority=99, filled=True)
        if view.state not in (State.NO_PLAN, State.RECON):
            binding, tone = view.binding.value, _BINDING_TONES.get(view.binding, look.WARN)
            yield Badge(f"plan {binding}", tone, 20, binding, priority=40, action="approve")
        if view.armed and view.arming:
            armed = "armed" if view.arming.session else "armed for next"
            armed = "passes once" if view.arming.pass_once else armed
            yield Badge(f"gatekeeper {armed}", look.ACCENT, 30, armed, 65, action="disarm")

    def alerts(self, before: TaskStatus, after: TaskStatus) -> Iterable[Alert]:
        if after.state != before.state and before.state in _RINGS_FOR:
            yield OUTDATED
        asked, asks = (view.arming.question if view.arming else "" for view in (before, after))
        if asks and asks != asked:
            yield Alert("The agent asks", asks)
        if after.task == before.task and after.state != before.state and after.state in _RINGS_FOR:
            yield Alert(after.state.value, after.reason, good=after.state is State.DONE)


def _review_needs(status: TaskStatus) -> Iterator[Need]:
    if status.state is State.REVIEW and status.binding is not Binding.BOUND:
        yield Need(status.reason, "approve", 10)
    if status.changes:
        first, more = status.changes[0], len(status.changes) - 1
        words = f"protected {first.path} {first.kind}" + (f", and {more} more" if more else "")
        yield Need(words, "accept", 10 if status.state is State.REVIEW else 45)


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
        self.cancel = threading.Event()

    def on_start(self, rows: Sequence[Row]) -> None:
        self.now = Running(tuple(row.id for row in rows), time.monotonic())

    def on_output(self, text: str) -> None:
        self.now = replace(self.now, output=(self.now.output + text)[-_KEPT_CHARS:])
