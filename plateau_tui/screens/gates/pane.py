"""Pane 1: the plan's gates, and whether each really passes."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer

from plateau_core.checks.status import ChecksStatus
from plateau_core.plan.model import Row
from plateau_core.proof.model import Finding
from plateau_core.tasks.model import Binding, GateState, GateStatus, State, TaskStatus
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.checks.view import ChecksSection
from plateau_tui.screens.gates import proof, seen, standing_checks
from plateau_tui.screens.gates.drawing import (
    GATE_MARKS,
    brief_detail,
    full_detail,
    gate_row,
    step_detail,
    step_row,
)
from plateau_tui.screens.gates.view import (
    LiveRun,
    Running,
    TaskSection,
    awaits_proof,
    can_accept,
    state_tone,
)
from plateau_tui.screens.receipts.turns_view import TurnsSection, TurnsView
from plateau_tui.widgets.lists import RowList
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import dotted, joined, key_hint, lines, text

if TYPE_CHECKING:
    from plateau_core.protected.baseline import ProtectedChange

    _Entry = GateStatus | Row | Finding | ProtectedChange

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
        self.cockpit.feed.follow_later(self, ChecksSection, lambda _: self.tick())

    @property
    def _checks(self) -> ChecksStatus:
        return self.cockpit.feed.view(ChecksSection) or ChecksStatus()

    @property
    def _standing(self) -> standing_checks.Standing | None:
        return standing_checks.standing_at(self._checks, self.list.selected)

    @property
    def selected_command(self) -> str:
        """Of a gate, a standing check, or a check that the session ran, as run from the root."""
        if self._seen and not self._standing:
            return seen.command_at(self._seen, self.list.selected)
        gate = self._standing or self.selected_gate
        return gate.row.command if isinstance(gate, GateStatus) else ""

    @property
    def _selected(self) -> _Entry | None:
        view = self.view
        entries: list[_Entry] = [*view.in_plan_order, *view.findings, *view.changes] if view else []
        return entries[self.list.cursor] if self.list.cursor < len(entries) else None

    @property
    def selected_gate(self) -> GateStatus | None:
        return gate if isinstance(gate := self._selected, GateStatus) else None

    @property
    def selected_step(self) -> Row | None:
        return step if isinstance(step := self._selected, Row) else None

    @property
    def selected_change(self) -> ProtectedChange | None:
        return None if isinstance(entry := self._selected, (GateStatus, Row, Finding)) else entry

    @property
    def _question(self) -> str:
        """What a proof is asking now, whoever takes it."""
        return (self.run.question if self.run else "") or (self.view.proving if self.view else "")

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
        rows += map(proof.finding_row, view.findings)
        rows += (proof.change_row(change, view) for change in view.changes)
        was_on_the_top_check = self._standing and not self.list.cursor
        self.list.show([*rows, *standing_checks.standing_rows(self._checks)])
        if was_on_the_top_check:  # or a new plan would come in above the cursor, undescribed
            self.list.move_to(0)
        summary = _summary(view, is_proving=bool(self._question))
        self.set_summary(summary or standing_checks.standing_summary(self._checks))
        self.set_empty(None if self.list.rows else _empty_state(view))
        self.set_hint(key_hint("x", "cancel") if self.run else _next_step(view))
        self._describe()

    def _show_seen(self, view: TaskStatus, now: float) -> bool:
        has_no_plan = view.state in (State.NO_PLAN, State.RECON) and not view.changes
        turns = self.cockpit.feed.view(TurnsSection) if has_no_plan else None
        rows = seen.seen_rows(turns, self._checks, now) if turns else []
        self._seen = turns if rows else None
        if self._seen:
            at_top = not self.list.cursor
            checks = self._checks
            self.list.show([*standing_checks.standing_rows(checks), *rows])
            self.list.move_to(0 if at_top else self.list.cursor)
            ran = sum(seen.check_at(self._seen, row) is not None for row in rows)
            rest = (f"{ran} by agent" if ran else "", look.MUTED)
            summary = dotted(standing_checks.standing_summary(checks), rest)
            self.set_summary(summary if checks.checks else seen.seen_summary(self._seen))
            self.set_empty(None)
            self._describe()
        return self._seen is not None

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
        if self._seen or (self._standing and self.view and not self.view.in_plan_order):
            does = "run, add or remove" if self._standing else "run it at every stop"
            self.set_hint(key_hint("H", does))
        if isinstance(entry := self._standing, GateStatus):
            self.set_detail(standing_checks.check_detail(entry, now, 0 if self.zoomed else spare))
        elif entry:
            self.set_detail(lines(self._wrapped(standing_checks.turn_detail(entry))))
        elif self._seen:
            self.set_detail(seen.seen_detail(self._seen, self.list.selected, now))
        elif self._question and not self.zoomed:
            self.set_detail(lines(self._wrapped(self._headline())))
        elif gate is None:
            other = self._other_detail()
            self.set_detail(lines(self._wrapped(other)) if other and not self.zoomed else other)
        elif not self.zoomed:
            above = self._wrapped(self._headline())
            detail = brief_detail(gate, self._live(gate), now, max(spare - len(above), 2))
            self.set_detail(lines([*above, detail]))
        else:
            at_the_end = self.detail.is_vertical_scroll_end
            detail = full_detail(gate, self._live(gate), now)
            self.set_detail(joined("\n\n", filter(None, (self._headline(), detail))))
            if self._live(gate) and at_the_end:
                self.detail.scroll_end(animate=False)

    def _wrapped(self, sentences: Content) -> list[Content]:
        """Without a zoom the detail cuts long lines, which suits output alone."""
        return sentences.wrap(max(self.size.width - 3, 8)) if sentences else []

    def _headline(self) -> Content:
        """What the gates show together, above what one of them says."""
        if self._question:
            return proof.progress(self._question)
        is_settled = self.view is not None and self.view.state is State.DONE and not self.run
        return proof.verdict(self.view) if self.view and is_settled else Content.empty()

    def _other_detail(self) -> Content | None:
        match self._selected:
            case Row() as step:
                return step_detail(step)
            case Finding() as finding:
                return proof.finding_detail(finding)
            case _ if self.view and self.selected_change:
                return proof.change_detail(self.view)
        return None

    def _spare_rows(self) -> int:
        height = self.free_rows
        running = self.run or any(map(self._live, self.view.gates if self.view else ()))
        has_verdict = self._question or (self.view and self.view.is_proven)
        least = height // 2 - 1 if running or has_verdict or height >= 12 else 0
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
        if isinstance(self._selected, Finding):
            return str(self._selected)
        return self.selected_change.path if self.selected_change else self.selected_command

    def on_cursor_list_moved(self) -> None:
        self._describe()
        self.detail.scroll_home(animate=False)

    def on_cursor_list_opened(self) -> None:
        if isinstance(self._selected, Finding):
            self.cockpit.perform("open-finding", self._selected)
        elif self._standing and not isinstance(self._standing, GateStatus):
            self.cockpit.perform("check-verdict", self._standing)
        else:
            self.cockpit.perform("accept" if self.selected_change else "zoom")


def _summary(status: TaskStatus, *, is_proving: bool) -> Content:
    if not status.gates:
        return Content.empty()
    states = [gate.state for gate in status.gates]
    tone = state_tone(status) if status.state is State.DONE and not is_proving else ""
    troubles = [
        (f"{states.count(state)} {state.value}", GATE_MARKS[state].tone)
        for state in (GateState.FAIL, GateState.STALE)
        if state in states
    ]
    if is_proving:
        troubles.append(("proving", look.INFO))
    elif status.findings:
        troubles.append((counted(len(status.findings), "finding"), look.WARN))
    left = f"{counted(len(status.open_steps), 'step')} open" if status.open_steps else ""
    return dotted((f"{states.count(GateState.PASS)}/{len(states)}", tone), *troubles, left)


def _next_step(status: TaskStatus) -> Content:
    if not status.gates:
        return key_hint("e", "add a gate: steps alone are never DONE") if status.steps else text()
    if status.binding is Binding.DRIFTED:
        return key_hint("a", "review the drift")
    if not status.runnable:
        return key_hint("a", "approve, then gates can run")
    if status.proving:
        return Content.empty()
    if awaits_proof(status) or (status.experiments and status.experiments.unreached):
        return key_hint("V", "take the proof")
    if status.state in (State.DONE, State.REVIEW) and can_accept(status):
        return key_hint("p", "read and accept")
    if status.state is State.DONE:
        return key_hint("d", "review the changes")
    unknown = any(gate.state in (GateState.UNRUN, GateState.STALE) for gate in status.gates)
    if unknown:
        return key_hint("V", "verify all")
    return key_hint("e", "tick steps in the plan") if status.open_steps else Content.empty()


def _empty_state(status: TaskStatus) -> Content:
    if status.state in (State.NO_PLAN, State.RECON):
        hints = [key_hint("H", "run yours whenever an agent stops")]
        hints += [key_hint("a", "draft a plan from them"), key_hint("e", "write a plan yourself")]
        why = "The tests that the agent runs show here."
        return lines([("No tests have run yet.", look.STRONG), why, "", *hints])
    hints = [key_hint("e", "add rows to the plan"), key_hint("a", "review the plan")]
    why = "Nothing can show that it is done."
    return lines([("The plan has no gates.", look.STRONG), why, "", *hints])
