"""The keys that lead to shared memory."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action("ring", "M", "shared", "Show shared memory", lazy("actions:show_ring")),
    Action(
        "sync", "", "sync", "See what would go to the team's ring, and sync", lazy("actions:sync")
    ),
]

FEATURE = Feature(
    _ACTIONS,
    sections=[lazy("view:DisputesSection")],
    screens={"shared memory": lazy("actions:ACTIONS")},
)
