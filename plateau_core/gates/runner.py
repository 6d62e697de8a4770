"""The one way that a gate is run."""

from __future__ import annotations

import re
import shutil
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence

from plateau_core.errors import PlateauError, StrPath
from plateau_core.gates.pipes import tolerate_early_readers
from plateau_core.gates.result import GateRun
from plateau_core.plan.model import EXIT_ZERO, Row
from plateau_core.processes import Finished, run_process
from plateau_core.redact import redact
from plateau_core.text import without_colour

KEPT_OUTPUT = 16_000
_TIMEOUT_CODE = 124
_SIGNAL_BASE = 128
_COLOUR_ROOM = 512


def run_gates(
    rows: Sequence[Row],
    cwd: StrPath,
    env: Mapping[str, str],
    timeout: float | None,
    *,
    cancel: threading.Event | None = None,
    on_output: Callable[[str], None] | None = None,
) -> list[GateRun]:
    """Run the command that `rows` share, once, and judge each. Empty if it was cancelled."""
    _hear_exit_codes()
    searches = {row.expect: _Search(row.expect) for row in rows if row.expect != EXIT_ZERO}

    def read(text: str) -> None:
        for search in searches.values():
            search.feed(text)
        if on_output:
            on_output(text)

    bash = shutil.which("bash", path=env.get("PATH")) or "/bin/bash"
    script = tolerate_early_readers(rows[0].command)
    if "setsid" in script:
        # Run in bash's place, it would lead the process group, and so fork and exit 0 at once.
        script = f"trap : EXIT; {script}"
    finished = run_process(
        [bash, "-o", "pipefail", "-c", "--", script],
        cwd=cwd,
        env=env,
        timeout=timeout,
        cancel=cancel,
        on_output=read,
        merge_stderr=True,
        end_daemons=True,
        # More than we keep, so that a secret is whole when it is redacted.
        keep=4 * KEPT_OUTPUT,
    )
    if finished.cancelled:
        return []
    code = _exit_code(finished)
    output = redact(without_colour(finished.stdout))[-KEPT_OUTPUT:]
    return [
        GateRun(
            id=row.id,
            command=row.command,
            expect=row.expect,
            passed=code == 0 and (row.expect == EXIT_ZERO or searches[row.expect].found()),
            exit_code=code,
            timed_out=finished.timed_out,
            output=output,
            seconds=finished.seconds,
            finished_at=time.time(),
        )
        for row in rows
    ]


def _hear_exit_codes() -> None:
    """A launcher may hand SIGCHLD down ignored. Python then gives every child the exit code 0."""
    if signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN:
        if threading.current_thread() is not threading.main_thread():
            raise PlateauError(
                "a gate's exit code cannot be read, since SIGCHLD is ignored",
                fix="restore its default on the main thread first",
            )
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def _exit_code(finished: Finished) -> int:
    if finished.timed_out:
        return _TIMEOUT_CODE
    return finished.exit_code if finished.exit_code >= 0 else _SIGNAL_BASE - finished.exit_code


class _Search:
    """Looks for text in a stream of any length. `0 failed` is not found in `10 failed`."""

    def __init__(self, wanted: str) -> None:
        before = r"\D" if wanted[:1].isdigit() else "."
        after = r"\D" if wanted[-1:].isdigit() else "."
        self._pattern = re.compile(before + re.escape(wanted) + after, re.DOTALL)
        self._overlap = len(wanted) + _COLOUR_ROOM
        self._window = "\n"
        self._found = False

    def feed(self, text: str) -> None:
        if not self._found:
            self._window = without_colour(self._window[-self._overlap :] + text)
            self._found = bool(self._pattern.search(self._window))

    def found(self) -> bool:
        self.feed("\n")
        return self._found
