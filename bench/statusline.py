"""The status line, which Claude Code redraws after each message and every few seconds."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import BIN, Figure, against_python, scratch, seconds_of
from plateau_core.presence import Presence
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.task import control_task, write_plan
from plateau_core.tasks.verify import verify

_PLAN = "- [ ] T1 | ship it | src/app.py | GATE: test -d src | EXPECT: exit0\n"
_FILES, _FILES_A_FOLDER = 3_700, 20  # about the most that it checks by their stamps
_TARGET = 5
_SETTLE_SECONDS = 0.05  # a file that changed in the clock's last tick has no stamp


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
        verify(task)
        yield against_python(f"status line, DONE over {files:,} files", draw, _TARGET)
        yield against_python("status line, after each edit", partial(_edit, root), _TARGET)

        def after_a_result() -> float:
            verify(task)
            time.sleep(_SETTLE_SECONDS)
            return draw()

        yield against_python("status line, measuring a new result", after_a_result, None, pairs=5)


def _edit(root: Path) -> float:
    (root / "src/app.py").write_text(f"EDITED = {time.time()}\n")
    return _draw(root)


def _draw(root: Path) -> float:
    context = {"context_window_size": 200_000, "current_usage": {"input_tokens": 42_000}}
    payload = {"session_id": "s1", "cwd": str(root), "context_window": context}
    return seconds_of([BIN / "plateau-hook", "--statusline"], json.dumps(payload), root)
