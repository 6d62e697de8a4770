"""The main screen: the header, "needs you" and the four panes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import EVERYWHERE, MAIN
from plateau_tui.runtime.following import BranchSection
from plateau_tui.runtime.section import Badge
from plateau_tui.screens.main.header import ActionClicked, Header, NeedsLine, PaneTabs
from plateau_tui.widgets.page import Page
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import key_hint, line, lines, text

_GRID_WIDTH = 76
_GRID_HEIGHT = 16


class MainScreen(Page):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("J", "scroll_detail(3)"),
        Binding("K", "scroll_detail(-3)"),
        Binding("tab", "next_pane(1)", priority=True),
        Binding("shift+tab", "next_pane(-1)", priority=True),
        *(Binding(str(n), f"pick_pane({n})", priority=True) for n in range(1, 5)),
    ]
    place = MAIN

    def __init__(
        self, project: str, panes: Iterable[type[Pane[Any]]], banner: Iterable[Widget]
    ) -> None:
        super().__init__()
        self.panes = [kind() for kind in panes]
        self._columns = [Container(*self.panes[side::2], classes="column") for side in (0, 1)]
        self._banner = banner
        self.current = self.panes[0].add_class("-current", update=False)
        self._header = Header(project)
        self._needs_line = NeedsLine()
        self._tabs = PaneTabs([pane.title for pane in self.panes])

    def compose_top(self) -> ComposeResult:
        yield self._header
        yield from self._banner
        yield self._needs_line
        yield self._tabs

    def compose_body(self) -> ComposeResult:
        yield Container(*self._columns, id="panes")

    def on_mount(self) -> None:
        self._arrange()
        self.show_pane(self.current.place)

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        width, height = self.app.size
        self.set_class(self.current.zoomed or width < _GRID_WIDTH or height < _GRID_HEIGHT, "-solo")
        self._share_columns()

    def _share_columns(self) -> None:
        """An empty pane leaves its room to the other. Of two, the lower says how to begin."""
        is_solo = self.has_class("-solo")
        for side, column in enumerate(self._columns):
            pair = self.panes[side::2]
            column.display = not is_solo or self.current in pair
            folded = None if is_solo else next((pane for pane in pair if pane.is_empty), None)
            for pane in pair:
                pane.take_one_line(pane is folded)

    @property
    def places(self) -> list[str]:
        return [self.current.place, MAIN, EVERYWHERE]

    @property
    def footer_places(self) -> list[str]:
        """Until it is zoomed, a pane has its keys on its own edge, and the footer stays put."""
        return self.places if self.current.zoomed else [MAIN, EVERYWHERE]

    @property
    def can_go_back(self) -> bool:
        return self.current.zoomed

    def pane(self, place: str) -> Pane[Any]:
        return next(pane for pane in self.panes if pane.place == place)

    def text_to_copy(self) -> str:
        return self.current.text_to_copy()

    def refresh_chrome(self) -> None:
        super().refresh_chrome()
        feed = self.cockpit.feed
        elsewhere = _elsewhere(feed.badges)
        for pane in self.panes:
            pane.point_elsewhere(elsewhere)
            pane.show_problems(feed.problems(pane.reports))
            pane.show_keys([] if pane.zoomed else self.hints([pane.place]))
        self._share_columns()
        badges = [*feed.badges, *_problem_badge(len(feed.problems()))]
        self._header.show(feed.view(BranchSection) or "", badges)
        if feed.needs or all(pane.section in feed.latest for pane in self.panes):
            at_home = self.current is self.panes[0] and not self.current.zoomed
            self._needs_line.show(feed.needs, reachable=at_home)

    def show_pane(self, place: str, *, zoom: bool | None = None) -> None:
        """Focus a pane. It keeps the zoom of the one before, unless `zoom` says otherwise."""
        self._make_current(self.pane(place), self.current.zoomed if zoom is None else zoom)
        self.current.take_focus()

    def _make_current(self, chosen: Pane[Any], zoom: bool) -> None:
        self.current = chosen
        for pane in self.panes:
            pane.set_class(pane is chosen, "-current")
            if pane.zoomed != (zoom and pane is chosen):
                pane.toggle_class("-zoomed")
                pane.zoom_changed()
        self._tabs.show(self.panes.index(chosen))
        self._arrange()
        self.refresh_chrome()

    def toggle_zoom(self) -> None:
        self.show_pane(self.current.place, zoom=not self.current.zoomed)

    def action_back(self) -> None:
        self.show_pane(self.current.place, zoom=False)

    def action_pick_pane(self, number: int) -> None:
        if number <= len(self.panes):
            self.show_pane(self.panes[number - 1].place)

    def action_next_pane(self, step: int) -> None:
        self.action_pick_pane((self.panes.index(self.current) + step) % len(self.panes) + 1)

    def action_scroll_detail(self, rows: int) -> None:
        self.current.detail.scroll_relative(y=rows, animate=False)

    def take_key(self, event: events.Key) -> bool:
        if event.key != "enter":
            self._needs_line.give_up_enter()
        elif need := self._needs_line.opens_on_enter:
            self.cockpit.perform(need.open, need.about)
            return True
        return super().take_key(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._needs_line.give_up_enter()
        for pane in self.panes:
            if pane is not self.current and pane.region.contains_point(event.screen_offset):
                self.show_pane(pane.place)

    def on_pane_tabs_picked(self, message: PaneTabs.Picked) -> None:
        self.action_pick_pane(message.number)

    def on_action_clicked(self, message: ActionClicked) -> None:
        self.cockpit.perform(message.action_id)


def _elsewhere(badges: Iterable[Badge]) -> Content:
    found = (badge for badge in badges if badge.action == "board")
    return lines(text(line(badge.text), ".\n", key_hint("B", "opens the board")) for badge in found)


def _problem_badge(count: int) -> Iterator[Badge]:
    if count:
        words = f"! {counted(count, 'problem')}"
        yield Badge(words, look.BAD, short=f"!{count}", priority=85, action="problems")
