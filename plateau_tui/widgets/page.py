"""The bases of full screens. Their keys and their footer come from the action table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, Static

from plateau_tui import look
from plateau_tui.runtime.cockpit import EVERYWHERE, Cockpit
from plateau_tui.widgets.key_bar import Hint, KeyBar
from plateau_tui.widgets.lists import RowList
from plateau_tui.widgets.reader import Labelled
from plateau_tui.widgets.text import Part, joined, text

SomePage = TypeVar("SomePage", bound="Page")

WIDE_COLUMNS = 120


class Page(Screen[None]):
    """A breadcrumb, `compose_body`, and the footer. Esc closes it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back")]
    place: ClassVar[str]
    """The `where` of this screen's own actions."""

    def __init__(self, *crumbs: Part) -> None:
        super().__init__()
        self._breadcrumb = Static(classes="breadcrumb", markup=False)
        self._footer = KeyBar()
        self._was_shown = False
        self.set_crumbs(*crumbs)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def text_to_copy(self) -> str:
        """What `y` copies."""
        return ""

    @classmethod
    def of(cls: type[SomePage], app: Cockpit) -> SomePage:
        """The screen on top, for an action whose `where` is this kind's place."""
        return cast(SomePage, app.page)

    @property
    def cockpit(self) -> Cockpit:
        return cast(Cockpit, self.app)

    @property
    def places(self) -> list[str]:
        """Whose keys apply now, innermost first."""
        return [self.place, EVERYWHERE]

    @property
    def footer_places(self) -> list[str]:
        return self.places

    @property
    def can_go_back(self) -> bool:
        return True

    @property
    def possible(self) -> set[str]:
        """The verbs that apply to what is selected; see `if_possible`."""
        return set()

    def set_crumbs(self, *crumbs: Part) -> None:
        trail = [
            text(("plateau", look.KEY)),
            *(text(crumb).stylize_before("bold") for crumb in crumbs),
        ]
        self._breadcrumb.update(joined((" › ", look.FAINT), trail))

    def compose_top(self) -> ComposeResult:
        yield self._breadcrumb

    def compose(self) -> ComposeResult:
        # Set before there are children to restyle. On a resize, the app's breakpoint takes over.
        self.set_class(self.app.size.width >= WIDE_COLUMNS, "-wide", update=False)
        yield from self.compose_top()
        yield from self.compose_body()
        yield self._footer

    def refresh_chrome(self) -> None:
        """Call it when something changed that an action's `when` looks at."""
        back = [Hint("escape", "back", 98)] if self.can_go_back else []
        self._footer.show([*back, *self.hints(self.footer_places)])

    def hints(self, places: Sequence[str]) -> list[Hint]:
        """Of the keys that work now, those that belong to these places and ask to be shown."""
        # A pane may take over a key for the same verb, and the hint then stays where it was.
        working = {(action.key, action.label) for action in self.cockpit.actions_at(self.places)}
        here = self.cockpit.actions_at([place for place in places if place in self.places])
        wanted = [a for a in here if a.footer and (a.key, a.label) in working]
        offered = [action for action in wanted if action.is_offered(self.cockpit)]
        offered.sort(key=lambda action: (action.where == EVERYWHERE, -action.footer))
        return [Hint(action.key, action.label, action.footer) for action in offered]

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if not self._was_shown:
            event.refresh_styles = False  # Every widget was styled a moment ago, as it was mounted.
        self._was_shown = True
        self.refresh_chrome()

    def on_key(self, event: events.Key) -> None:
        if self.take_key(event):
            event.stop()

    def take_key(self, event: events.Key) -> bool:
        """Run the action that this key has here. False if it has none."""
        pressed = event.character if event.is_printable else event.key
        for action in self.cockpit.actions_at(self.places):
            if action.key and action.key in (pressed, event.key):
                self.cockpit.perform(action)
                return True
        return False

    def action_back(self) -> None:
        self.dismiss()


def on_page(method: Callable[[SomePage], Any]) -> Callable[[Cockpit], Any]:
    """An action's `run` that calls this method of the screen on top."""
    return lambda app: method(cast(SomePage, app.page))


def if_possible(verb: str) -> Callable[[Cockpit], bool]:
    """An action's `when` that holds while the screen on top has `verb` among its `possible`."""
    return lambda app: verb in Page.of(app).possible


class DetailPage(Page):
    """`J` and `K` scroll its details while the focus stays on its list."""

    _details: Widget

    def scroll_details(self, rows: int) -> None:
        self._details.scroll_relative(y=rows, animate=False)


def details_down(app: Cockpit) -> None:
    DetailPage.of(app).scroll_details(3)


def details_up(app: Cockpit) -> None:
    DetailPage.of(app).scroll_details(-3)


class ListPage(DetailPage):
    """A list to filter, and a row's details. A subclass lays out and fills them."""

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

    def _clear_details(self) -> None:
        self._details.border_title = ""
        self._details.show_pairs([])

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
