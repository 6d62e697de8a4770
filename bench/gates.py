"""A task's status on a large repository, beside `git status` on the same one."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.harness import BIN, Figure, against_python, scratch, seconds_of
from plateau_core.presence import Presence
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, control_task
from plateau_core.tasks.verify import verify

FILES = 10_000
_PLAN = "- [ ] T1 | keep it green | - | GATE: test -s src/0/0.py | EXPECT: exit0\n"
_STALE_WITHIN = 2.0


def measure(scale: int) -> Iterator[Figure]:
    count = FILES * scale
    with scratch() as folder:
        task = _repository(folder / "large", count)
        approving = _timed(lambda: approve(request_approval(task, _PLAN), Presence("bench")))
        yield Figure(f"first approval, {count:,} files", approving, "s")
        verify(task)

        git = _median(lambda: seconds_of(["git", "status", "--porcelain"], cwd=task.root))
        idle = _median(lambda: _status_seconds(task, State.DONE))
        detail = f"{idle * 1000:.0f} ms; git status = {git * 1000:.0f} ms"
        yield Figure(f"status again, {count:,} files", idle / git, "x git status", detail=detail)

        command = [BIN / "plateau", "status", "--root", task.root]
        yield against_python(
            f"plateau status, {count:,} files", lambda: seconds_of(command), None, pairs=3
        )

        def after_an_edit() -> float:
            (task.root / "src/0" / f"new{time.time_ns()}.py").write_text("x = 1\n")
            return _status_seconds(task, State.VERIFY)

        name = f"status after a new file, {count:,} files"
        yield Figure(name, _median(after_an_edit), "s", _STALE_WITHIN)


def _repository(root: Path, count: int) -> Task:
    """One file in ten is a test, and so protected."""
    for number in range(count):
        top = "tests" if number % 10 == 9 else "src"
        path = root / top / str(number // 100) / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        # Few distinct texts, so that building the repository does not dominate the run.
        path.write_text(f"value = {number % 500}\n" * 50)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=root, check=True)
    return control_task(root)


def _status_seconds(task: Task, expected: State) -> float:
    started = time.perf_counter()
    state = task_status(task).state
    if state is not expected:
        raise AssertionError(f"the task is {state}, not {expected}")
    return time.perf_counter() - started


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def _median(run: Callable[[], float]) -> float:
    return statistics.median(run() for _ in range(5))
