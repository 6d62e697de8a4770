"""The approved task of each checkout on the board, measured again only when it has changed."""

from __future__ import annotations

import math
import os
import time
from pathlib import Path

from plateau_bridge.board.listing import Checkout, TaskGlance
from plateau_core.authority.storage import record_path
from plateau_core.errors import PlateauError
from plateau_core.redact import redact

_TRUSTED_SECONDS = 10


class TaskWatch:
    def __init__(self) -> None:
        self._tasks: dict[str, TaskGlance | None] = {}
        self._signs: dict[str, object] = {}
        self._looked_at: dict[str, float] = {}

    def of(self, root: str) -> TaskGlance | None:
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

    def _measured(self, root: str) -> TaskGlance | None:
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
        return TaskGlance(status.task.id, *facts, passing, len(status.gates))
