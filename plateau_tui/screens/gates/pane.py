"""Pane 1: the plan's gates, and whether each really passes."""

from __future__ import annotations

import time

from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer

from plateau_core.plan.model import Row
from plateau_core.protected.baseline import ProtectedChange
from plateau_core.tasks.model import Binding, GateState, GateStatus, State, TaskStatus
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.gates import seen
from plateau_tui.screens.gates.drawing import (
    GATE_MARKS,
    brief_detail,
    full_detail,
    gate_row,
    step_detail,
    step_row,
)
from plateau_tui.screens.gates.view import LiveRun, Running, TaskSection
from plateau_tui.screens.receipts.turns_view import TurnsSection, TurnsView
from plateau_tui.widgets.lists import ListRow, RowList
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import dotted, key_hint, line, lines, marked, text

_LIVE_REDRAW_SECONDS = 0.2
_LEAST_DETAIL_ROWS = 2


class GatesPane(Pane[TaskStatus]):
    number, title, place = 1, "Gates", "gates"
    section = TaskSection

    def __init__(self) -> None:
        super().__init__()
        self.list = RowList()
        self.run: LiveRun | None = None
        self._redraws: Timer | None = None
        self._seen: TurnsView | None = None
        """The session's own checks, while they stand in for a plan."""

    def compose_body(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, TurnsSection, lambda _: self.tick())

    @property
    def _selected(self) -> GateStatus | Row | ProtectedChange | None:
        entries: list[GateStatus | Row | ProtectedChange]
        entries = [*self.view.in_plan_order, *self.view.changes] if self.view else []
        return entries[self.list.cursor] if self.list.cursor < len(entries) else None

    @property
    def selected_gate(self) -> GateStatus | None:
        return gate if isinstance(gate := self._selected, GateStatus) else None

    @property
    def selected_step(self) -> Row | None:
        return step if isinstance(step := self._selected, Row) else None

    @property
    def selected_change(self) -> ProtectedChange | None:
        return change if isinstance(change := self._selected, ProtectedChange) else None

    def show_run(self, run: LiveRun | None) -> None:
        """Redraw steadily while gates run, and not at all once they end."""
        self.run = run
        if self._redraws is not None:
            self._redraws.stop()
        self._redraws = self.set_interval(_LIVE_REDRAW_SECONDS, self.tick) if run else None
        if self.is_running:
            self.tick()
            self.cockpit.main.refresh_chrome()

    def tick(self) -> None:
        if self.view is not None:
            self.show(self.view)

    def show(self, view: TaskStatus) -> None:
        now = self.cockpit.clock()
        if self._show_seen(view, now):
            return
        rows = [
            step_row(each) if isinstance(each, Row) else gate_row(each, self._live(each), now)
            for each in view.in_plan_order
        ]
        self.list.show([*rows, *map(_change_row, view.changes)])
        self.set_summary(_summary(view))
        self.set_empty(None if self.list.rows else _empty_state(view))
        self.set_hint(key_hint("x", "cancel") if self.run else _next_step(view))
        self._describe()

    def _show_seen(self, view: TaskStatus, now: float) -> bool:
        has_no_plan = view.state in (State.NO_PLAN, State.RECON) and not view.changes
        turns = self.cockpit.feed.view(TurnsSection) if has_no_plan else None
        rows = seen.seen_rows(turns, now) if turns else []
        self._seen = turns if rows else None
        if self._seen:
            at_top = not self.list.cursor
            self.list.show(rows)
            self.list.move_to(0 if at_top else self.list.cursor)
            self.set_summary(seen.seen_summary(self._seen))
            self.set_empty(None)
            self.set_hint(key_hint("a", "draft a plan"))
            self._describe()
        return bool(rows)

    def _live(self, gate: GateStatus) -> Running | None:
        if self.run and gate.row.id in self.run.now.ids:
            return self.run.now
        if gate.running_since is None or self.run:
            return None
        # A hook or `plateau verify` is running it.
        seconds = max(self.cockpit.clock() - gate.running_since, 0)
        return Running((gate.row.id,), time.monotonic() - seconds, gate.running_output)

    def _describe(self) -> None:
        """Without a zoom, the detail takes the room that the list leaves, and follows a run."""
        gate, now, spare = self.selected_gate, self.cockpit.clock(), self._spare_rows()
        if self.view and not self.zoomed:
            gate = next(filter(self._live, self.view.gates), gate)
        self.set_class(not self.zoomed and spare >= _LEAST_DETAIL_ROWS, "-roomy")
        self.detail.styles.height = None if self.zoomed else spare + 1
        if self._seen:
            self.set_detail(seen.seen_detail(self._seen, self.list.selected, now))
        elif gate is None and (step := self.selected_step):
            self.set_detail(step_detail(step))
        elif gate is None:
            self.set_detail(_CHANGE_DETAIL if self.selected_change else None)
        elif not self.zoomed:
            self.set_detail(brief_detail(gate, self._live(gate), now, spare))
        else:
            at_the_end = self.detail.is_vertical_scroll_end
            self.set_detail(full_detail(gate, self._live(gate), now))
            if self._live(gate) and at_the_end:
                self.detail.scroll_end(animate=False)

    def _spare_rows(self) -> int:
        height = self.free_rows
        running = self.run or any(map(self._live, self.view.gates if self.view else ()))
        least = height // 2 - 1 if running or height >= 12 else 0
        return max(height - self.list.count - 1, least)

    def zoom_changed(self) -> None:
        self._describe()

    def room_changed(self) -> None:
        self._describe()

    def text_to_copy(self) -> str:
        if self._seen and (check := seen.check_at(self._seen, self.list.selected)):
            return check.command
        if gate := self.selected_gate:
            return full_detail(gate, self._live(gate), self.cockpit.clock()).plain
        if step := self.selected_step:
            return step_detail(step).plain
        return self.selected_change.path if self.selected_change else ""

    def on_cursor_list_moved(self) -> None:
        self._describe()
        self.detail.scroll_home(animate=False)

    def on_cursor_list_opened(self) -> None:
        self.cockpit.perform("accept" if self.selected_change else "zoom")


_CHANGE_DETAIL = lines(
    [("Protected: it holds back DONE.", look.MUTED), key_hint("enter", "see the diff")]
)


def _change_row(change: ProtectedChange) -> ListRow:
    name = marked(look.ALERT, line(change.path))
    return ListRow(("protected", change.path), name, text((change.kind, look.WARN)))


def _summary(status: TaskStatus) -> Content:
    if not status.gates:
        return Content.empty()
    states = [gate.state for gate in status.gates]
    tone = look.GOOD if status.state is State.DONE else ""
    troubles = [
        (f"{states.count(state)} {state.value}", GATE_MARKS[state].tone)
        for state in (GateState.FAIL, GateState.STALE)
        if state in states
    ]
    left = f"{counted(len(status.open_steps), 'step')} open" if status.open_steps else ""
    return dotted((f"{states.count(GateState.PASS)}/{len(states)}", tone), *troubles, left)


def _next_step(status: TaskStatus) -> Content:
    if not status.gates:
        return key_hint("e", "add a gate: steps alone are never DONE") if status.steps else text()
    if status.binding is Binding.DRIFTED:
        return key_hint("a", "review the drift")
    if not status.runnable:
        return key_hint("a", "approve, then gates can run")
    if status.state is State.DONE:
        return key_hint("d", "review the changes")
    unknown = any(gate.state in (GateState.UNRUN, GateState.STALE) for gate in status.gates)
    if unknown:
        return key_hint("V", "verify all")
    return key_hint("e", "tick steps in the plan") if status.open_steps else Content.empty()


def _empty_state(status: TaskStatus) -> Content:
    if status.state in (State.NO_PLAN, State.RECON):
        hints = [key_hint("a", "draft one from your tests"), key_hint("e", "write one yourself")]
        why = "With one, you see when the work is really done."
        return lines([("No plan, which is fine.", look.STRONG), why, "", *hints])
    hints = [key_hint("e", "add rows to the plan"), key_hint("a", "review the plan")]
    why = "Nothing can show that it is done."
    return lines([("The plan has no gates.", look.STRONG), why, "", *hints])
