"""Dialogs that show text: to read, to choose on, or to confirm."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from plateau_tui.runtime.clipboard import copy_and_tell
from plateau_tui.widgets.dialogs.base import Dialog
from plateau_tui.widgets.key_bar import Hint
from plateau_tui.widgets.reader import TextReader


class Viewer(Dialog[str]):
    """Scrolling text. It answers with the key, out of `choices`, that was pressed."""

    DEFAULT_CSS = """
    Viewer TextReader { height: auto; max-height: 100vh; }
    """

    def __init__(
        self, title: str, body: Content, choices: Mapping[str, str] | None = None, leave: str = ""
    ) -> None:
        self._choices = choices or {}
        hints = [Hint(key, label, 90) for key, label in self._choices.items()]
        copy = [] if "y" in self._choices else [Hint("y", "copy", 10)]
        super().__init__(title, [*hints, *copy], leave=leave or "close")
        self._reader = TextReader(body, hanging=True)

    def compose_body(self) -> ComposeResult:
        yield self._reader

    def on_resize(self, event: events.Resize) -> None:
        self._reader.styles.max_height = max(event.size.height - 4, 1)

    def on_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable else event.key
        if key in self._choices:
            event.stop()
            self.answer(key)
        elif key == "y":
            self.cockpit.perform(partial(copy_and_tell, text=self._reader.content.plain))
        elif key in ("q", "n"):
            self.answer(None)


class Confirm(Viewer):
    """`if await app.ask(Confirm("Close the task?", body, "close it"))`. Only `y` says yes."""

    def __init__(self, title: str, body: Content, yes: str) -> None:
        super().__init__(title, body, {"y": yes}, leave="no")
