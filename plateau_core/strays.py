"""Ending what a child started outside its process group, as `timeout` and `setsid` do.

A run's processes are known by descent, by their session, and by a mark in their environment,
which finds a daemon whose parent is gone. Run as a module, it ends a run whose owner was killed,
or is suspended past the run's time limit.
"""

from __future__ import annotations

import os
import re
import sys
import time
from contextlib import suppress

import psutil

_ROUNDS = 5  # one that is killed may just have started another
_POLL_SECONDS = 0.02
# Tools start these by themselves, to be shared with every later command, the person's included.
# Unlike a server that a gate leaves behind, none goes on answering with the project's old code.
_SHARED = re.compile(
    r"\b(?:GradleDaemon|KotlinCompileDaemon|mvndaemon|VBCSCompiler|A-server\.jar)\b|/nodemode:"
    r"|^(?:\S*/)?(?:sccache|watchman|adb|gpg-agent|limactl|gvproxy)(?: |$)"
    r"|fsmonitor--daemon|^ssh: .*\[mux\]"
)


def end_processes(leader: int | None, mark: str, grace: float, spare_shared: bool = False) -> None:
    """Ask them to end, and kill those that have not within `grace` seconds."""
    found = _processes_of(leader, mark, spare_shared)
    for process in found:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + grace
    while any(map(_is_alive, found)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    for _ in range(_ROUNDS if found else 0):
        found = set(filter(_is_alive, found)) | _processes_of(leader, mark, spare_shared)
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_POLL_SECONDS)


def is_suspended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _processes_of(leader: int | None, mark: str, spare_shared: bool) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            # Session 0 is the kernel's threads, often most of the list. A run starts its own.
            session = os.getsid(pid)
            if session and (session == leader or mark in psutil.Process(pid).environ()):
                found.add(psutil.Process(pid))
    for process in list(found):
        with suppress(psutil.Error):
            if process.ppid() not in {each.pid for each in found}:
                found.update(process.children(recursive=True))
    for process in list(found) if spare_shared else ():
        with suppress(psutil.Error):
            if _SHARED.search(" ".join(process.cmdline())):
                found -= {process, *process.children(recursive=True)}
    return set(filter(_is_alive, found))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    group, run_mark, *owner = sys.argv[1:]
    if not owner or is_suspended(int(owner[0])):
        end_processes(int(group), run_mark, grace=0)
