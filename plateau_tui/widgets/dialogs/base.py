"""The frame that every dialog shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.widgets.key_bar import Hint, KeyBar
from plateau_tui.widgets.text import line

Answer = TypeVar("Answer")


def text_width(screen_width: int) -> int:
    """The cells that a dialog of the usual size leaves for text, beside a scrollbar."""
    return max(min(screen_width, 96 if screen_width >= 120 else 76) - 5, 1)


class Dialog(ModalScreen[Answer | None]):
    """A titled box with key hints. Esc answers None. Add the class `-large` for long lines."""

    DEFAULT_CSS = """
    Dialog { align: center middle; }
    Dialog > .box {
        width: 76;
        max-width: 100%;
        height: auto;
        max-height: 100%;
        background: $surface;
        border: round $primary;
        border-title-color: $foreground;
        & > KeyBar { margin-top: 1; }
    }
    Dialog.-wide > .box { width: 96; }
    Dialog.-large > .box { width: 130; }
    Dialog TextReader, Dialog CursorList { scrollbar-background: $surface; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "cancel")]

    def __init__(self, title: str, hints: Sequence[Hint] = (), *, leave: str = "cancel") -> None:
        super().__init__()
        self._heading = title
        self.key_bar = KeyBar([*hints, Hint("escape", leave, 99)])

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    @property
    def cockpit(self) -> Cockpit:
        return cast(Cockpit, self.app)

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = line(self._heading, look.STRONG)
            yield from self.compose_body()
            yield self.key_bar

    def on_mount(self) -> None:
        # An earlier toast would lie over the text and the keys.
        self.app.clear_notifications()

    def answer(self, value: Answer | None) -> None:
        """Close with `value`. A second key that was already on its way changes nothing."""
        if self.is_active:
            self.dismiss(value)

    def action_cancel(self) -> None:
        self.answer(None)
