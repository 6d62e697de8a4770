"""Ending what a child started outside its process group, as `timeout` and `setsid` do.

A run's processes are known by descent, by their session, and by a mark in their environment,
which finds a daemon whose parent is gone. Run as a module, it ends a run whose owner was killed.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

import psutil

_ROUNDS = 5  # one that is killed may just have started another
_POLL_SECONDS = 0.02


def end_processes(leader: int, mark: str, grace: float) -> None:
    """Ask them to end, and kill those that have not within `grace` seconds."""
    found = _processes_of(leader, mark)
    for process in found:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + grace
    while any(map(_is_alive, found)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    for _ in range(_ROUNDS if found else 0):
        found = set(filter(_is_alive, found)) | _processes_of(leader, mark)
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_POLL_SECONDS)


def _processes_of(leader: int, mark: str) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == leader or mark in psutil.Process(pid).environ():
                found.add(psutil.Process(pid))
    for process in list(found):
        with suppress(psutil.Error):
            if process.ppid() not in {each.pid for each in found}:
                found.update(process.children(recursive=True))
    return set(filter(_is_alive, found))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    end_processes(int(sys.argv[1]), sys.argv[2], grace=0)
