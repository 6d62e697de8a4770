"""Keys that steer the gatekeeper and the task."""

from __future__ import annotations

from plateau_core.tasks.model import State, TaskStatus
from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.checks.view import ChecksSection
from plateau_tui.screens.gates.feature import if_task

lazy = lazy_beside(__name__)


def _can_arm(status: TaskStatus) -> bool:
    return status.runnable and not status.armed and not status.is_proven


def _holds_any(app: Cockpit) -> bool:
    standing = app.feed.view(ChecksSection)
    return bool(standing and standing.checks) or if_task(lambda status: status.armed)(app)


_ACTIONS = [
    Action(
        "arm",
        "A",
        "arm",
        "Arm the gatekeeper on a session",
        lazy("actions:arm_session"),
        footer=70,
        when=if_task(_can_arm),
    ),
    Action(
        "disarm",
        "D",
        "disarm",
        "Disarm the gatekeeper",
        lazy("actions:disarm_session"),
        footer=42,
        when=if_task(lambda status: status.armed),
    ),
    Action(
        "pass-once",
        "P",
        "pass",
        "Let the next stop pass",
        lazy("actions:pass_once"),
        when=_holds_any,
    ),
    Action(
        "verdict",
        "",
        "verdict",
        "Show the gatekeeper's last verdict",
        lazy("actions:show_verdict"),
        when=if_task(lambda status: status.arming and status.arming.verdict),
    ),
    Action(
        "block",
        "b",
        "blocked",
        "Mark the task BLOCKED",
        lazy("actions:mark_blocked"),
        footer=40,
        when=if_task(lambda status: status.state not in (State.NO_PLAN, State.BLOCKED, State.DONE)),
    ),
    Action(
        "unblock",
        "u",
        "unblock",
        "Read the blocker's report, and unblock",
        lazy("actions:lift_block"),
        footer=86,
        when=if_task(lambda status: status.blocker),
    ),
    Action(
        "close",
        "C",
        "close",
        "Close the task and archive its plan",
        lazy("actions:close_task"),
        when=if_task(lambda status: status.state is not State.NO_PLAN),
    ),
]

FEATURE = Feature(_ACTIONS)
