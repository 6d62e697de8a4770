"""The key that opens the board."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action

lazy = lazy_beside(__name__)

FEATURE = Feature(
    [
        Action(
            "board",
            "B",
            "board",
            "Show the board of every session on the machine",
            lazy("screen:show_board"),
            footer=58,
        ),
        Action("open-session", "", "open", "Go to the session", lazy("actions:attend"), UNLISTED),
        Action("open-worktree", "", "open", "Open the worktree", lazy("actions:open_in"), UNLISTED),
    ],
    sections=[lazy("worktrees:WorktreesSection")],
    screens={"board": lazy("screen:ACTIONS")},
)
