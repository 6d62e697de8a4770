"""The demo's one key."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_tui.actions.table import Action

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


def _is_demo(app: PlateauApp) -> bool:
    return bool(app.main.query("Narration"))


def _go_on(app: PlateauApp) -> None:
    if _is_demo(app):
        from plateau_tui.demo.narration import Narration

        app.main.query_one(Narration).stage.go_on()


ACTIONS = [Action("demo", "space", "go on", "In the demo, play on", _go_on, when=_is_demo)]
