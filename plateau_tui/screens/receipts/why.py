"""The lineage of one node: all that it descends from, and all that it led to."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Container

from plateau_bridge.memory.graph import key_of
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.receipts.drawing import detail_text
from plateau_tui.screens.receipts.graph_list import GraphList
from plateau_tui.screens.receipts.pane import ReceiptsPane, show_receipt
from plateau_tui.screens.receipts.view import (
    MOST_RELATIVES,
    Detail,
    DetailSection,
    Lineage,
    LineageSection,
    load_detail,
)
from plateau_tui.widgets.page import (
    DetailPage,
    details_down,
    details_up,
    on_page,
)
from plateau_tui.widgets.reader import TextReader
from plateau_tui.widgets.text import dotted, problem_lines, text


class WhyPage(DetailPage):
    place = "why"
    _details: TextReader

    DEFAULT_CSS = """
    WhyPage.-wide > Container { layout: horizontal; }
    WhyPage.-wide GraphList.frame { width: 4fr; }
    WhyPage.-wide TextReader.frame { width: 3fr; }
    """

    def __init__(self, node: int) -> None:
        super().__init__()
        self.list = GraphList(classes="frame")
        self.list.always_lit = self.list.draws_all_lanes = True
        self.list.border_subtitle = text(("── structural  ╌╌ inferred", look.MUTED))
        self.trail: list[int] = []
        self._details = TextReader(classes="frame")
        self._centre, self._shown = node, 0

    def compose_body(self) -> ComposeResult:
        yield Container(self.list, self._details)

    def on_mount(self) -> None:
        self._centre_on(self._centre)
        self.cockpit.feed.follow(self, LineageSection, self._show_lineage)
        self.cockpit.feed.follow(self, DetailSection, self._show_detail)

    def on_resize(self) -> None:
        """A short lineage leaves its room to the detail below it."""
        self.list.styles.max_height = None if self.has_class("-wide") else self.list.count + 2

    def go_to(self, node: int) -> None:
        if not self.list.select(node):
            self._centre_on(node)

    def _centre_on(self, node: int) -> None:
        self._centre = node
        self.set_crumbs("Receipts", f"why {key_of(node)}")
        self.cockpit.feed.ask(LineageSection, node)

    def _show_lineage(self, loaded: Loaded[Lineage]) -> None:
        if (lineage := loaded.view) is None:
            self._details.show(problem_lines(loaded.problems))
        elif lineage.node == self._centre:
            self.list.show(lineage.graph)
            self.on_resize()
            self.list.border_title = dotted(
                (f"↑ {_count(lineage.ancestors, 'ancestor')}", look.SECOND),
                (f"↓ {_count(lineage.descendants, 'descendant')}", look.ACCENT),
            )
            if self._shown != lineage.node:
                self._shown = lineage.node
                self.list.select(lineage.node)
            self.on_cursor_list_moved()

    def on_cursor_list_moved(self) -> None:
        if self.list.selected:
            self.cockpit.feed.ask(DetailSection, self.list.selected.node.id)
        else:
            self._details.show(text(("It is no longer in the store.", look.MUTED)))

    def _show_detail(self, loaded: Loaded[Detail | None]) -> None:
        selected = self.list.selected
        if loaded.view and selected and loaded.view.entry.node.id == selected.node.id:
            self._details.show(detail_text(loaded.view))

    def on_cursor_list_opened(self) -> None:
        self.centre_here()

    def centre_here(self) -> None:
        if self.list.selected:
            self._centre_on(self.list.selected.node.id)

    def show_in_list(self) -> None:
        if self.list.selected:
            self.action_back()
            show_receipt(self.cockpit, self.list.selected.node.id)

    def action_back(self) -> None:
        ReceiptsPane.of(self.cockpit).zoom_changed()
        super().action_back()

    def text_to_copy(self) -> str:
        return self._details.content.plain


def _count(found: int, noun: str) -> str:
    return f"the nearest {found} {noun}s" if found >= MOST_RELATIVES else counted(found, noun)


def show_why(app: Cockpit) -> None:
    """A turn unfolds to its calls, and a call opens its lineage."""
    pane = ReceiptsPane.of(app)
    if node := pane.selected_node:
        app.open(WhyPage(node))
    elif not pane.shows_calls:
        pane.fold()


async def to_cause(app: Cockpit) -> None:
    walker = _walker(app)
    if isinstance(walker, ReceiptsPane) and not walker.shows_calls:
        walker.fold(unfolded=False)
        return
    if (selected := walker.list.selected) is None:
        return
    detail = await app.blocking(load_detail, app.root, selected.node.id)
    if not detail or not detail.causes:
        app.tell("Nothing recorded led to this.", seconds=2)
        return
    walker.trail.append(selected.node.id)
    walker.go_to(detail.causes[0].entry.node.id)


async def to_effect(app: Cockpit) -> None:
    """Back the way that `to_cause` came, else to the first effect."""
    walker = _walker(app)
    if isinstance(walker, ReceiptsPane) and not walker.shows_calls:
        walker.fold(unfolded=True)
        return
    if (selected := walker.list.selected) is None:
        return
    if walker.trail:
        left = await app.blocking(load_detail, app.root, walker.trail.pop())
        if left and any(cause.entry.node.id == selected.node.id for cause in left.causes):
            walker.go_to(left.entry.node.id)
            return
        walker.trail.clear()
    detail = await app.blocking(load_detail, app.root, selected.node.id)
    if detail and detail.effects:
        walker.go_to(detail.effects[0].entry.node.id)
    else:
        app.tell("Nothing has come of this yet.", seconds=2)


def _walker(app: Cockpit) -> ReceiptsPane | WhyPage:
    return app.page if isinstance(app.page, WhyPage) else ReceiptsPane.of(app)


_PLACE = WhyPage.place
ACTIONS = [
    Action("why-cause", "left", "cause", "Walk to what led to this", to_cause, _PLACE, 90),
    Action("why-effect", "right", "effect", "Walk to what this led to", to_effect, _PLACE, 89),
    Action(
        "why-centre",
        "enter",
        "its lineage",
        "Show this one's lineage",
        on_page(WhyPage.centre_here),
        _PLACE,
        80,
    ),
    Action(
        "why-list",
        "o",
        "in the list",
        "Show it in the Receipts pane",
        on_page(WhyPage.show_in_list),
        _PLACE,
        70,
    ),
    Action("why-down", "J", "scroll", "Scroll the detail down", details_down, _PLACE, 65),
    Action("why-up", "K", "scroll up", "Scroll the detail up", details_up, _PLACE),
]
