"""The base of every full screen: its keys and its footer come from the action table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from plateau_tui import look
from plateau_tui.actions.table import EVERYWHERE, actions_at
from plateau_tui.widgets.key_bar import Hint, KeyBar
from plateau_tui.widgets.text import Part, joined, text

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp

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

    @property
    def cockpit(self) -> PlateauApp:
        return cast("PlateauApp", self.app)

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

    def owner_of(self, place: str) -> Widget:
        """The widget whose methods the actions of `place` name."""
        return self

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
        wanted = [a for a in actions_at(self.places) if a.footer and a.where in places]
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
        for action in actions_at(self.places):
            if action.key and action.key in (pressed, event.key):
                self.cockpit.perform(action)
                return True
        return False

    def action_back(self) -> None:
        self.dismiss()


class DetailPage(Page):
    """`J` and `K` scroll its details while the focus stays on its list."""

    _details: Widget

    def details_down(self) -> None:
        self._details.scroll_relative(y=3, animate=False)

    def details_up(self) -> None:
        self._details.scroll_relative(y=-3, animate=False)
