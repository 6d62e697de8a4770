"""A task is a folder with a plan. This is where its two layouts meet."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes, remove, write_atomic
from plateau_core.plan.binding import plan_hash
from plateau_core.plan.model import MAX_PLAN_BYTES, Plan
from plateau_core.plangate.folders import WORKING, is_task_id, looks_finished, task_folders
from plateau_core.root import relative, state_path, writable_path

CONTROL = "control"
CLOSED_MARK = "closed.json"
PICKED = "picked.json"


class Layout(str, Enum):
    PLATEAU = "plateau"
    PLANGATE = "plangate"


@dataclass(frozen=True)
class Task:
    root: Path
    id: str
    folder: Path
    layout: Layout

    @property
    def plan_path(self) -> Path:
        return self.folder / ("plan.md" if self.is_plangate else "PLAN.md")

    @property
    def is_plangate(self) -> bool:
        return self.layout is Layout.PLANGATE

    def titled(self, words: str) -> str:
        """`words`, then the id if it tells this task from others: `control` is no one's name."""
        return f"{words} {self.id}" if self.is_plangate else words

    def read_plan(self) -> bytes | None:
        return read_bytes(self.plan_path, MAX_PLAN_BYTES)

    def parse(self, text: str) -> Plan:
        from plateau_core.plan.parser import parse_plan

        return parse_plan(text, relative(self.root, self.plan_path), allow_todos=self.is_plangate)

    def plan_hash(self, data: bytes) -> str:
        return plan_hash(data, exact_bytes=self.is_plangate)

    def writable(self, *parts: str) -> Path:
        """A path in the task's folder, made ready to write."""
        return Path(writable_path(self.root, relative(self.root, self.folder), *parts))

    def record_path(self, *parts: str) -> str:
        """A path in the task's part of the authority record."""
        return record_path(self.root, "tasks", self.id, *parts)

    def writable_record_path(self, *parts: str) -> str:
        return writable_record_path(self.root, "tasks", self.id, *parts)


def control_task(root: Path) -> Task:
    return Task(root, CONTROL, Path(state_path(root, CONTROL)), Layout.PLATEAU)


def plangate_task(root: Path, task_id: str) -> Task:
    return Task(root, task_id, root / WORKING / task_id, Layout.PLANGATE)


def find_task(root: Path, task_id: str) -> Task:
    """The task with this id. One that was approved here outlives its folder."""
    if task_id.lower() == CONTROL:
        return control_task(root)
    for name in (task_id, task_id.upper(), f"TASK-{task_id:0>4}"):
        if is_task_id(name) and _exists(task := plangate_task(root, name)):
            return task
    raise PlateauError(f"there is no task {task_id}", fix="`plateau tasks` lists them")


def list_tasks(root: Path) -> list[Task]:
    """`control` if it is in use, then PlanGate's tasks from the oldest."""
    control = [task] if _exists(task := control_task(root)) else []
    return control + [plangate_task(root, folder.name) for folder in task_folders(root)]


def current_task(root: Path, task_id: str | None = None) -> Task:
    """The one named, else the one last picked, else `control`, else the newest unfinished."""
    if task_id:
        return find_task(root, task_id)
    if picked := _picked_task(root):
        return picked
    if _exists(control := control_task(root)):
        return control
    return next((task for task in reversed(list_tasks(root)) if not _finished(task)), control)


def pick_task(root: Path, task_id: str) -> Task:
    task = find_task(root, task_id)
    write_record(writable_record_path(root, PICKED), {"task": task.id})
    return task


def unpick_task(task: Task) -> None:
    if _picked_task(task.root) == task:
        remove(record_path(task.root, PICKED))


def write_plan(task: Task, text: str) -> None:
    """Give a task its first plan. An existing plan is never overwritten."""
    if (task.read_plan() or b"").strip():
        raise PlateauError("there is a plan already", file=task.plan_path, fix="edit that one")
    write_atomic(task.writable(task.plan_path.name), text)


def _picked_task(root: Path) -> Task | None:
    try:
        return read_record(record_path(root, PICKED), lambda data: find_task(root, data["task"]))
    except PlateauError:
        return None  # The picked task is gone, so the usual order applies.


def _exists(task: Task) -> bool:
    if os.path.exists(task.record_path("approval.json")):
        return True
    if task.is_plangate:
        return os.path.isdir(task.folder)
    names = ("PLAN.md", "RECON.md", "BLOCKED.md", "INDEX.md", "current-state.md")
    return any(os.path.lexists(task.folder / name) for name in names)


def _finished(task: Task) -> bool:
    if os.path.exists(task.record_path("approval.json")):
        return False
    return looks_finished(task.folder) or os.path.exists(task.record_path(CLOSED_MARK))
