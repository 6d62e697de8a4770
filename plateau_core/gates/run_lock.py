"""The lock that a run of a task's gates holds from start to end. On the hook path."""

from __future__ import annotations

import os

from plateau_core.files import FileLock, LockBusy

_FILE = "run.lock"


def run_lock_path(folder: str) -> str:
    return os.path.join(folder, _FILE)


def run_lock(folder: str, timeout: float) -> FileLock:
    return FileLock(run_lock_path(folder), timeout)


def is_running(folder: str) -> bool:
    """A killed run holds no lock."""
    if not os.path.exists(run_lock_path(folder)):
        return False
    try:
        # The short wait is for another onlooker, who holds the lock for an instant.
        with run_lock(folder, timeout=0.01):
            return False
    except LockBusy:
        return True
