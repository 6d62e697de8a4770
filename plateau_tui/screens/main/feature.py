"""Keys that belong to no other feature."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import EVERYWHERE, Action, Cockpit
from plateau_tui.screens.main.header import Banner

lazy = lazy_beside(__name__)


def _go_on(app: Cockpit) -> None:
    for banner in app.page.query(Banner):
        banner.go_on()


def _has_banner(app: Cockpit) -> bool:
    return bool(app.page.query(Banner))


_ACTIONS = [
    Action("needs", "n", "needs you", "Open what needs you", lazy("actions:open_needs")),
    Action(
        "zoom",
        "z",
        "zoom",
        "Zoom the pane, or go back",
        lambda app: app.main.toggle_zoom(),
        footer=25,
    ),
    Action("problems", "!", "problems", "List every problem found", lazy("actions:show_problems")),
    Action(
        "copy", "y", "copy", "Copy what is selected", lazy("actions:copy_selection"), EVERYWHERE
    ),
    Action(
        "refresh", "R", "refresh", "Read everything again", lambda app: app.look_again(), EVERYWHERE
    ),
    Action(
        "theme",
        "T",
        "theme",
        "Switch between light and dark",
        lazy("actions:switch_theme"),
        EVERYWHERE,
    ),
    Action("palette", ":", "commands", "Find any command", lazy("actions:palette"), EVERYWHERE, 60),
    Action(
        "help", "?", "help", "Show the keys and symbols", lazy("actions:show_help"), EVERYWHERE, 99
    ),
    Action("quit", "q", "quit", "Quit", lambda app: app.page.app.exit(), EVERYWHERE, 20),
    Action("demo", "space", "go on", "In the demo, play on", _go_on, when=_has_banner),
]

FEATURE = Feature(_ACTIONS)
