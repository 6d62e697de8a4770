"""The current task in a few numbers, for a caller too hurried to measure it. On the hook path.

The last measurement is kept with a stamp of everything that it rests on. It also says how things
stand once a file is edited, since that stales every result whichever file it is.
"""

from __future__ import annotations

import os
import time

from plateau_core.authority.arming import ALLOW_STALLED, read_arming
from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.content.digests import SETTLE_SECONDS, touched
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import names_in, read_bytes
from plateau_core.gates.run_lock import is_running
from plateau_core.plan.binding import plan_hash
from plateau_core.tasks.quick_status_content import EDITED, SAME, StampedContent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE = "glance.json"


class QuickStatus:
    def __init__(self, task: str, state: str, gates: dict[str, int]) -> None:
        self.task = task
        self.state = state  # empty while gates run
        self.gates = dict(gates)  # how many are in each state


class StatusCounts:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.glance = QuickStatus(**fields["glance"])
        self.record: str = fields["record"]  # the task's folder in the authority record
        self._fields = fields

    def now(self, root: str) -> QuickStatus | None:
        """None if only a new measurement can tell."""
        kept = self._fields
        if kept["expires_at"] and not kept["measured_at"] <= time.time() < kept["expires_at"]:
            return None
        if any(True for _ in touched(root, kept["stamps"], kept["stamps"].values())):
            return None
        if task_marks(root, **kept["places"]) != kept["marks"]:
            return None
        if kept["content"] is None:
            return self.glance
        verdict = StampedContent(kept["content"]).compare(root)
        return {SAME: self.glance, EDITED: QuickStatus(**kept["once_edited"])}.get(verdict)


def quick_status(root: str) -> QuickStatus:
    kept = _kept(root)
    if kept and is_running(kept.record):
        return QuickStatus(kept.glance.task, "", {})
    return _still_true(root, kept) or _measure_and_keep(root)


def save_quick_status(root: StrPath) -> None:
    """For whoever has just changed the task: measure now, so that the status line need not."""
    folder = os.fspath(root)
    try:
        is_watched = os.path.exists(record_path(folder, _FILE))
        if is_watched and not _still_true(folder, _kept(folder)):
            time.sleep(SETTLE_SECONDS)
            _measure_and_keep(folder)
    except (PlateauError, OSError):
        return  # the status line will measure for itself


def task_marks(root: str, plan: str, exact_bytes: bool, folders: list[str]) -> list[str]:
    """What can change the state, of the things that are often rewritten without changing it."""
    arming = read_arming(root)
    stall = f"{arming.task} {arming.content}" if arming and arming.verdict == ALLOW_STALLED else ""
    try:
        text = plan_hash(read_bytes(plan) or b"", exact_bytes)
    except PlateauError as error:
        text = error.problem.message
    return [stall, text, *map(_pages_in, folders)]


def _pages_in(folder: str) -> str:
    return "/".join(name for name in names_in(folder) if name.endswith(".md"))


def _kept(root: str) -> StatusCounts | None:
    try:
        return read_record(record_path(root, _FILE), StatusCounts)
    except PlateauError:
        return None


def _still_true(root: str, kept: StatusCounts | None) -> QuickStatus | None:
    try:
        return kept.now(root) if kept else None
    except (PlateauError, OSError, LookupError, TypeError, ValueError, AttributeError):
        return None


def _measure_and_keep(root: str) -> QuickStatus:
    from contextlib import suppress

    from plateau_core.tasks.quick_status_refresh import measure_quick_status

    fields = measure_quick_status(root)
    with suppress(PlateauError):  # it will be measured again next time
        write_record(writable_record_path(root, _FILE), fields)
    return StatusCounts(fields).glance
