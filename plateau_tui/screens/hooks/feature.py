"""Keys that install and check the hooks."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action(
        "install-hooks",
        "I",
        "hooks",
        "Install the hooks in an agent",
        lazy("actions:install"),
    ),
    Action(
        "hook-health",
        "",
        "doctor",
        "Doctor: check the hooks, and show their failures",
        lazy("actions:show_health"),
    ),
]

FEATURE = Feature(_ACTIONS, sections=[lazy("view:HooksSection")])
