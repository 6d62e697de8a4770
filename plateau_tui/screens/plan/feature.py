"""Keys that draft, edit and approve the plan."""

from __future__ import annotations

from plateau_core.tasks.model import Binding, State
from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action
from plateau_tui.screens.gates.feature import if_task
from plateau_tui.screens.gates.view import can_accept

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action(
        "approve",
        "a",
        "approve",
        "Approve the plan, or draft one",
        lazy("approve:approve_plan"),
        footer=88,
        when=if_task(
            lambda status: (
                status.state is not State.NO_PLAN
                and (status.binding is not Binding.BOUND or not status.runnable)
            )
        ),
    ),
    Action(
        "draft",
        "",
        "draft",
        "Draft a plan from the tests or a checklist",
        lazy("approve:approve_plan"),
        when=if_task(lambda status: status.state is State.NO_PLAN),
    ),
    Action("edit-plan", "e", "edit", "Edit the plan in $EDITOR", lazy("draft:edit_plan")),
    Action(
        "accept",
        "p",
        "accept",
        "Read the findings and changes, and accept them",
        lazy("accept:accept_all"),
        footer=87,
        when=if_task(can_accept),
    ),
]

FEATURE = Feature(_ACTIONS, sections=[lazy("view:AcceptedPlanSection")])
