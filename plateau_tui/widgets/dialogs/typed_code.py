"""Consent that keys meant for another pane cannot give."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from plateau_core.presence import fresh_code
from plateau_tui import look
from plateau_tui.widgets.dialogs.base import Dialog
from plateau_tui.widgets.key_bar import Hint
from plateau_tui.widgets.reader import TextReader
from plateau_tui.widgets.text import text


class TypedCode(Dialog[str]):
    """It answers `verb` once the code is typed, or one of `others`: keys such as `ctrl+r`."""

    DEFAULT_CSS = """
    TypedCode TextReader { height: auto; }
    TypedCode .prompt { height: 2; padding: 0 1; border-top: solid $edge; }
    TypedCode .prompt > Static { width: auto; }
    TypedCode .prompt > Input { width: 8; margin: 0 1; padding: 0 1; }
    TypedCode > .box > KeyBar { margin-top: 0; }
    """
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "scroll(1)"),
        Binding("up", "scroll(-1)"),
        Binding("pagedown", "scroll(10)"),
        Binding("pageup", "scroll(-10)"),
    ]

    def __init__(
        self, title: str, body: Content, verb: str, others: Mapping[str, str] | None = None
    ) -> None:
        self._others = others or {}
        hints = [Hint(key, label) for key, label in self._others.items()]
        super().__init__(title, [Hint("enter", verb, 90), *hints])
        self.code, self._verb = fresh_code(), verb
        self._reader = TextReader(body, hanging=True)
        self._reader.can_focus = False
        self._input = Input(compact=True)
        self._input.cursor_blink = False
        self._remark = Static(markup=False)

    def compose_body(self) -> ComposeResult:
        yield self._reader
        with Horizontal(classes="prompt"):
            yield Static(text("Type ", (self.code, f"bold {look.WARN}"), f" to {self._verb}"))
            yield self._input
            yield self._remark

    def on_mount(self) -> None:
        self.watch(self._reader, "scroll_y", self._say_what_is_below, init=False)

    def on_resize(self, event: events.Resize) -> None:
        self._reader.styles.max_height = max(event.size.height - 5, 1)
        self.call_after_refresh(self._say_what_is_below)

    def _say_what_is_below(self) -> None:
        below = round(self._reader.max_scroll_y - self._reader.scroll_y)
        self._remark.update(text((f"↓ {below} more to read" if below > 0 else "", look.WARN)))

    def on_input_submitted(self, message: Input.Submitted) -> None:
        if message.value.strip() == self.code:
            self.answer(self._verb)
        else:
            self._input.clear()
            self._remark.update(text(("That is not the code", look.BAD)))

    def on_key(self, event: events.Key) -> None:
        if event.key in self._others:
            event.stop()
            self.answer(event.key)

    def action_scroll(self, rows: int) -> None:
        self._reader.scroll_relative(y=rows, animate=False)
