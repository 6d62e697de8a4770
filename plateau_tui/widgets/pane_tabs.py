"""The names of the panes, shown while only one of them is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from plateau_tui import look
from plateau_tui.widgets.text import text


class PaneTabs(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Picked(Message):
        number: int

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._labels = [f" {number} {title} " for number, title in enumerate(titles, 1)]
        self._current = 0

    def show(self, current: int) -> None:
        self._current = current
        self.refresh()

    def render(self) -> Content:
        lit = f"{look.KEY} on $cursor"
        tones = [
            lit if index == self._current else look.MUTED for index in range(len(self._labels))
        ]
        return text(*zip(self._labels, tones, strict=True))

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for number, label in enumerate(self._labels, 1):
            edge += len(label)
            if event.x < edge:
                self.post_message(self.Picked(number))
                return
