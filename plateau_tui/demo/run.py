"""The app on the demo's project."""

from __future__ import annotations

import signal
from typing import Any

from textual.app import ComposeResult

from plateau_tui.app import PlateauApp
from plateau_tui.demo.narration import Narration
from plateau_tui.demo.sandbox import sandbox

SECONDS_A_CALL = 0.5


class DemoApp(PlateauApp):
    CSS_PATH = "../app.tcss"

    def __init__(self, *args: Any, pace: float = SECONDS_A_CALL, **options: Any) -> None:
        super().__init__(*args, **options)
        self.narration = Narration(self.root, pace)

    def compose_banner(self) -> ComposeResult:
        yield self.narration


def run_demo(theme: str | None = None) -> None:
    with sandbox() as root:
        app = DemoApp(root, theme=theme)
        # A closed terminal must clean up as quitting does.
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda *_: app.exit())
        app.run()
