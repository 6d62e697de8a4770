"""Every task, for the picker."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_bridge.review.closing import ClosedTask, closed_tasks
from plateau_core.checkpoint.overview import Overview, all_overviews
from plateau_tui.runtime.section import Section, Trigger, ViewScope


@dataclass(frozen=True)
class TasksView:
    open: tuple[Overview, ...] = ()
    """`control`, then the newest first."""
    closed: tuple[ClosedTask, ...] = ()


class TasksSection(Section[TasksView]):
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.TASK
    on_demand = True

    def load(self, scope: ViewScope) -> TasksView:
        newest_first = all_overviews(scope.root, scope.clock(), scope.task_id)[::-1]
        ordered = sorted(newest_first, key=lambda overview: overview.task.is_plangate)
        return TasksView(tuple(ordered), tuple(closed_tasks(scope.root)))
