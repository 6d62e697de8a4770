"""The key that opens the Lab."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

FEATURE = Feature(
    [
        Action(
            "lab",
            "L",
            "lab",
            "Open the lab: is Plateau helping?",
            lazy("actions:show_lab"),
        )
    ],
    sections=[lazy("view:ExperimentsSection")],
    screens={"lab": lazy("actions:ACTIONS")},
)
