"""Pane 3: the session's turns, or every call with what led to it and what it revealed."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from plateau_bridge.hosts.reading import programs
from plateau_bridge.model.events import EDIT
from plateau_bridge.sessions.cost import dollars, total_cost
from plateau_bridge.store.receipts import Receipt
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.receipts.drawing import detail_text
from plateau_tui.screens.receipts.turn_drawing import turn_text
from plateau_tui.screens.receipts.turn_list import TurnList
from plateau_tui.screens.receipts.turns_view import CostSection, CostView, TurnsSection, TurnsView
from plateau_tui.screens.receipts.view import (
    Detail,
    DetailSection,
    Query,
    ReceiptsSection,
    ReceiptsView,
)
from plateau_tui.widgets.pane import Pane, mount_once
from plateau_tui.widgets.text import dotted, key_hint, line, lines, text

if TYPE_CHECKING:
    from plateau_tui.screens.receipts.calls import CallList, CallSearch

_NEAR_AN_EDGE = 45
_SLOW_TO_SEARCH = 10_000
_EMPTY = lines(
    [
        ("No calls yet.", look.STRONG),
        text("Run ", (programs(), look.KEY), " here: its calls appear, live."),
    ]
)


class ReceiptsPane(Pane[TurnsView]):
    number, title, place = 3, "Receipts", "receipts"
    section = TurnsSection
    needs_a_session = True

    DEFAULT_CSS = "ReceiptsPane Input { display: none; padding: 0 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "clear_filter")]

    def __init__(self) -> None:
        super().__init__()
        self.turns = TurnList()
        self.shows_calls = False
        self._calls: ReceiptsView | None = None
        self._costs = CostView(None, {})
        self._unfolded: frozenset[int] = frozenset()
        self.asked = Query()
        self.trail: list[int] = []
        """The nodes that the walk to a cause left, so that it can be retraced."""
        self._session: str | None = None
        self._landing = False
        """The cursor goes to the anchor when the window around it arrives."""

    @cached_property
    def list(self) -> CallList:
        from plateau_tui.screens.receipts.calls import CallList

        return CallList()

    @cached_property
    def _search(self) -> CallSearch:
        from plateau_tui.screens.receipts.calls import CallSearch

        return CallSearch(leave=self.take_focus)

    def compose_body(self) -> ComposeResult:
        yield self.turns

    def on_mount(self) -> None:
        self.cockpit.feed.follow_later(self, DetailSection, self._show_detail)
        self.cockpit.feed.follow_later(self, CostSection, self._show_costs)
        self.call_after_refresh(self._mount_calls)

    def _mount_calls(self) -> None:
        self.list.display = self.shows_calls
        mount_once(self._search, after=self.turns)
        mount_once(self.list, after=self.turns)

    def show(self, view: TurnsView) -> None:
        self.set_empty(None if view.turns else _EMPTY)
        self.turns.costs = self._costs.costs if self._costs.session == view.session else {}
        self.turns.show(view)
        if view.is_partial:
            self.call_after_refresh(lambda: self.cockpit.feed.ask(TurnsSection, self._unfolded))
        if not self.shows_calls:
            self.set_summary(_turns_summary(view, total_cost(self.turns.costs)))
            self._selection_changed()

    def _show_costs(self, loaded: Loaded[CostView]) -> None:
        self._costs = loaded.view or CostView(None, {})
        if self.view:
            self.show(self.view)

    def fold(self, *, unfolded: bool | None = None) -> None:
        """Fold or unfold the selected turn; by default, the opposite of how it is."""
        if selected := self.turns.selected:
            own = {selected.turn.request}
            wanted = self._unfolded.isdisjoint(own) if unfolded is None else unfolded
            self._unfolded = self._unfolded | own if wanted else self._unfolded - own
            self.cockpit.feed.ask(TurnsSection, self._unfolded)

    def toggle_calls(self) -> None:
        node = self.selected_node
        if self.shows_calls:
            self._ask(Query())
            self._list_calls(False)
        elif node:
            self.go_to(node)
        else:
            self._list_calls(True)

    def _list_calls(self, wanted: bool) -> None:
        if wanted == self.shows_calls:
            return
        self.shows_calls, self.turns.display = wanted, not wanted
        self._mount_calls()
        if wanted:
            self.cockpit.feed.follow(self, ReceiptsSection, self._show_calls)
        elif self.view:
            self.show(self.view)
        if self.has_class("-current"):
            self.take_focus()
        self.cockpit.main.refresh_chrome()

    @property
    def selected_node(self) -> int | None:
        """None on a turn's own line."""
        if self.shows_calls:
            return self.list.selected.node.id if self.list.selected else None
        selected = self.turns.selected
        return selected.calls.last.id if selected and selected.calls else None

    @property
    def _selected_call(self) -> Receipt | None:
        if self.shows_calls:
            return self.list.selected.receipt if self.list.selected else None
        selected = self.turns.selected
        return selected.calls.last if selected and selected.calls else None

    @property
    def selected_edit(self) -> tuple[int, str] | None:
        call = self._selected_call
        return (call.id, call.file or "") if call and call.kind == EDIT else None

    def _show_calls(self, loaded: Loaded[ReceiptsView]) -> None:
        view = self._calls = loaded.view
        if view is None or not self.shows_calls:
            return
        if view.session != self._session and self.asked.anchor is not None:
            self._ask(anchor=None)
        self._session = view.session
        if view.abandoned or view.query != self.asked:
            return
        self.set_summary(_summary(view))
        self.list.show(view.graph)
        self._land()
        self._selection_changed()

    def go_to(self, node: int | None) -> None:
        """A node, `START`, or None for the end. A filter that hides a node is cleared."""
        self._list_calls(True)
        hidden = node and not self.list.select(node)
        self._landing = True
        self._ask(self.asked.unfiltered() if hidden else self.asked, anchor=node)
        if self._calls and not self._calls.abandoned and self._calls.query == self.asked:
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
        if query.is_filtered:
            self._list_calls(True)

    def on_call_list_jumped(self, message: CallList.Jumped) -> None:
        self.go_to(message.anchor)

    def on_cursor_list_moved(self) -> None:
        if not self.shows_calls:
            self._selection_changed()
            return
        view, selected = self._calls, self.list.selected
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
        following = self.asked.anchor is None if self.shows_calls else self.turns.is_at_end
        way_back = Content.empty() if following else key_hint("G", "follow")
        self.set_hint(_filter_words(self.asked) or way_back)
        if self.selected_node is None:
            self.set_detail(self._turn_text() if self.zoomed else None)
        if self.zoomed and self.screen.is_active:
            self.zoom_changed()

    def zoom_changed(self) -> None:
        node = self.selected_node if self.zoomed else None
        self.cockpit.feed.ask(DetailSection, node)
        if self.zoomed and node is None:
            self.set_detail(self._turn_text())
        elif node and (loaded := self.cockpit.feed.latest.get(DetailSection)):
            self._show_detail(loaded)

    def _turn_text(self) -> Content | None:
        if self.shows_calls or (selected := self.turns.selected) is None:
            return None
        return turn_text(selected.turn, self.turns.costs.get(selected.turn.request or None))

    def _show_detail(self, loaded: Loaded[Detail | None]) -> None:
        if loaded.view and loaded.view.entry.node.id == self.selected_node:
            self.set_detail(detail_text(loaded.view))

    def on_cursor_list_opened(self) -> None:
        self.cockpit.perform("why")

    def text_to_copy(self) -> str:
        if not self.shows_calls and not self.zoomed and (own := self.turns.selected):
            return own.calls.last.target if own.calls else own.turn.reply or own.turn.text
        if not self.shows_calls:
            return super().text_to_copy()
        selected = self.list.selected
        if selected is None or self.zoomed:
            return super().text_to_copy() if selected else ""
        return selected.receipt.target if selected.receipt else selected.node.label

    def start_search(self) -> None:
        if self.has_class("-empty") or self.has_class("-failed"):
            self.cockpit.tell("There are no receipts to search yet.")
            return
        self._list_calls(True)
        self._search.value = self.asked.words
        self._search.display = True
        self.screen.set_focus(self._search)

    def on_input_changed(self, message: Input.Changed) -> None:
        if (
            message.value != self.asked.words
            and self._calls
            and self._calls.total > _SLOW_TO_SEARCH
        ):
            self.set_summary(text(("searching…", look.MUTED)))
        self._ask(words=message.value)

    def on_input_blurred(self) -> None:
        self._search.display = False

    def toggle_failures(self) -> None:
        self._ask(failures=not self.asked.failures)

    def toggle_subagents(self) -> None:
        self._ask(subagents=not self.asked.subagents)

    def toggle_file(self) -> None:
        if self.shows_calls and self.list.selected:
            file = self.list.selected.node.file
        else:
            file = (call.file or "") if (call := self._selected_call) else ""
        if file or self.asked.file:
            self._ask(file="" if self.asked.file else file)
        else:
            self.cockpit.tell("Select a call that touched a file first.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_a_step_back = self.shows_calls and (not self.zoomed or self._search.has_focus)
        return action != "clear_filter" or has_a_step_back or self.asked.is_filtered

    def action_clear_filter(self) -> None:
        """The cursor stays on what was found, now among its neighbours. Next come the turns."""
        if not (self.asked.is_filtered or self._search.has_focus):
            self.toggle_calls()
            return
        found = self.list.selected if self.asked.is_filtered else None
        self._ask(Query(anchor=found.node.id if found else self.asked.anchor))
        self.take_focus()


def show_receipt(app: Cockpit, node: int) -> None:
    app.main.show_pane(ReceiptsPane.place)
    ReceiptsPane.of(app).go_to(node)


def _room(rows: int, more_beyond: bool) -> int:
    return rows if more_beyond else _NEAR_AN_EDGE


def _turns_summary(view: TurnsView, cost: float | None) -> Content:
    estimate = f"{dollars(cost)} est." if cost is not None else ""
    count = counted(len(view.turns), "turn") if view.turns and not view.is_partial else ""
    return dotted(count, (estimate, look.MUTED), ("pinned" if view.pinned else "", look.WARN))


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
