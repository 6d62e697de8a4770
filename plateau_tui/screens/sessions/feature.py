"""The key that picks a session."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

FEATURE = Feature(
    [
        Action(
            "sessions",
            "s",
            "sessions",
            "Pin one of the sessions, or follow the newest",
            lazy("actions:pick_session"),
            footer=30,
        )
    ],
    sections=[lazy("view:ImportSection"), lazy("names:NamesSection")],
)
