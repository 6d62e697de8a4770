"""The status line, which Claude Code redraws after each message and every few seconds."""

from __future__ import annotations

import itertools
import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.harness import BIN, Figure, against_python, scratch, seconds_of
from plateau_core.presence import Presence
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.task import control_task, write_plan
from plateau_core.tasks.verify import verify

_PLAN = "- [ ] T1 | ship it | src/app.py | GATE: test -d src | EXPECT: exit0\n"
_FILES, _FILES_A_FOLDER = 5_000, 20
_TARGET = 5


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        root, files = folder / "shop", _FILES * scale
        subprocess.run(["git", "init", "-q", root], check=True)
        for number in range(files):
            path = root / f"src/part{number // _FILES_A_FOLDER}/module{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"VALUE = {number}\n")
        draw = partial(_draw, root)
        yield against_python("status line, no plan", draw, _TARGET)

        task = control_task(root)
        write_plan(task, _PLAN)
        approve(request_approval(task), Presence("bench"))
        serial = itertools.count()

        def edit() -> None:
            (root / "src/part9/module199.py").write_text(f"VALUE = -{next(serial)}\n")

        def add() -> None:
            (root / f"src/new{next(serial)}.py").touch()

        def stage() -> None:
            subprocess.run(["git", "add", "src"], cwd=root, check=True)

        def first_draw(change: Callable[[], None] | None) -> float:
            edit()
            verify(task)
            if change:
                change()
            return draw()

        verify(task)
        yield against_python(f"status line, DONE over {files:,} files", draw, _TARGET)
        changes = {"a run of the gates": None, "an edit": edit, "a new file": add}
        for name, change in changes.items():
            run = partial(first_draw, change)
            yield against_python(f"status line, first after {name}", run, _TARGET, pairs=9)
        run = partial(first_draw, stage)
        yield against_python("status line, first after `git add`", run, _TARGET, pairs=5)


def _draw(root: Path) -> float:
    context = {"context_window_size": 200_000, "current_usage": {"input_tokens": 42_000}}
    payload = {"session_id": "s1", "cwd": str(root), "context_window": context}
    return seconds_of([BIN / "plateau-hook", "--statusline"], json.dumps(payload), root)
