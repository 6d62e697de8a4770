"""The key that makes a check a standing one."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action(
        "standing-check",
        "H",
        "hold",
        "Make a check a standing one, or run or remove one",
        lazy("actions:choose"),
    ),
    Action(
        "check-verdict",
        "",
        "verdict",
        "Show what the standing checks said of a stop",
        lazy("actions:show_verdict"),
        UNLISTED,
    ),
]

FEATURE = Feature(_ACTIONS, sections=[lazy("view:ChecksSection")])
