"""What a fresh session reads, in PlanGate's order: L0, the phase's L1, and the rest on demand."""

from __future__ import annotations

import os
from dataclasses import dataclass

from plateau_bridge.handoff.model import HandoffLine, Kind, Part, line
from plateau_core.checkpoint.files import DECISION_LOG
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.plangate.phases import first_level_files
from plateau_core.plangate.position import CURRENT_STATE, INDEX
from plateau_core.root import relative

_WHEN = {
    "L0": "first",
    "L1": "then",
    "L2": "only when a question needs grounds",
    "L3": "only if the rest is not enough",
}


@dataclass(frozen=True)
class Level:
    name: str
    files: tuple[str, ...]  # from the root; only those that exist

    @property
    def words(self) -> str:
        return f"{_WHEN[self.name]}: {', '.join(self.files)}"

    def __str__(self) -> str:
        return f"{self.name}, {self.words}"


def load_order(task_info: TaskInfo, kind: Kind = Kind.RESUME) -> list[Level]:
    task = task_info.task
    levels, named = [], set[str]()
    for level, names in zip(_WHEN, _names(task_info, kind), strict=True):
        present = [name for name in names if name not in named and (task.folder / name).exists()]
        named.update(present)
        paths = (relative(task.root, os.path.join(task.folder, name)) for name in present)
        if present:
            levels.append(Level(level, tuple(paths)))
    return levels


def reading_lines(task_info: TaskInfo, kind: Kind) -> list[HandoffLine]:
    levels = load_order(task_info, kind)
    return [line(Part.READ, str(level), f"read:{level.name}", essential=True) for level in levels]


def _names(task_info: TaskInfo, kind: Kind) -> tuple[tuple[str, ...], ...]:
    """A worker's brief stands alone, and a reviewer reads nothing that the implementer wrote."""
    plan, evidence = task_info.task.plan_path.name, ("evidence/", "gates/")
    if kind is Kind.REVIEW:
        return (), (plan, "pbi-input.md", "test-cases.md"), evidence, ()
    if kind is Kind.WORKER:
        return (), (), (plan, "test-cases.md"), ()
    first = (INDEX, CURRENT_STATE)
    if not task_info.task.is_plangate:
        return first, ("BLOCKED.md", plan), (*evidence, DECISION_LOG, "RECON.md"), ("JOURNAL.md",)
    if INDEX not in task_info.position.files:
        first = (CURRENT_STATE, "status.md")
    return first, first_level_files(task_info.phase), (*evidence, DECISION_LOG), ("status.md",)
