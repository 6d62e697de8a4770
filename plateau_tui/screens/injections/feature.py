"""The key that opens the injections."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

FEATURE = Feature(
    [
        Action(
            "injections",
            "i",
            "injections",
            "Show memory's injections, past and next",
            lazy("screen:show_injections"),
        )
    ],
    screens={"injections": lazy("screen:ACTIONS")},
)
