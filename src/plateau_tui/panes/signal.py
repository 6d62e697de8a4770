"""Pane 2: what the agent carries from one prompt to the next."""

from __future__ import annotations

from textual.app import ComposeResult

from plateau_core.signal.store import SignalReport
from plateau_tui.view.signal import SignalSection
from plateau_tui.widgets.lists import Row, RowList
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import line, text


class SignalPane(Pane[SignalReport]):
    number, title, place = 2, "Signal", "signal"
    section = SignalSection

    def compose_body(self) -> ComposeResult:
        self.list = RowList()
        yield self.list

    def show(self, view: SignalReport) -> None:
        self.list.show([Row(goal, line(goal)) for goal in view.signal.open_goals])
        self.set_empty(None if view.size else text("Nothing is carried yet."))
