"""`plateau tasks`."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from plateau_core.checkpoint.overview import Overview, all_overviews, overview_of
from plateau_core.root import relative
from plateau_core.tasks.task import find_task, pick_task
from plateau_core.text import clip, counted
from plateau_core.worktree_copies import CHECKPOINTS, copies_of_removed
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    TaskOption,
    project_root,
    say,
    say_json,
    warn,
)

_COLUMNS = ("", "TASK", "STATE", "PHASE", "MODE", "BINDING", "CHECKPOINT", "")


def tasks_command(
    pick: Annotated[
        str | None, typer.Option("--pick", metavar="ID", help="Make this the current task.")
    ] = None,
    root: RootOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the tasks with their phase, mode, binding and freshness; with --task, one in full."""
    folder, now = project_root(root), time.time()
    if pick:
        pick_task(folder, pick)
    overviews = [overview_of(find_task(folder, task), now)] if task else all_overviews(folder, now)
    if as_json:
        say_json([overview.as_json() for overview in overviews])
        return
    if task:
        for label, value in overviews[0].details():
            say(f"{label:<15}{clip(value, 400)}")
    elif overviews:
        _say_table(overviews)
    else:
        say("No tasks yet: a plan, a checkpoint or a docs/working/TASK-*/ folder makes one.")
    for kept in () if task else copies_of_removed(folder, CHECKPOINTS):
        say(f"The checkpoint of a removed worktree is in {relative(folder, kept)}/.")
    for problem in (problem for overview in overviews for problem in overview.problems):
        warn(problem)


def _say_table(overviews: list[Overview]) -> None:
    rows = [_COLUMNS, *map(_cells, overviews)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    if any(overview.contradictions for overview in overviews):
        say("\n`plateau tasks --task ID` shows what contradicts what.")


def _cells(overview: Overview) -> tuple[str, ...]:
    status, count = overview.task_info.status, len(overview.contradictions)
    return (
        "*" if overview.is_current else "",
        overview.task.id,
        status.label,
        overview.phase or "-",
        overview.task_info.mode or "-",
        status.binding.value,
        overview.freshness.state,
        counted(count, "contradiction") if count else "",
    )
