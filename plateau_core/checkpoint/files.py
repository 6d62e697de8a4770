"""The files of a checkpoint in either task layout, the marks on their lines, and its stamp."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from plateau_core.plangate.position import OUTDATED
from plateau_core.tasks.task import Task

DECISION_LOG = "decision-log.jsonl"
ASSERTED = "asserted"
PENDING = "PENDING-VERIFY"
SAVES_STATE_NOT_CODE = "A checkpoint saves state, not code: it commits and stashes nothing."
FROM_BLOCKED_FILE = "BLOCKED.md: "
_MARK = re.compile(rf" \((?:{ASSERTED}|{PENDING}|{OUTDATED}|gate passed: [^()]{{0,200}})\)$")
_DIGITS = 12
_STAMP = re.compile(r"commit (\w+), content (\w+), plan (\w+)")


def unmarked(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(_MARK.sub("", item) for item in items)


def evidence_path(task: Task, gate_id: str) -> str:
    folder = f"tasks/{task.id}" if task.is_plangate else task.id
    return f".plateau/{folder}/gates/{gate_id}.gate.json"


@dataclass(frozen=True)
class Stamp:
    """What was measured when a checkpoint was written: one readable line in current-state.md."""

    commit: str
    content: str
    plan: str

    def __str__(self) -> str:
        return f"commit {self.commit}, content {self.content}, plan {self.plan}"


def short(digest: str | None) -> str:
    return digest.removeprefix("sha256:")[:_DIGITS] if digest else "none"


def parse_stamp(text: str) -> Stamp | None:
    match = _STAMP.match(text)
    return Stamp(*match.groups()) if match else None
