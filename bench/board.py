"""The board on a terminal, beside a bare Textual app (B), over many projects' transcripts."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from bench.app import BARE, against_bare, idle
from bench.fixtures import session_name, write_transcript
from bench.harness import BIN, Figure, scratch
from bench.terminal import Terminal
from plateau_core.clock import DAY
from plateau_core.root import authority_home
from tests.support.project import Project

_BOARD = (BIN / "plateau-tui", "--all")
_PROJECTS, _SESSIONS_EACH, _MEGABYTES = 400, 5, 0.15
_SPAN_SECONDS = 14 * DAY  # the board lists only recent sessions
_FIRST_TITLE = "Fix the rates"


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        projects = _PROJECTS * scale
        _fill(folder, projects)
        whole = f"{projects:,} projects"  # the last holds the oldest sessions
        yield _drawn("first rows of a first board", folder, _FIRST_TITLE, None, forget=True)
        yield _drawn("every session of a first board", folder, whole, None, forget=True)
        with Terminal(_BOARD, folder) as app:
            app.seconds_until(whole, since=app.started)
            app.wait_until_quiet(5)
            yield from idle(app)
        yield _drawn("every session, on a later start", folder, whole, 3)


def _fill(folder: Path, projects: int) -> None:
    """Each transcript is a copy of one, with its own folder, session and age."""
    model = Project.create(folder / "model").root
    name = session_name(0xFFFF)
    first = write_transcript(model, _MEGABYTES, name)
    text = first.read_text()
    sessions = projects * _SESSIONS_EACH
    for number in range(sessions):
        root, session = folder / f"project-{number // _SESSIONS_EACH}", session_name(number)
        if not root.exists():
            shutil.copytree(model, root, ignore=shutil.ignore_patterns("hooks"))
        path = write_transcript(root, 0, session)
        path.write_text(text.replace(str(model), str(root)).replace(name, session))
        os.utime(path, (time.time() - _SPAN_SECONDS * number / sessions,) * 2)
    first.unlink()


def _drawn(
    name: str, folder: Path, text: str, target: float | None, forget: bool = False
) -> Figure:
    def seconds(argv: tuple[str | Path, ...], wanted: str) -> float:
        if forget:
            Path(authority_home(), "board.json").unlink(missing_ok=True)
        with Terminal(argv, folder) as terminal:
            return terminal.seconds_until(wanted, since=terminal.started)

    pairs = [(seconds(BARE, "ready"), seconds(_BOARD, text)) for _ in range(6)]
    return against_bare(name, pairs[1:], target)
