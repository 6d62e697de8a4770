"""Keys that verify, approve and steer the current task."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from plateau_core.tasks.model import Binding, State, TaskStatus
from plateau_tui.actions.table import Action
from plateau_tui.panes.gates import GatesPane
from plateau_tui.view.task import TaskSection

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp

_VERIFY = "plateau_tui.flows.verify"
_PLAN = "plateau_tui.flows.plan"
_APPROVE = "plateau_tui.flows.approve"
_KEEPER = "plateau_tui.flows.gatekeeper"
_HOOKS = "plateau_tui.flows.hooks"


def _if_task(holds: Callable[[TaskStatus], object]) -> Callable[[PlateauApp], bool]:
    return lambda app: (status := app.feed.view(TaskSection)) is not None and bool(holds(status))


def _is_verifying(app: PlateauApp) -> bool:
    return GatesPane.of(app).run is not None


def _can_verify(app: PlateauApp) -> bool:
    return _if_task(lambda status: status.runnable)(app) and not _is_verifying(app)


def _can_arm(status: TaskStatus) -> bool:
    return status.runnable and not status.armed and status.state is not State.DONE


ACTIONS = [
    Action(
        "verify",
        "v",
        "verify",
        "Verify the selected gate",
        f"{_VERIFY}:verify_selected",
        footer=90,
        when=_can_verify,
    ),
    Action(
        "verify-all",
        "V",
        "all",
        "Verify all gates",
        f"{_VERIFY}:verify_all",
        footer=41,
        when=_can_verify,
    ),
    Action(
        "cancel",
        "x",
        "cancel",
        "Cancel the gates that are running",
        f"{_VERIFY}:cancel",
        footer=91,
        when=_is_verifying,
    ),
    Action(
        "approve",
        "a",
        "approve",
        "Approve the plan, or draft one",
        f"{_APPROVE}:approve_plan",
        footer=88,
        when=_if_task(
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
        f"{_APPROVE}:approve_plan",
        when=_if_task(lambda status: status.state is State.NO_PLAN),
    ),
    Action("edit-plan", "e", "edit", "Edit the plan in $EDITOR", f"{_PLAN}:edit_plan", footer=28),
    Action(
        "accept",
        "p",
        "protected",
        "Review and accept a protected change",
        f"{_APPROVE}:accept_change",
        footer=87,
        when=_if_task(lambda status: status.changes),
    ),
    Action(
        "arm",
        "A",
        "arm",
        "Arm the gatekeeper on a session",
        f"{_KEEPER}:arm_session",
        footer=70,
        when=_if_task(_can_arm),
    ),
    Action(
        "disarm",
        "D",
        "disarm",
        "Disarm the gatekeeper",
        f"{_KEEPER}:disarm_session",
        footer=42,
        when=_if_task(lambda status: status.armed),
    ),
    Action(
        "pass-once",
        "P",
        "pass",
        "Let the next stop pass",
        f"{_KEEPER}:pass_once",
        when=_if_task(lambda status: status.armed),
    ),
    Action(
        "verdict",
        "",
        "verdict",
        "Show the gatekeeper's last verdict",
        f"{_KEEPER}:show_verdict",
        when=_if_task(lambda status: status.arming and status.arming.verdict),
    ),
    Action(
        "block",
        "b",
        "blocked",
        "Mark the task BLOCKED",
        f"{_KEEPER}:mark_blocked",
        footer=40,
        when=_if_task(
            lambda status: status.state not in (State.NO_PLAN, State.BLOCKED, State.DONE)
        ),
    ),
    Action(
        "unblock",
        "u",
        "unblock",
        "Read the blocker's report, and unblock",
        f"{_KEEPER}:lift_block",
        footer=86,
        when=_if_task(lambda status: status.blocker),
    ),
    Action(
        "close",
        "C",
        "close",
        "Close the task and archive its plan",
        f"{_KEEPER}:close_task",
        when=_if_task(lambda status: status.state is not State.NO_PLAN),
    ),
    Action("install-hooks", "I", "hooks", "Install the hooks in Claude Code", f"{_HOOKS}:install"),
    Action(
        "hook-health",
        "",
        "doctor",
        "Doctor: check the hooks, and show their failures",
        f"{_HOOKS}:show_health",
    ),
]
