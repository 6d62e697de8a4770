"""The list of every call, and the field that searches it. The first frame has neither."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from plateau_tui.screens.receipts.graph_list import GraphList
from plateau_tui.screens.receipts.view import START


class CallList(GraphList):
    """Only part of the list, so it has no scrollbar, and its ends are the pane's to find."""

    DEFAULT_CSS = "CallList { overflow-y: hidden; }"

    @dataclass
    class Jumped(Message):
        anchor: int | None

    def action_first(self) -> None:
        self.post_message(self.Jumped(START))

    def action_last(self) -> None:
        self.post_message(self.Jumped(None))

    def on_mouse_scroll_up(self, event: Message) -> None:
        event.prevent_default()
        self.action_step(-1)

    def on_mouse_scroll_down(self, event: Message) -> None:
        event.prevent_default()
        self.action_step(1)


class CallSearch(Input):
    """It keeps the keys that the pane would otherwise take for walking the graph."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up,down", "submit", priority=True),
        Binding("left", "cursor_left", priority=True),
        Binding("right", "cursor_right", priority=True),
    ]

    def __init__(self, leave: Callable[[], None]) -> None:
        super().__init__(placeholder="words of a file, command or reason", compact=True)
        self.cursor_blink = False
        self._leave = leave

    async def action_submit(self) -> None:
        """At once, so that the next key is not typed here."""
        self._leave()
