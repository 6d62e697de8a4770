"""A person's approval of one plan, with everything that was pinned at that moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import StrPath
from plateau_core.files import remove
from plateau_core.plan.model import Row

_FILE = "approval.json"


@dataclass(frozen=True)
class Approval:
    plan_text: str
    plan_hash: str
    # Stored, not parsed again: a later parser must not find a command that nobody was shown.
    rows: tuple[Row, ...]
    approved_at: float
    environment: Mapping[str, str]
    gate_timeout: float | None
    max_blocks: int
    ignore_rules: tuple[str, ...]
    # The hash of a BLOCKED.md that was already there.
    old_report: str | None
    # Kept apart from the gates. An approval stored by 0.1.0 has none.
    steps: tuple[Row, ...] = ()
    # Names the content at the task's first approval. An approval stored by 0.1.0 has none.
    baseline: str = ""
    proof_budget: float = 0.0
    # The ids of the rows whose gates may not run on a copy.
    unproved: tuple[str, ...] = ()

    @property
    def takes_proof(self) -> bool:
        return bool(self.baseline) and len(self.unproved) < len(self.rows)


def read_approval(root: StrPath, task_id: str) -> Approval | None:
    return read_record(record_path(root, "tasks", task_id, _FILE), _from_json)


def save_approval(root: StrPath, task_id: str, approval: Approval) -> None:
    write_record(writable_record_path(root, "tasks", task_id, _FILE), asdict(approval))


def withdraw_approval(root: StrPath, task_id: str) -> None:
    remove(record_path(root, "tasks", task_id, _FILE))


def _from_json(data: dict[str, Any]) -> Approval:
    data["rows"] = tuple(Row(**row) for row in data["rows"])
    data["steps"] = tuple(Row(**row) for row in data.get("steps", ()))
    data["ignore_rules"] = tuple(data["ignore_rules"])
    data["unproved"] = tuple(data.get("unproved", ()))
    return Approval(**data)
