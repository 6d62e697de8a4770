"""Every task, for the picker."""

from __future__ import annotations

from plateau_core.checkpoint.overview import Overview, all_overviews
from plateau_tui.runtime.section import Section, Trigger, ViewScope


class TasksSection(Section[tuple[Overview, ...]]):
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.TASK
    on_demand = True

    def load(self, scope: ViewScope) -> tuple[Overview, ...]:
        """`control`, then the newest first."""
        newest_first = all_overviews(scope.root, scope.clock(), scope.task_id)[::-1]
        return tuple(sorted(newest_first, key=lambda overview: overview.task.is_plangate))
