"""Running a child that never outlives its run: on exit, timeout, cancel, or our own death."""

from __future__ import annotations

import codecs
import math
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from plateau_core.errors import StrPath, from_os_error
from plateau_core.looks import look_again

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False
    cancelled: bool = False


def run_process(
    argv: Sequence[str],
    *,
    cwd: StrPath,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    on_output: Callable[[str], None] | None = None,
    merge_stderr: bool = False,
    keep: int = 1_000_000,
    wind_up: float = 0.0,
    end_daemons: bool = False,
) -> Finished:
    """Run `argv` to its end, keeping the last `keep` characters of each stream.

    `on_output` hears stdout as it comes.
    With `wind_up`, a child that is cut short first gets Ctrl+C and that many seconds to exit.
    What has left its process group is ended if it is cut short. With `end_daemons` it always is,
    but for the shared daemons of build tools, and the time limit holds while we are suspended.
    """
    started = time.monotonic()
    mark = f"PLATEAU_RUN_{os.urandom(6).hex()}"  # a name, so that runs inside runs keep every mark
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode("utf-8", "replace"))
        source.seek(0)
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**(os.environ if env is None else env), mark: "1"},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise from_os_error(error) from error
    timed_out = cancelled = False
    deadline = started + (math.inf if timeout is None else timeout)
    watchdog = _watchdog(child.pid, mark, timeout if end_daemons else None)
    with child, watchdog, _Streams(child, keep, on_output) as streams:
        try:
            while child.poll() is None and not (timed_out or cancelled):
                streams.read(_POLL_SECONDS)
                cancelled = cancel is not None and cancel.is_set()
                timed_out = time.monotonic() > deadline and child.poll() is None
            # While we were suspended, it may have ended in time or been ended by the watchdog.
            was_ended = child.returncode in (-signal.SIGTERM, -signal.SIGKILL)
            timed_out |= was_ended and time.monotonic() > deadline
            if wind_up:
                _interrupt(child, streams, wind_up)
        finally:
            is_whole = not (timed_out or cancelled or child.poll() is None)
            if end_daemons or not is_whole:
                from plateau_core.strays import end_processes  # psutil is slow to load

                end_processes(child.pid, mark, _GRACE_SECONDS, spare_shared=is_whole)
            _end_group(child)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(watchdog.pid, signal.SIGKILL)
            look_again()
        streams.drain()
    stdout, stderr = streams.tails
    seconds = time.monotonic() - started
    return Finished(child.returncode, stdout, stderr, seconds, timed_out, cancelled)


def start_python(function: Callable[[], None]) -> subprocess.Popen[bytes]:
    """One of our own functions in a new interpreter, with pipes for its input and output.

    Isolated and given our own path, it cannot import a file of the project that it starts in.
    """
    load = f"import sys; sys.path[:] = sys.argv[1:]; import {function.__module__} as own"
    return subprocess.Popen(
        [sys.executable, "-Ic", f"{load}; own.{function.__name__}()", *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _watchdog(group: int, mark: str, limit: float | None) -> subprocess.Popen[bytes]:
    """A shell that ends the run when its input closes, as it does if we are killed outright."""
    # Stopped first and killed last, so that the group's children can be traced to it.
    end = '"$0" -m plateau_core.strays "$@"'
    script = f"read _; kill -s STOP -- -$1; {end}; kill -s KILL -- -$1; kill -s KILL 0"
    if limit is not None:
        script = f"(sleep {math.ceil(max(limit, 0)) + 1} && {end} $PPID) & {script}"
    return subprocess.Popen(
        ["/bin/sh", "-c", script, sys.executable, str(group), mark],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _interrupt(child: subprocess.Popen[bytes], streams: _Streams, seconds: float) -> None:
    child.send_signal(signal.SIGINT)
    deadline = time.monotonic() + seconds
    while child.poll() is None and time.monotonic() < deadline:
        streams.read(_POLL_SECONDS)


def _end_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


class _Streams:
    """The bounded tails of a child's stdout and stderr."""

    def __init__(
        self, child: subprocess.Popen[bytes], keep: int, on_output: Callable[[str], None] | None
    ) -> None:
        self.tails = ["", ""]
        self._child, self._keep, self._on_output = child, keep, on_output
        self._selector = selectors.DefaultSelector()
        for index, pipe in enumerate((child.stdout, child.stderr)):
            if pipe is not None:
                decoder = codecs.getincrementaldecoder("utf-8")("replace")
                self._selector.register(pipe, selectors.EVENT_READ, (index, decoder))

    def __enter__(self) -> _Streams:
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()

    def read(self, wait: float) -> bool:
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(wait)
            return False
        ready = self._selector.select(wait)
        for key, _ in ready:
            index, decoder = key.data
            data = os.read(key.fd, 65536)
            if not data:
                self._selector.unregister(key.fileobj)
            if text := decoder.decode(data, final=not data):
                self.tails[index] = (self.tails[index] + text)[-self._keep :]
                if self._on_output and index == 0:
                    self._on_output(text)
        return bool(ready)

    def drain(self) -> None:
        """Take what is left. A daemon that left the group may hold the pipe, so never wait."""
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.read(0) and time.monotonic() < deadline:
            pass
