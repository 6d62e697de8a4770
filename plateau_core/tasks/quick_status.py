"""The current task in a few numbers, for a caller too hurried to measure it. On the hook path."""

from __future__ import annotations

import os
import sys
import time

from plateau_core.authority.storage import record_path, writable_record_path
from plateau_core.content.caches import read_cache
from plateau_core.content.stamps import SETTLE_SECONDS
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import FileLock, LockBusy
from plateau_core.gates.run_lock import is_running
from plateau_core.tasks.quick_status_kept import CACHE, READING, KeptStatus
from plateau_core.tasks.quick_status_kept import QuickStatus as QuickStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_LOCK = "glance.lock"  # held while a process of its own reads the files


def quick_status(root: str, signs: Sequence[str] | None = None) -> QuickStatus:
    """`signs` are files that are touched when an agent acts. They allow an answer with an age."""
    kept = _kept(root)
    if kept and is_running(kept.record):
        return QuickStatus(kept.status.task, "", {})
    if status := _still_true(root, kept, signs):
        return status
    if not _is_being_read(root):
        from plateau_core.content.digests import TooMuchToRead, in_a_hurry

        try:
            with in_a_hurry():
                return _measure(root)
        except TooMuchToRead:
            read_in_background(root)
    return QuickStatus(kept.status.task if kept else "", READING, {})


def save_quick_status(root: StrPath) -> None:
    """For whoever has just changed the task: measure now, so that the status line need not."""
    folder = os.fspath(root)
    try:
        is_watched = os.path.exists(record_path(folder, f"{CACHE}.json"))
        if is_watched and not _still_true(folder, _kept(folder)):
            time.sleep(SETTLE_SECONDS)
            _measure(folder)
    except (PlateauError, OSError):
        return  # the status line will measure for itself


def read_in_background(root: str) -> None:
    """One measurement, in a process that outlives a caller whom the host would cut short."""
    from subprocess import DEVNULL, Popen

    if not _is_being_read(root):
        writable_record_path(root, _LOCK)  # It raises here, where somebody will hear of it.
        command = [sys.executable, "-m", __name__, root]
        Popen(
            command, cwd="/", stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
        )


def _is_being_read(root: str) -> bool:
    try:
        if os.path.exists(record_path(root, _LOCK)):
            FileLock(record_path(root, _LOCK), timeout=0).__enter__().__exit__()
    except LockBusy:
        return True
    return False


def _kept(root: str) -> KeptStatus | None:
    return read_cache(root, CACHE, KeptStatus)


def _still_true(
    root: str, kept: KeptStatus | None, signs: Sequence[str] | None = None
) -> QuickStatus | None:
    try:
        return kept.now(root, signs) if kept else None
    except (PlateauError, OSError, LookupError, TypeError, ValueError, AttributeError):
        return None


def _measure(root: str) -> QuickStatus:
    from plateau_core.tasks.quick_status_refresh import measure_quick_status

    return measure_quick_status(root).status


if __name__ == "__main__":
    with FileLock(record_path(sys.argv[1], _LOCK), timeout=0.1):
        _measure(sys.argv[1])
