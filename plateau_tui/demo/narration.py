"""The two lines that say that the agent is scripted, what it did, and what to press."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from plateau_core.errors import problem_of
from plateau_tui import look
from plateau_tui.demo.stage import Audience, Cue, Left
from plateau_tui.demo.story import Story
from plateau_tui.widgets.text import joined, key_hint, line, lines, text

_BADGE = (" DEMO · scripted agent ", f"bold $background on {look.ACCENT}")


class Narration(Widget):
    """It plays the story in a thread for as long as it is on the screen."""

    DEFAULT_CSS = "Narration { height: auto; padding: 0 1; background: $accent 14%; }"
    ALLOW_SELECT = False

    @dataclass
    class Told(Message):
        cue: Cue

    def __init__(self, root: Path, pace: float) -> None:
        super().__init__()
        self.cue = Cue("")
        self.stage = Audience(lambda cue: self.post_message(self.Told(cue)), pace)
        self._player = threading.Thread(target=self._play, args=(root,), name="demo", daemon=True)

    def on_mount(self) -> None:
        self._player.start()

    def on_unmount(self) -> None:
        self.stage.leaving.set()
        self._player.join()

    def on_narration_told(self, message: Told) -> None:
        self.cue = message.cue
        self.refresh(layout=True)

    def on_click(self) -> None:
        self.stage.go_on()

    def render(self) -> Content:
        keys = joined("  ", [key_hint(key, does) for key, does in self.cue.keys])
        return lines([line(self.cue.story, look.STRONG), text(_BADGE, "  ", keys)])

    def _play(self, root: Path) -> None:
        try:
            with suppress(Left):
                Story(root, self.stage).play()
        except Exception as error:
            self.stage.tell(f"The script cannot go on: {problem_of(error)}", ("q", "quit"))
