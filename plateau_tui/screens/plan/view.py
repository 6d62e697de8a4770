"""A plan that the person accepted in the host's plan mode, and that has no gates yet."""

from __future__ import annotations

from collections.abc import Iterable

from plateau_bridge.sessions.accepted_plan import AcceptedPlan, accepted_plan
from plateau_core.tasks.task import current_task
from plateau_tui.runtime.section import Need, Section, Trigger, ViewScope


class AcceptedPlanSection(Section[AcceptedPlan | None]):
    wakes_on = Trigger.STORE | Trigger.STATE | Trigger.TASK | Trigger.TICK

    def load(self, scope: ViewScope) -> AcceptedPlan | None:
        """None unless it is news. `a` offers an older one all the same."""
        plan = accepted_plan(scope.root)
        if plan and plan.is_news(current_task(scope.root, scope.task_id), scope.clock()):
            return plan
        return None

    def needs(self, view: AcceptedPlan | None) -> Iterable[Need]:
        if view:
            yield Need(f"add gates to the plan you accepted: {view.title}", "approve", 65)
