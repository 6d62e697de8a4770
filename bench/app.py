"""The real app on a terminal, beside a bare Textual app (B), over a big imported history."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.fixtures import write_transcript
from bench.harness import BIN, Figure, scratch
from bench.large_store import put_large_store, remove_store
from bench.terminal import Terminal
from plateau_core.signal.store import set_goal
from plateau_core.tasks.task import Task
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, row
from tests.support.project import Project

_BARE_APP = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("ready")

    def on_key(self):
        self.presses = getattr(self, "presses", 0) + 1
        self.query_one(Static).update(f"press {self.presses}")

Bare().run()
"""
BARE = (sys.executable, "-c", _BARE_APP)
_APP = (BIN / "plateau-tui",)
_PLAN_AND_SIGNAL = ("T1 do the work", "ship the export")
ALL_FOUR_PANES = (*_PLAN_AND_SIGNAL, "Fix the rates", "a step")
_IDLE_SECONDS = 60  # the app looks at everything once a minute, so less would miss or inflate that


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        project, task = shop(folder, 1000 * scale)
        transcript = write_transcript(project.root, 200 * scale)
        name = "first frame during a first import"
        yield first_frame(name, project.root, _PLAN_AND_SIGNAL, 2, is_fresh=True)
        transcript.unlink()

        put_large_store(project.root, 100_000 * scale)
        yield first_frame("first frame with data in four panes", project.root, ALL_FOUR_PANES, 1.6)
        with Terminal(_APP, project.root) as app:
            app.seconds_until(*ALL_FOUR_PANES, since=app.started)
            app.wait_until_quiet(2)
            yield _key_latency(app, project.root)
            yield _state_change(app, project.root)
            yield _source_edit(app, project, task)
            yield from idle(app)


def shop(folder: Path, files: int) -> tuple[Project, Task]:
    """A project with an approved plan and a goal."""
    project = Project.create(folder / "shop")
    for number in range(files):
        project.write(f"src/part_{number // 20}/file_{number}.py", f"value = {number}\n")
    project.commit()
    task = approved(project, row("T1", "test -f README.md"))
    set_goal(project.root, "ship the export")
    return project, task


def first_frame(
    name: str, root: Path, texts: tuple[str, ...], target: float | None, is_fresh: bool = False
) -> Figure:
    """Until all the texts are on screen. With `is_fresh`, each start finds no store."""

    def seconds(argv: tuple[str | Path, ...], *wanted: str) -> float:
        if is_fresh:
            remove_store(root)
        with Terminal(argv, root) as terminal:
            return terminal.seconds_until(*wanted, since=terminal.started)

    pairs = [(seconds(BARE, "ready"), seconds(_APP, *texts)) for _ in range(8)]
    return against_bare(name, pairs[1:], target)


def _key_latency(app: Terminal, root: Path) -> Figure:
    with Terminal(BARE, root) as bare:
        bare.seconds_until("ready", since=bare.started)
        app.press("3", "▌")
        app.press("l", "▌")  # every call: there are fewer turns than presses
        pairs = [(bare.press("k", "press"), app.press("k", "▌")) for _ in range(41)]
    return against_bare("a key in the receipts", pairs, target=3)


def against_bare(name: str, pairs: list[tuple[float, float]], target: float | None) -> Figure:
    bare, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    return Figure(name, ours / bare, "B", target, f"{ours * 1000:.1f} ms; B = {bare * 1000:.1f} ms")


def _state_change(app: Terminal, root: Path) -> Figure:
    def seconds(number: int) -> float:
        app.wait_until_quiet(0.3)
        set_goal(root, f"goal number {number}")
        return app.seconds_until(f"goal number {number}", since=time.perf_counter())

    median = statistics.median(map(seconds, range(9)))
    return Figure("a change in .plateau/ on screen", median * 1000, "ms", 200)


def _source_edit(app: Terminal, project: Project, task: Task) -> Figure:
    def seconds(number: int) -> float:
        verify(task)
        app.seconds_until(" UNPROVEN ", since=0)  # its gate passed before any work
        app.wait_until_quiet(0.3)
        project.write("README.md", f"edit {number}\n")
        return app.seconds_until(" VERIFY ", since=time.perf_counter())

    return Figure("a source edit shown as stale", statistics.median(map(seconds, range(5))), "s", 2)


def idle(app: Terminal) -> Iterator[Figure]:
    app.wait_until_quiet(2)
    started, used = time.perf_counter(), app.cpu_seconds()
    while time.perf_counter() - started < _IDLE_SECONDS:
        app.wait_until_quiet(1)
    share = (app.cpu_seconds() - used) / (time.perf_counter() - started)
    yield Figure("idle CPU", share * 100, "%", 1)
    yield Figure("memory", app.megabytes(), "MB", 100)
