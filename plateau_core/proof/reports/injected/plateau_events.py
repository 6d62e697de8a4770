"""One run's file of events, for the runners written in Python."""

from __future__ import annotations

import json
import os
import time

_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_TAKEN = "PLATEAU_PROBE_TAKEN"
_open_runs: list[EventLog] = []
# Bound early, since a test may patch `json` or `os` while its result is reported.
_encode, _write = json.JSONEncoder().encode, os.write


def is_nested() -> bool:
    return bool(_open_runs) or os.environ.get(_TAKEN) == _FOLDER


def request(runner: str) -> tuple[set[tuple[str, str]], bool]:
    """The files and names of the tests to run, if not all, and whether to stop at a failure."""
    with open(os.path.join(_FOLDER, "request.json")) as file:
        asked = json.load(file)
    only = {(test["file"], test["name"]) for test in asked["only"] if test["runner"] == runner}
    return only, asked["fail_fast"]


class EventLog:
    def __init__(self, runner: str) -> None:
        path = os.path.join(_FOLDER, "events", f"{time.time():.3f}-{os.getpid()}")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.environ[_TAKEN] = _FOLDER
        # A test that looks for a program must find the real one.
        os.environ["PATH"] = os.environ.get("PATH", "").replace(f"{_FOLDER}/bin:", "")
        _open_runs.append(self)
        self.write("start", runner=runner)

    def write(self, event: str, **fields: object) -> None:
        try:  # noqa: SIM105
            _write(self._file, (_encode({"event": event, **fields}) + "\n").encode())
        except OSError:
            pass  # A full disk must not fail the tests.

    def close(self, finished: bool) -> None:
        if finished:
            self.write("end")
        os.environ.pop(_TAKEN, None)
        _open_runs.remove(self)
