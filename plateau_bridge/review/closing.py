"""Closing a task with its evidence and its diff, and reading closed tasks back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.review.evidence import TaskEvidence, evidence_of
from plateau_bridge.review.spans import ChangeReader, ChangeSet, Span
from plateau_bridge.store.connection import memory_store, reading
from plateau_bridge.store.sessions import newest_session
from plateau_core.changes.marks import READ, read_marks
from plateau_core.changes.patch import FileDiff, parse_patch, totals
from plateau_core.changes.recording import save_patch
from plateau_core.checkpoint.task_info import look_at
from plateau_core.clock import parse_time
from plateau_core.errors import PlateauError
from plateau_core.files import (
    names_in,
    object_or_empty,
    read_bytes,
    text_or_empty,
    write_atomic,
    write_json,
)
from plateau_core.loose import as_list, as_mapping, as_number, as_text
from plateau_core.presence import Presence
from plateau_core.proof.model import Finding
from plateau_core.root import state_path
from plateau_core.tasks.actions import close
from plateau_core.tasks.model import TaskStatus
from plateau_core.tasks.task import Task

EVIDENCE, PATCH, _SUMMARY = "EVIDENCE.md", "CHANGES.diff", "CLOSED.json"
_MAX_PATCH_BYTES = 64 * 1024 * 1024
_ARCHIVE_NAME = re.compile(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-(.+)")
# What closing leaves, with or without evidence. An archived blocker's report has none of these.
_OF_A_TASK = (_SUMMARY, "APPROVED-PLAN.md", "GOAL.md", "PLAN.md", "INDEX.md")


@dataclass(frozen=True)
class ClosedTask:
    folder: Path
    task_id: str
    closed_at: float
    goal: str
    verdict: str  # empty, like `size`, if it was closed with no evidence
    size: str


@contextmanager
def _store(root: Path) -> Iterator[Connection]:
    """The gates and the diff are worth having even where the receipts cannot be read."""
    with ExitStack() as stack:
        try:
            db = stack.enter_context(reading(root))
        except PlateauError:
            db = stack.enter_context(closing(memory_store()))
        yield db


def task_evidence(
    task: Task, session: str | None, span: Span | None = None
) -> tuple[TaskEvidence, ChangeSet]:
    info = look_at(task)
    with _store(task.root) as db:
        try:
            changes = ChangeReader(db, info.status, session).read(span or Span())
        except PlateauError:
            if span:
                raise
            changes = ChangeSet("", session=session or "")
        return evidence_of(db, info, changes), changes


def unread_changes(status: TaskStatus, session: str | None) -> list[FileDiff]:
    """Empty too where there is nothing to compare with."""
    marks = read_marks(status.task.root)
    with suppress(PlateauError), _store(status.task.root) as db:
        files = ChangeReader(db, status, session).read(Span()).files
        return [file for file in files if marks.state_of(file) != READ]
    return []


def close_with_evidence(task: Task, session: str | None, presence: Presence) -> Path:
    """As `close`, whose archive then also holds what the baseline and the results showed."""
    try:
        if session is None:
            with _store(task.root) as db:
                session = newest.id if (newest := newest_session(db)) else None
        evidence, changes = task_evidence(task, session)
    except PlateauError:
        return close(task, presence)  # A damaged record must not keep a person from closing.
    archive = close(task, presence)
    write_atomic(archive / EVIDENCE, evidence.markdown)
    save_patch(archive / PATCH, changes.files)
    summary = {
        "goal": evidence.goal,
        "verdict": evidence.verdict,
        "size": totals(changes.files),
        "caveat": changes.caveat,
        "findings": [finding.as_json() for finding in changes.findings],
    }
    write_json(archive / _SUMMARY, summary)
    return archive


def closed_tasks(root: Path) -> list[ClosedTask]:
    """Newest first."""
    found = []
    for name in sorted(names_in(state_path(root, "archive")), reverse=True):
        folder, match = Path(state_path(root, "archive", name)), _ARCHIVE_NAME.fullmatch(name)
        if match and any((folder / each).exists() for each in _OF_A_TASK):
            summary = object_or_empty(folder / _SUMMARY)
            closed_at = parse_time("{}-{}-{}T{}:{}:{}Z".format(*match.groups()[:6])) or 0.0
            goal = as_text(summary.get("goal")) or text_or_empty(folder / "GOAL.md").strip()
            verdict, size = as_text(summary.get("verdict")), as_text(summary.get("size"))
            task_id = re.sub(r"^(control|TASK-\d+)-\d+$", r"\1", match[7])
            found.append(ClosedTask(folder, task_id, closed_at, goal, verdict, size))
    return found


def kept_evidence(task: ClosedTask) -> str:
    if markdown := text_or_empty(task.folder / EVIDENCE):
        return markdown
    raise PlateauError("no evidence was kept when this task was closed", file=task.folder)


def kept_changes(patch: Path, title: str) -> ChangeSet:
    """A closed task's diff, or a run's step's."""
    data = read_bytes(patch, _MAX_PATCH_BYTES)
    if data is None:
        raise PlateauError("no diff was kept", file=patch)
    summary = object_or_empty(patch.with_name(_SUMMARY))
    findings = tuple(
        Finding(
            as_text(each.get("kind")),
            as_text(each.get("file")),
            int(as_number(each.get("line")) or 0),
            as_text(each.get("message")),
        )
        for each in map(as_mapping, as_list(summary.get("findings")))
    )
    files = tuple(parse_patch(data.decode(errors="replace")))
    return ChangeSet(title, files, as_text(summary.get("caveat")), findings=findings)
