"""The key that opens the task picker."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

FEATURE = Feature(
    [
        Action(
            "tasks",
            "t",
            "tasks",
            "List the tasks, and pick one",
            lazy("screen:open_tasks"),
        )
    ],
    screens={"tasks": lazy("screen:ACTIONS")},
)
