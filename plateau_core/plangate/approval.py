"""`approvals/c3.json`: what a person decided about a plan, and whether it is still that plan."""

from __future__ import annotations

import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from plateau_core.clock import iso_time
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import hash_bytes, read_bytes, read_json, write_atomic
from plateau_core.git import git_value
from plateau_core.redact import redact
from plateau_core.root import relative, writable_path, writable_state_path
from plateau_core.text import clip

if TYPE_CHECKING:
    from plateau_core.presence import Presence

Verdict = Literal["APPROVED", "CONDITIONAL", "REJECTED"]
BindingName = Literal["unapproved", "no-hash", "drifted", "bound"]

C3_FILE = Path("approvals", "c3.json")
_VERDICTS = ("APPROVED", "CONDITIONAL", "REJECTED")
_DETAIL_KEYS = {"CONDITIONAL": "conditions", "REJECTED": "rejection_reason"}
_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_SCHEMA_TASK_ID = re.compile(r"TASK-[0-9]{4}")


@dataclass(frozen=True)
class ApprovalFile:
    """One reading of `c3.json`. A machine's record is shown, and never binds."""

    kind: Literal["none", "human", "machine", "unreadable"] = "none"
    status: str = ""
    plan_hash: str = ""
    by: str = ""
    at: str = ""
    detail: str = ""
    in_conversation: bool = False
    problems: tuple[Problem, ...] = ()

    def binding(self, plan: bytes | None) -> BindingName:
        """`plan` is the raw bytes of plan.md, or None if it is gone."""
        if self.kind != "human" or self.status != "APPROVED":
            return "unapproved"
        if not _HASH.fullmatch(self.plan_hash):
            return "no-hash"
        return "bound" if plan is not None and hash_bytes(plan) == self.plan_hash else "drifted"

    def describe(self) -> str:
        if self.kind == "none":
            return "no c3.json"
        if self.kind == "unreadable":
            return "c3.json is not a valid approval"
        if self.kind == "machine":
            return f"a machine's record ({self.status or 'no decision'}), unverified"
        words = f"{self.status} by {self.by or 'nobody named'} at {self.at or 'no stated time'}"
        if self.in_conversation:
            words += ", written by an agent after a chat"
        return f"{words}: {clip(self.detail, 300)}" if self.detail else words


def read_approval(folder: Path) -> ApprovalFile:
    """Never raises: a broken record is an unapproved one, with its problem."""
    path = folder / C3_FILE
    if not os.path.lexists(path):
        return ApprovalFile()
    try:
        record = read_json(path)
    except PlateauError as error:
        return ApprovalFile("unreadable", problems=(error.problem,))
    if not isinstance(record, dict):
        return ApprovalFile("unreadable", problems=(Problem(path, "not a JSON object"),))
    fields = {key: value for key, value in record.items() if isinstance(value, str)}
    if "approval_kind" in record:
        return _machine_record(fields)
    if fields.get("c3_status") not in _VERDICTS:
        problem = Problem(path, "c3_status is not exactly APPROVED, CONDITIONAL or REJECTED")
        return ApprovalFile("unreadable", problems=(problem,))
    return _human_record(path, folder.name, fields)


def _machine_record(fields: dict[str, str]) -> ApprovalFile:
    return ApprovalFile(
        "machine",
        status=fields.get("decision", ""),
        plan_hash=fields.get("plan_hash", ""),
        by=fields.get("issued_by", ""),
        at=fields.get("issued_at", ""),
    )


def _human_record(path: Path, task_id: str, fields: dict[str, str]) -> ApprovalFile:
    status, plan_hash = fields["c3_status"], fields.get("plan_hash", "")
    faults = []
    if not _HASH.fullmatch(plan_hash):
        faults.append("plan_hash is not sha256: and 64 lower-case hex digits; approve again")
    if fields.get("task_id") != task_id:
        faults.append(f"task_id is not {task_id}")
    return ApprovalFile(
        "human",
        status=status,
        plan_hash=plan_hash,
        by=fields.get("approved_by", ""),
        at=fields.get("approved_at", ""),
        detail=fields.get(_DETAIL_KEYS.get(status, ""), ""),
        in_conversation=fields.get("source") == "conversation",
        problems=tuple(Problem(path, fault) for fault in faults),
    )


def write_approval(
    root: Path,
    folder: Path,
    shown: bytes,
    presence: Presence,
    verdict: Verdict = "APPROVED",
    detail: str = "",
) -> ApprovalFile:
    """Record a person's verdict on `shown`, the bytes of plan.md that they were looking at.

    `detail` is the conditions, or the reason for rejecting.
    """
    _check_can_approve(folder, shown, verdict, detail)
    record = _new_record(root, folder.name, hash_bytes(shown), verdict)
    path = writable_path(root, relative(root, folder / C3_FILE))
    if kept := _keep_replaced(root, folder):
        record["_replaces"] = kept
    if verdict in _DETAIL_KEYS:
        record[_DETAIL_KEYS[verdict]] = redact(detail.strip())
    write_atomic(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
    return read_approval(folder)


def _check_can_approve(folder: Path, shown: bytes, verdict: Verdict, detail: str) -> None:
    plan = folder / "plan.md"
    if not _SCHEMA_TASK_ID.fullmatch(folder.name):
        cause = "PlanGate's schema takes only TASK- and four digits as an id"
        raise PlateauError(cause, file=folder, fix="rename the folder")
    if verdict in _DETAIL_KEYS and not detail.strip():
        wanted = "its conditions" if verdict == "CONDITIONAL" else "its reason"
        raise PlateauError(f"a {verdict} verdict needs {wanted}", file=folder / C3_FILE)
    if read_bytes(plan) != shown:
        raise PlateauError("changed since it was shown", file=plan, fix="read it again")


def _new_record(root: Path, task_id: str, plan_hash: str, verdict: Verdict) -> dict[str, object]:
    approver = git_value(root, "config", "user.email") or git_value(root, "config", "user.name")
    return {
        "task_id": task_id,
        "phase": "C-3",
        "c3_status": verdict,
        "approved_by": approver or os.environ.get("USER") or "unknown",
        "approved_at": iso_time(),
        "plan_hash": plan_hash,
        **({"source": "cli"} if _schema_lists_source(root) else {}),
        "_approved_by_source": "git-config",
        "_approver_identity_unverified": True,
        "_note": "Issued with plateau-tui by a person at a terminal.",
    }


def _schema_lists_source(root: Path) -> bool:
    """Older schemas forbid the key."""
    try:
        return "source" in read_json(root / "schemas" / "c3-approval.schema.json")["properties"]
    except (PlateauError, KeyError, TypeError):
        return False


def _keep_replaced(root: Path, folder: Path) -> str:
    """Copy the record that is about to be overwritten, and say what it was and where it went."""
    old = read_bytes(folder / C3_FILE)
    if old is None:
        return ""
    copy = writable_state_path(root, "replaced", f"{folder.name}-c3-{time.time_ns()}.json")
    write_atomic(copy, old)
    earlier = read_approval(folder)
    return f"{earlier.kind} record {clip(earlier.status, 40)}, kept as {relative(root, copy)}"
