"""One run of a task's gates at a time, visible to every other process."""

from __future__ import annotations

import os
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from plateau_core.authority.storage import read_record, write_record
from plateau_core.errors import PlateauError
from plateau_core.files import FileLock, LockBusy, remove, text_or_empty
from plateau_core.gates.run_lock import is_running, run_lock, run_lock_path
from plateau_core.redact import redact

PROOF = ""  # stands for the command while a proof is taken
_FILE = "running.json"
_WAIT_SECONDS = 0.1
_OUTPUT_SECONDS = 1.0
_SHOWN_CHARS = 4000
_turns: dict[str, int] = {}  # folder -> the open lock file, while this process has the turn


@contextmanager
def turn_to_run(folder: str, give_up: Callable[[], bool]) -> Iterator[bool]:
    """Wait for any other run to end. Yields False if `give_up` said so first.

    A run that is suspended, as by Ctrl+Z, may never end, so it loses its turn.
    """
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(run_lock(folder, _WAIT_SECONDS))
                break
            except LockBusy:
                if give_up():
                    yield False
                    return
                _displace_if_suspended(folder)
        with suppress(OSError):  # On a full disk the run goes unsigned, and keeps its turn.
            signed = held.enter_context(open(run_lock_path(folder), "wb", buffering=0))
            held.callback(signed.truncate, 0)
            signed.write(b"%d" % os.getpid())
        remove(os.path.join(folder, _FILE))
        _turns[folder] = held.enter_context(open(run_lock_path(folder), "rb")).fileno()
        held.callback(_turns.pop, folder, None)
        yield True


def lost_turn(folder: str) -> bool:
    """Whether another run went ahead while this one was suspended. Its results are then void."""
    return folder in _turns and os.fstat(_turns[folder]).st_nlink == 0


def turn_mark(folder: str) -> dict[str, str]:
    """For a gate's environment, so that the run which displaces this one can end the gate."""
    return {_mark(os.getpid(), folder): "1"}


def _mark(pid: int, folder: str) -> str:
    return f"PLATEAU_TURN_{pid}_{zlib.crc32(os.fsencode(folder))}"


def _displace_if_suspended(folder: str) -> None:
    """The suspended run keeps its lock, but on a file that no longer has a name.

    Its gate is ended, since it may hold a port or a build's lock that the next one needs.
    """
    from plateau_core.strays import end_processes, is_suspended  # psutil is slow to load

    path = run_lock_path(folder)
    with suppress(LockBusy, ValueError), FileLock(f"{path}.lock", timeout=0):
        if is_suspended(owner := int(text_or_empty(path))):
            remove(path)
            end_processes(None, _mark(owner, folder), grace=1)


@contextmanager
def shown_as_running(folder: str, command: str) -> Iterator[_Notice]:
    """Onlookers see the command, and the end of the output that is added to the notice."""
    notice = _Notice(os.path.join(folder, _FILE), command)
    notice.write("")
    notice.start()
    try:
        yield notice
    finally:
        notice.end_output()
        remove(notice.path)


class _Notice(threading.Thread):
    """Each write wakes every onlooker, so new output is written once a second at most."""

    def __init__(self, path: str, command: str) -> None:
        super().__init__(daemon=True)
        self.path, self._ended = path, threading.Event()
        self._fields = {"command": command, "started_at": time.time()}
        self._output = ""

    def add_output(self, text: str) -> None:
        # Far more than is shown, so that a secret is still whole when it is redacted.
        self._output = (self._output + text)[-4 * _SHOWN_CHARS :]

    def end_output(self) -> None:
        self._ended.set()
        self.join()

    def write(self, output: str) -> None:
        write_record(self.path, {**self._fields, "output": redact(output)[-_SHOWN_CHARS:]})

    def run(self) -> None:
        written = ""
        while not self._ended.wait(_OUTPUT_SECONDS):
            if self._output != written:
                written = self._output
                with suppress(PlateauError, OSError):  # Only onlookers lose by it.
                    self.write(written)


def running_command(folder: str) -> tuple[str, float, str] | None:
    """The command, when it began and its latest output. A killed run holds no lock: it is None."""
    with suppress(PlateauError):
        path = os.path.join(folder, _FILE)
        running = read_record(
            path, lambda data: (data["command"], data["started_at"], str(data.get("output", "")))
        )
        if running and is_running(folder):
            return running
    return None
