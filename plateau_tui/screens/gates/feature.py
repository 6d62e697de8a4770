"""The Gates pane, and the keys that run gates."""

from __future__ import annotations

from collections.abc import Callable

from plateau_core.tasks.model import TaskStatus
from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action, Cockpit
from plateau_tui.screens.gates.pane import GatesPane
from plateau_tui.screens.gates.view import TaskSection

lazy = lazy_beside(__name__)


def if_task(holds: Callable[[TaskStatus], object]) -> Callable[[Cockpit], bool]:
    """An action's `when` that asks this of the current task."""
    return lambda app: (status := app.feed.view(TaskSection)) is not None and bool(holds(status))


def _is_verifying(app: Cockpit) -> bool:
    return GatesPane.of(app).run is not None


def _can_verify(app: Cockpit) -> bool:
    return if_task(lambda status: status.runnable)(app) and not _is_verifying(app)


def _open_gate(app: Cockpit, gate_id: str) -> None:
    app.main.show_pane(GatesPane.place, zoom=True)
    GatesPane.of(app).list.select(gate_id)


_ACTIONS = [
    Action(
        "verify",
        "v",
        "verify",
        "Verify the selected gate",
        lazy("actions:verify_selected"),
        footer=90,
        when=_can_verify,
    ),
    Action(
        "verify-all",
        "V",
        "all",
        "Verify all gates",
        lazy("actions:verify_all"),
        when=_can_verify,
    ),
    Action(
        "cancel",
        "x",
        "cancel",
        "Cancel the gates or the proof that are running",
        lazy("actions:cancel"),
        footer=91,
        when=_is_verifying,
    ),
    Action("open-gate", "", "open", "Show the gate", _open_gate, UNLISTED),
    Action("open-finding", "", "open", "Show a finding", lazy("finding:show_finding"), UNLISTED),
]

FEATURE = Feature(_ACTIONS, pane=GatesPane)
