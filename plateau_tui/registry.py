"""Every feature of the app. A new one is a folder under `screens/`, and a row here."""

from __future__ import annotations

from plateau_tui.feature import FeatureTable
from plateau_tui.screens.agents.feature import FEATURE as AGENTS
from plateau_tui.screens.board.feature import FEATURE as BOARD
from plateau_tui.screens.changes.feature import FEATURE as CHANGES
from plateau_tui.screens.checks.feature import FEATURE as CHECKS
from plateau_tui.screens.context.feature import FEATURE as CONTEXT
from plateau_tui.screens.gatekeeper.feature import FEATURE as GATEKEEPER
from plateau_tui.screens.gates.feature import FEATURE as GATES
from plateau_tui.screens.handoff.feature import FEATURE as HANDOFF
from plateau_tui.screens.hooks.feature import FEATURE as HOOKS
from plateau_tui.screens.injections.feature import FEATURE as INJECTIONS
from plateau_tui.screens.lab.feature import FEATURE as LAB
from plateau_tui.screens.main.feature import FEATURE as MAIN
from plateau_tui.screens.plan.feature import FEATURE as PLAN
from plateau_tui.screens.receipts.feature import FEATURE as RECEIPTS
from plateau_tui.screens.ring.feature import FEATURE as RING
from plateau_tui.screens.runs.feature import FEATURE as RUNS
from plateau_tui.screens.sessions.feature import FEATURE as SESSIONS
from plateau_tui.screens.signal.feature import FEATURE as SIGNAL
from plateau_tui.screens.tasks.feature import FEATURE as TASKS

# In the order of the help and the palette: the task first, housekeeping last.
FEATURES = FeatureTable(
    GATES,
    PLAN,
    CHANGES,
    GATEKEEPER,
    CHECKS,
    HOOKS,
    AGENTS,
    BOARD,
    CONTEXT,
    HANDOFF,
    TASKS,
    LAB,
    RECEIPTS,
    INJECTIONS,
    SESSIONS,
    RING,
    RUNS,
    SIGNAL,
    MAIN,
)
