"""Each listed checkout's task and standing checks, measured again only when they have changed."""

from __future__ import annotations

import math
import os
import time
from pathlib import Path

from plateau_bridge.board.listing import Checkout, ChecksSummary, TaskSummary
from plateau_core.authority.storage import record_path
from plateau_core.checks.calls import approval_path, checks_path, has_checks
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp
from plateau_core.redact import redact

_TRUSTED_SECONDS = 10
_UNSEEN_EDIT_SECONDS = 60  # No hook tells of a person's edit, which makes a check stale.


class TaskWatch:
    def __init__(self) -> None:
        self._tasks: dict[str, TaskSummary | None] = {}
        self._signs: dict[str, object] = {}
        self._looked_at: dict[str, float] = {}

    def of(self, root: str) -> TaskSummary | None:
        return self._tasks.get(root)

    def look_at(self, checkout: Checkout) -> bool:
        """Whether its task has changed."""
        root, before = checkout.root, self.of(checkout.root)
        if time.monotonic() - self._looked_at.get(root, -math.inf) < _TRUSTED_SECONDS:
            return False
        self._looked_at[root] = time.monotonic()
        try:
            has_one = not checkout.is_gone and os.path.isdir(record_path(root, "tasks"))
            self._tasks[root] = self._measured(root) if has_one else None
        except (PlateauError, OSError):
            self._tasks[root] = self._signs[root] = None  # its own cockpit says what is wrong
        return self.of(root) != before

    def _measured(self, root: str) -> TaskSummary | None:
        # Most projects have no task, and these would delay the first frame.
        from plateau_core.tasks.model import GateState
        from plateau_core.tasks.quick_status import quick_status
        from plateau_core.tasks.status import task_status
        from plateau_core.tasks.task import current_task

        if (signs := vars(quick_status(root))) == self._signs.get(root):
            return self.of(root)
        self._signs[root], status = signs, task_status(current_task(Path(root)))
        if status.approval is None:
            return None
        passing = sum(gate.state is GateState.PASS for gate in status.gates)
        facts = (status.label, str(status.proof), redact(status.reason))
        return TaskSummary(status.task.id, *facts, passing, len(status.gates))


class ChecksWatch:
    def __init__(self) -> None:
        # By root, then by session. The empty id is any session with no verdict.
        self._summaries: dict[str, dict[str, ChecksSummary]] = {}
        self._signs: dict[str, object] = {}
        self._looked_at: dict[str, float] = {}

    def of(self, root: str, session: str) -> ChecksSummary | None:
        summaries = self._summaries.get(root, {})
        return summaries.get(session) or summaries.get("")

    def look_at(self, checkout: Checkout) -> bool:
        """Whether they have changed."""
        root, now, before = checkout.root, time.monotonic(), self._summaries.get(checkout.root, {})
        if now - self._looked_at.get(root, -math.inf) < _TRUSTED_SECONDS:
            return False
        self._looked_at[root] = now
        try:
            has_some = not checkout.is_gone and has_checks(root)
            self._summaries[root] = self._measured(root, now) if has_some else {}
        except (PlateauError, OSError):
            self._summaries[root], self._signs[root] = {}, None
        return self._summaries[root] != before

    def _measured(self, root: str, now: float) -> dict[str, ChecksSummary]:
        from plateau_core.checks.status import checks_status, verdict_word

        files = (approval_path(root), *(checks_path(root, name) for name in ("", "turns", "calls")))
        signs = (*map(file_stamp, files), now // _UNSEEN_EDIT_SECONDS)
        if signs == self._signs.get(root):
            return self._summaries[root]
        self._signs[root], status = signs, checks_status(Path(root))
        outcomes = tuple((check.row.command, check.state.value) for check in status.checks)
        return {"": ChecksSummary(outcomes)} | {
            turn.session: ChecksSummary(
                outcomes, verdict_word(turn.verdict), turn.reason, turn.question
            )
            for turn in status.turns
        }
