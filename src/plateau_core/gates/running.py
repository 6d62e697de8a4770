"""One run of a task's gates at a time, visible to every other process."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from plateau_core.authority.storage import read_record, write_record
from plateau_core.errors import PlateauError
from plateau_core.files import FileLock, LockBusy, remove

_LOCK = "run.lock"
_FILE = "running.json"
_WAIT_SECONDS = 0.1


@contextmanager
def turn_to_run(folder: str, give_up: Callable[[], bool]) -> Iterator[bool]:
    """Wait for any other run to end. Yields False if `give_up` said so first."""
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(FileLock(os.path.join(folder, _LOCK), _WAIT_SECONDS))
                break
            except LockBusy:
                if give_up():
                    yield False
                    return
        remove(os.path.join(folder, _FILE))
        yield True


@contextmanager
def shown_as_running(folder: str, command: str) -> Iterator[None]:
    path = os.path.join(folder, _FILE)
    write_record(path, {"command": command, "started_at": time.time()})
    try:
        yield
    finally:
        remove(path)


def running_command(folder: str) -> tuple[str, float] | None:
    """The command being run and when it began. A killed run holds no lock, so it does not show."""
    with suppress(PlateauError):
        path = os.path.join(folder, _FILE)
        running = read_record(path, lambda data: (data["command"], data["started_at"]))
        if running and _is_locked(folder):
            return running
    return None


def _is_locked(folder: str) -> bool:
    try:
        # The short wait is for another onlooker, who holds the lock for an instant.
        with FileLock(os.path.join(folder, _LOCK), timeout=0.01):
            return False
    except LockBusy:
        return True
