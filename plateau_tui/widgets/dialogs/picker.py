"""A list to choose from, narrowed by typing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from plateau_tui.widgets.dialogs.base import Dialog, text_width
from plateau_tui.widgets.key_bar import Hint
from plateau_tui.widgets.lists import CursorList, ListRow, RowList
from plateau_tui.widgets.wrapping import HangingText, hanging

_MOST_ROWS = 20
_SEEN_AT_A_GLANCE = 7


class Picker(Dialog[Any]):
    """It answers with the chosen row's key, so no key may be None.

    With `search`, typing filters at once. Without, `j` and `k` move and `/` starts the filter.
    """

    DEFAULT_CSS = """
    Picker .intro { padding: 0 1; margin-bottom: 1; }
    Picker Input { margin: 0 1 1 1; padding: 0 1; }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n", "step(1)"),
        Binding("up,ctrl+p", "step(-1)"),
        Binding("slash", "search"),
    ]

    def __init__(
        self,
        title: str,
        rows: Sequence[ListRow],
        *,
        intro: Content | None = None,
        selected: object = None,
        search: bool = False,
        verb: str = "choose",
        leave: str = "cancel",
    ) -> None:
        hints = [Hint("enter", verb, 90)]
        if not search and len(rows) > _SEEN_AT_A_GLANCE:
            hints.append(Hint("/", "filter", 10))
        super().__init__(title, hints, leave=leave)
        self._rows, self._intro, self._selected = rows, intro, selected
        self.list = RowList()
        self.list.always_lit = True
        self._filter = Input(placeholder="Type to filter", compact=True)
        self._filter.cursor_blink = False
        self._filter.display = search

    def compose_body(self) -> ComposeResult:
        if self._intro:
            yield HangingText(self._intro, classes="intro", markup=False)
        yield self._filter
        yield self.list

    def on_mount(self) -> None:
        self.list.show(self._rows)
        self.list.select(self._selected)
        self.set_focus(self._filter if self._filter.display else self.list)

    def on_resize(self, event: events.Resize) -> None:
        width = text_width(event.size.width)
        intro = hanging(self._intro, width).plain.count("\n") + 2 if self._intro else 0
        room = event.size.height - intro - 6
        self.list.styles.height = max(min(len(self._rows), room, _MOST_ROWS), 1)

    def on_input_changed(self, message: Input.Changed) -> None:
        self.list.show(_matching(self._rows, message.value))
        self.list.move_to(0)

    def on_input_submitted(self) -> None:
        self.list.action_open()

    def on_cursor_list_opened(self, message: CursorList.Opened) -> None:
        self.answer(self.list.rows[message.index].key)

    def action_step(self, rows: int) -> None:
        self.list.action_step(rows)

    def action_search(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)


def _matching(rows: Sequence[ListRow], query: str) -> list[ListRow]:
    """The rows that hold every word, those where the first word comes earliest first."""
    words = query.casefold().split()
    if not words:
        return list(rows)
    texts = [(f"{row.left.plain} {row.right.plain}".casefold(), row) for row in rows]
    found = [(text.index(words[0]), row) for text, row in texts if all(w in text for w in words)]
    return [row for _, row in sorted(found, key=lambda match: match[0])]
