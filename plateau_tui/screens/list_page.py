"""The base of a screen with a list to filter and the details of the row under its cursor."""

from __future__ import annotations

from textual import events
from textual.widgets import Input

from plateau_tui.screens.page import DetailPage
from plateau_tui.widgets.labelled import Labelled
from plateau_tui.widgets.lists import RowList
from plateau_tui.widgets.text import Part


class ListPage(DetailPage):
    """A subclass lays out `_filter`, `_list` and `_details`, and fills the last two."""

    DEFAULT_CSS = "ListPage Input { display: none; padding: 0 1; }"
    AUTO_FOCUS = "RowList"
    _details: Labelled

    def __init__(self, *crumbs: Part) -> None:
        super().__init__(*crumbs)
        self._filter = Input(placeholder="Type to filter", compact=True)
        self._filter.cursor_blink = False
        self._list = RowList()
        self._list.always_lit = True
        self._details = Labelled(classes="frame")

    def _draw(self) -> None:
        raise NotImplementedError

    def _show_details(self) -> None:
        raise NotImplementedError

    def _passes_filter(self, searched: str) -> bool:
        searched = searched.casefold()
        return all(word in searched for word in self._filter.value.casefold().split())

    def on_cursor_list_moved(self) -> None:
        self._details.scroll_home(animate=False)
        self._show_details()

    def on_input_changed(self) -> None:
        self._draw()

    def on_key(self, event: events.Key) -> None:
        if self._filter.has_focus and event.key in ("up", "down"):
            self._list.action_step(1 if event.key == "down" else -1)
        elif event.key == "escape" and self._filter.display:
            event.stop()
            self._filter.value, self._filter.display = "", False
            self.set_focus(self._list)

    def start_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)
