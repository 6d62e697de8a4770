"""Pane 3: every call that the agent made, with what led to it and what it revealed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.receipts.drawing import detail_text
from plateau_tui.screens.receipts.graph_list import GraphList
from plateau_tui.screens.receipts.view import (
    START,
    Detail,
    DetailSection,
    Query,
    ReceiptsSection,
    ReceiptsView,
)
from plateau_tui.widgets.pane import Pane, mount_once
from plateau_tui.widgets.text import dotted, key_hint, line, lines, text

_NEAR_AN_EDGE = 45
_SLOW_TO_SEARCH = 10_000
_EMPTY = lines(
    [
        ("No calls yet.", look.STRONG),
        text(
            "Run ", (DEFAULT_HOST.name, look.KEY), " in this project: its calls appear here, live."
        ),
    ]
)


class _Window(GraphList):
    """Only part of the list, so it has no scrollbar, and its ends are the pane's to find."""

    DEFAULT_CSS = "_Window { overflow-y: hidden; }"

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


class _Search(Input):
    """It keeps the keys that the pane would otherwise take for walking the graph."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up,down", "submit", priority=True),
        Binding("left", "cursor_left", priority=True),
        Binding("right", "cursor_right", priority=True),
    ]

    async def action_submit(self) -> None:
        """At once, so that the next key is not typed here."""
        self.query_ancestor(ReceiptsPane).take_focus()


class ReceiptsPane(Pane[ReceiptsView]):
    number, title, place = 3, "Receipts", "receipts"
    section = ReceiptsSection

    DEFAULT_CSS = "ReceiptsPane Input { display: none; padding: 0 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "clear_filter")]

    def __init__(self) -> None:
        super().__init__()
        self.list = _Window()
        self.asked = Query()
        self.trail: list[int] = []
        """The nodes that the walk to a cause left, so that it can be retraced."""
        self._search = _Search(placeholder="words of a file, command or reason", compact=True)
        self._search.cursor_blink = False
        self._session: str | None = None
        self._landing = False
        """The cursor goes to the anchor when the window around it arrives."""

    def compose_body(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, DetailSection, self._show_detail)
        self.call_after_refresh(mount_once, self._search, after=self.list)

    def show(self, view: ReceiptsView) -> None:
        if view.session != self._session and self.asked.anchor is not None:
            self._ask(anchor=None)
        self._session = view.session
        if view.abandoned or view.query != self.asked:
            return
        self.set_summary(_summary(view))
        self.set_empty(None if view.graph.entries or view.query.is_filtered else _EMPTY)
        self.list.show(view.graph)
        self._land()
        self._selection_changed()

    def go_to(self, node: int | None) -> None:
        """A node, `START`, or None for the end. A filter that hides a node is cleared."""
        hidden = node and not self.list.select(node)
        self._landing = True
        self._ask(self.asked.unfiltered() if hidden else self.asked, anchor=node)
        if self.view and not self.view.abandoned and self.view.query == self.asked:
            self._land()

    def _land(self) -> None:
        anchor, landing, self._landing = self.asked.anchor, self._landing, False
        if anchor is None:
            self.list.move_to(self.list.count - 1)
        elif landing and not self.list.select(anchor):
            self.list.move_to(0)

    def _ask(self, query: Query | None = None, **changes: Any) -> None:
        query = replace(query or self.asked, **changes)
        if query != self.asked:
            self.asked = query
            self.cockpit.feed.ask(ReceiptsSection, query)

    def on__window_jumped(self, message: _Window.Jumped) -> None:
        self.go_to(message.anchor)

    def on_cursor_list_moved(self) -> None:
        view, selected = self.view, self.list.selected
        if view is None or selected is None or self._landing:
            return
        above, below = self.list.cursor, self.list.count - 1 - self.list.cursor
        if not below and not view.has_later:
            self._ask(anchor=None)
        elif self.asked.anchor is None or (
            view.query == self.asked
            and min(_room(above, view.has_earlier), _room(below, view.has_later)) < _NEAR_AN_EDGE
        ):
            self._ask(anchor=selected.node.id)
        self._selection_changed()

    def _selection_changed(self) -> None:
        following = self.asked.anchor is None
        way_back = Content.empty() if following else key_hint("G", "follow")
        self.set_hint(_filter_words(self.asked) or way_back)
        if self.list.selected is None:
            self.set_detail(None)
        if self.zoomed and self.screen.is_active:
            self.zoom_changed()

    def zoom_changed(self) -> None:
        selected = self.list.selected if self.zoomed else None
        self.cockpit.feed.ask(DetailSection, selected.node.id if selected else None)

    def _show_detail(self, loaded: Loaded[Detail | None]) -> None:
        selected = self.list.selected
        if loaded.view and selected and loaded.view.entry.node.id == selected.node.id:
            self.set_detail(detail_text(loaded.view))

    def on_cursor_list_opened(self) -> None:
        self.cockpit.perform("why")

    def text_to_copy(self) -> str:
        selected = self.list.selected
        if selected is None or self.zoomed:
            return super().text_to_copy() if selected else ""
        return selected.receipt.target if selected.receipt else selected.node.label

    def start_search(self) -> None:
        if self.has_class("-empty") or self.has_class("-failed"):
            self.cockpit.tell("There are no receipts to search yet.")
            return
        mount_once(self._search, after=self.list)
        self._search.value = self.asked.words
        self._search.display = True
        self.screen.set_focus(self._search)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.value != self.asked.words and self.view and self.view.total > _SLOW_TO_SEARCH:
            self.set_summary(text(("searching…", look.MUTED)))
        self._ask(words=message.value)

    def on_input_blurred(self) -> None:
        self._search.display = False

    def toggle_failures(self) -> None:
        self._ask(failures=not self.asked.failures)

    def toggle_subagents(self) -> None:
        self._ask(subagents=not self.asked.subagents)

    def toggle_file(self) -> None:
        file = self.list.selected.node.file if self.list.selected else ""
        if file or self.asked.file:
            self._ask(file="" if self.asked.file else file)
        else:
            self.cockpit.tell("Select a call that touched a file first.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "clear_filter" or self.asked.is_filtered or self._search.has_focus

    def action_clear_filter(self) -> None:
        """The cursor stays on what was found, now among its neighbours."""
        found = self.list.selected if self.asked.is_filtered else None
        self._ask(Query(anchor=found.node.id if found else self.asked.anchor))
        self.take_focus()


def show_receipt(app: Cockpit, node: int) -> None:
    app.main.show_pane(ReceiptsPane.place)
    ReceiptsPane.of(app).go_to(node)


def _room(rows: int, more_beyond: bool) -> int:
    return rows if more_beyond else _NEAR_AN_EDGE


def _summary(view: ReceiptsView) -> Content:
    count = f"{view.total:,}" if view.total else ""
    if view.query.is_filtered:
        count = f"{view.matching:,} of {view.total:,}" if view.matching else "no match"
    return dotted(count, ("pinned" if view.pinned else "", look.WARN))


def _filter_words(query: Query) -> Content:
    if not query.is_filtered:
        return Content.empty()
    words = (query.words, query.file, "failed" * query.failures, "subagents" * query.subagents)
    return dotted(*(line(word, look.WARN) for word in words), key_hint("esc", "clear"))
