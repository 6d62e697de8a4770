"""What memory gave the agent, word for word, and what a compaction now would carry."""

from __future__ import annotations

import re

from textual.app import ComposeResult
from textual.content import Content

from plateau_bridge.memory.history import Injection
from plateau_core.clock import ago
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.injections.view import InjectionsSection, InjectionsView
from plateau_tui.widgets.lists import ListRow, RowList
from plateau_tui.widgets.page import DetailPage, details_down, details_up
from plateau_tui.widgets.reader import TextReader
from plateau_tui.widgets.text import dotted, line, marked, problem_lines, text

_PREVIEW = "preview"
_MOST_ROWS = 5
_EVENTS = {"compact": "After a compaction", "clear": "After /clear", "startup": "At the start"}
_HIGHLIGHTS = (
    (r"(?m)^</?plateau_\w+.*$", look.MUTED),
    (r"◉", look.SECOND),
    (r"★", look.WARN),
    (r"\bstale\b", look.WARN),
)


class InjectionsPage(DetailPage):
    place = "injections"
    _details: TextReader

    def __init__(self) -> None:
        super().__init__("Injections")
        self.list = RowList(classes="frame")
        self.list.always_lit = True
        self._details = TextReader(classes="frame", hanging=True)
        self._view = InjectionsView()

    def compose_body(self) -> ComposeResult:
        yield self.list
        yield self._details

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, InjectionsSection, self._show)

    def _show(self, loaded: Loaded[InjectionsView]) -> None:
        if loaded.view is None:
            self._details.show(problem_lines(loaded.problems))
            return
        view = self._view = loaded.view
        preview = marked(look.ASSERTED, ("If it compacted now", look.STRONG))
        rows = [ListRow(_PREVIEW, preview, _size(len(view.preview), view.budget))]
        self.list.show([*rows, *(_row(past, self.cockpit.clock()) for past in view.past)])
        self.list.styles.height = min(self.list.count, _MOST_ROWS) + 2
        self._show_block()

    def on_cursor_list_moved(self) -> None:
        self._show_block()
        self._details.scroll_home(animate=False)

    def on_cursor_list_opened(self) -> None:
        self._details.focus()

    def _show_block(self) -> None:
        past = self._past()
        title = "What the model was sent" if past else "A preview, not sent"
        self._details.border_title = line(title, look.STRONG)
        if block := self.text_to_copy():
            self._details.show(_highlighted(block))
        elif past and past.holdout:
            self._details.show(text(("Withheld, as the holdout setting asks.", look.WARN)))
        else:
            self._details.show(text(("Nothing to carry yet. Reads and edits fill it.", look.MUTED)))

    def _past(self) -> Injection | None:
        return self._view.past[self.list.cursor - 1] if self.list.cursor else None

    def text_to_copy(self) -> str:
        past = self._past()
        return past.text if past else self._view.preview


def _size(chars: int, budget: int) -> Content:
    return text((f"{chars:,} of {budget:,} chars" if chars else "empty", look.MUTED))


def _row(injection: Injection, now: float) -> ListRow:
    left = dotted(
        line(_EVENTS.get(injection.event, injection.event)),
        (f"r{injection.receipt}" if injection.receipt else "", look.MUTED),
        (ago(injection.time, now), look.MUTED),
    )
    size = _size(injection.chars, injection.budget)
    right = text(("withheld", look.WARN)) if injection.holdout else size
    return ListRow((injection.time, injection.event), marked(look.CALL, left), right)


def _highlighted(block: str) -> Content:
    content = text(block)
    for pattern, tone in _HIGHLIGHTS:
        content = content.highlight_regex(re.compile(pattern), style=tone)
    return content


def show_injections(app: Cockpit) -> None:
    app.open(InjectionsPage())


_PLACE = InjectionsPage.place
ACTIONS = [
    Action("block-down", "J", "scroll", "Scroll the text down", details_down, _PLACE, 80),
    Action("block-up", "K", "scroll up", "Scroll the text up", details_up, _PLACE),
]
