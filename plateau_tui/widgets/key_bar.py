"""A line of key hints. A click on one presses its key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.widget import Widget

from plateau_tui.look import key_name
from plateau_tui.widgets.text import joined, key_hint

_GAP = 2


@dataclass(frozen=True)
class Hint:
    key: str
    label: str
    priority: int = 50
    """When the line is full, the lowest goes first."""

    @property
    def content(self) -> Content:
        return key_hint(key_name(self.key), self.label)


def fitting(hints: Sequence[Hint], width: int) -> list[Hint]:
    kept = list(hints)
    while kept and sum(hint.content.cell_length + _GAP for hint in kept) - _GAP > width:
        kept.remove(min(reversed(kept), key=lambda hint: hint.priority))
    return kept


class KeyBar(Widget):
    DEFAULT_CSS = "KeyBar { height: 1; padding: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, hints: Sequence[Hint] = ()) -> None:
        super().__init__()
        self._hints = list(hints)

    def show(self, hints: Sequence[Hint]) -> None:
        if list(hints) != self._hints:
            self._hints = list(hints)
            self.refresh()

    def _fitting(self) -> list[Hint]:
        return fitting(self._hints, self.size.width)

    def render(self) -> Content:
        return joined(" " * _GAP, [hint.content for hint in self._fitting()])

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for hint in self._fitting():
            edge += hint.content.cell_length + _GAP
            if event.x < edge:
                character = hint.key if len(hint.key) == 1 else None
                self.app.post_message(events.Key(hint.key, character))
                return
