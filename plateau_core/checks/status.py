"""How a checkout's standing checks stand now. It runs nothing."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from plateau_core.authority import arming as verdicts
from plateau_core.authority.storage import DamagedRecord
from plateau_core.checks.calls import checks_path
from plateau_core.tasks.model import GateState, GateStatus

if TYPE_CHECKING:
    from plateau_core.checks.turns import CheckedTurn
    from plateau_core.gates.history import GateHistory

_WORDS = {
    verdicts.BLOCK: "held",
    verdicts.ALLOW_DONE: "let go",
    verdicts.ALLOW_ONCE: "not verified",
}


@dataclass(frozen=True)
class ChecksStatus:
    checks: tuple[GateStatus, ...] = ()
    turns: tuple[CheckedTurn, ...] = ()

    def count(self, state: GateState) -> int:
        return sum(check.state is state for check in self.checks)

    @property
    def all_pass(self) -> bool:
        return self.count(GateState.PASS) == len(self.checks)


def history_of(root: Path) -> GateHistory:
    from plateau_core.gates.history import GateHistory, read_history

    with suppress(DamagedRecord):  # The next run writes it afresh.
        return read_history(checks_path(root))
    return GateHistory(checks_path(root))


def checks_status(root: Path) -> ChecksStatus:
    # The app's first frame needs this module, and not these.
    from plateau_core.checks.approval import standing_checks
    from plateau_core.checks.turns import judged_turns
    from plateau_core.content.scanner import measure
    from plateau_core.gates.running import running_command

    approved = standing_checks(root)
    if not approved:
        return ChecksStatus()
    running, history, content = running_command(checks_path(root)), history_of(root), measure(root)
    found = []
    for check in approved:
        status = GateStatus(check.row, GateState.UNRUN, approved=True)
        if (result := history.result_for(check.row)) and result.finished_at > check.approved_at:
            stale = history.stale_files(result, content)
            ran = GateState.PASS if result.passed else GateState.FAIL
            state = GateState.STALE if stale else ran
            status = replace(status, state=state, result=result, stale_files=stale)
        if running and running[0] == check.command:
            status = replace(
                status, state=GateState.RUNNING, running_since=running[1], running_output=running[2]
            )
        found.append(status)
    return ChecksStatus(tuple(found), tuple(judged_turns(root)))


def verdict_word(verdict: str) -> str:
    """As people read it."""
    return _WORDS.get(verdict) or verdict.removeprefix("ALLOW_")
