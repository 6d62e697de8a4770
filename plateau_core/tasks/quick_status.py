"""The current task in a few numbers, for a caller too hurried to measure it. On the hook path."""

from __future__ import annotations

import os
import time

from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.content.stamps import SETTLE_SECONDS
from plateau_core.errors import PlateauError, StrPath
from plateau_core.gates.run_lock import is_running
from plateau_core.tasks.quick_status_kept import KeptStatus
from plateau_core.tasks.quick_status_kept import QuickStatus as QuickStatus

_FILE = "glance.json"


def quick_status(root: str) -> QuickStatus:
    kept = _kept(root)
    if kept and is_running(kept.record):
        return QuickStatus(kept.status.task, "", {})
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


def _kept(root: str) -> KeptStatus | None:
    try:
        return read_record(record_path(root, _FILE), KeptStatus)
    except PlateauError:
        return None


def _still_true(root: str, kept: KeptStatus | None) -> QuickStatus | None:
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
    return KeptStatus(fields).status
