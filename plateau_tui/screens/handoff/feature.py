"""The daily loop's keys: checkpoint, handoff and resume."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action(
        "checkpoint",
        "c",
        "checkpoint",
        "Save a checkpoint, then review its handoff",
        lazy("checkpoint:checkpoint"),
    ),
    Action(
        "handoff",
        "h",
        "handoff",
        "Review the handoff, and stage, copy or launch it",
        lazy("screen:review"),
        footer=68,
    ),
    Action(
        "resume",
        "r",
        "resume",
        "Check the task, and resume it in a fresh session",
        lazy("resume:resume"),
    ),
    Action(
        "staged", "", "staged", "Review or withdraw the staged handoff", lazy("screen:open_staged")
    ),
    Action("hand-over", "", "agent", "Hand the work to another agent", lazy("screen:hand_over")),
]

FEATURE = Feature(
    _ACTIONS,
    sections=[lazy("view:DueSection"), lazy("view:StagingSection"), lazy("view:LimitSection")],
    screens={"handoff": lazy("screen:ACTIONS")},
)
