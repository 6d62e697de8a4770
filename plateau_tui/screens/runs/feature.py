"""The keys that lead to runs."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action("runs", "w", "runs", "Show runs and other worktrees", lazy("actions:show_runs")),
    Action("run-new", "", "new run", "Start a run of workers", lazy("actions:start_run")),
]

FEATURE = Feature(
    _ACTIONS, sections=[lazy("view:RunsSection")], screens={"runs": lazy("actions:ACTIONS")}
)
