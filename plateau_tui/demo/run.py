"""The app on the demo's project, with two lines that say what the scripted agent did."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message

from plateau_core.errors import problem_of
from plateau_tui import look
from plateau_tui.app import PlateauApp
from plateau_tui.demo.audience import Audience, Cue, Left
from plateau_tui.demo.sandbox import sandbox
from plateau_tui.demo.story import DemoStory
from plateau_tui.screens.main.header import Banner
from plateau_tui.widgets.text import joined, key_hint, line, lines, text

SECONDS_A_CALL = 0.5
_BADGE = (" DEMO · scripted agent ", f"bold $background on {look.ACCENT}")


class Narration(Banner):
    DEFAULT_CSS = "Narration { height: auto; padding: 0 1; background: $accent 14%; }"
    ALLOW_SELECT = False

    def __init__(self, audience: Audience, cue: Cue) -> None:
        super().__init__()
        self.audience, self.cue = audience, cue

    def go_on(self) -> None:
        self.audience.go_on()

    def on_click(self) -> None:
        self.go_on()

    def render(self) -> Content:
        keys = joined("  ", [key_hint(key, does) for key, does in self.cue.keys])
        return lines([line(self.cue.story, look.STRONG), text(_BADGE, "  ", keys)])


class DemoApp(PlateauApp):
    """It plays the story in a thread, whichever project is on the screen."""

    CSS_PATH = "../app.tcss"

    @dataclass
    class Told(Message):
        cue: Cue

    def __init__(self, *args: Any, pace: float = SECONDS_A_CALL, **options: Any) -> None:
        super().__init__(*args, **options)
        self._audience = Audience(lambda cue: self.post_message(self.Told(cue)), pace)
        self.narration = Narration(self._audience, Cue(""))
        self._player = threading.Thread(
            target=self._play, args=(self.root,), name="demo", daemon=True
        )

    def compose_banner(self) -> ComposeResult:
        self.narration = Narration(self._audience, self.narration.cue)
        yield self.narration

    def on_mount(self) -> None:
        self._player.start()

    def on_unmount(self) -> None:
        self._audience.leaving.set()
        self._player.join()

    def on_demo_app_told(self, message: Told) -> None:
        self.narration.cue = message.cue
        self.narration.refresh(layout=True)

    def _play(self, root: Path) -> None:
        try:
            with suppress(Left):
                DemoStory(root, self._audience).play()
        except Exception as error:
            self._audience.tell(f"The script cannot go on: {problem_of(error)}", ("q", "quit"))


def run_demo(theme: str | None = None) -> int:
    with sandbox() as root:
        app = DemoApp(root, theme=theme)
        app.run()
    return app.return_code or 0
