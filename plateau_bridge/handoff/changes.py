"""The diff that a reviewer is pointed to."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from plateau_bridge.handoff.model import HandoffLine, Part, line
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.clock import parse_time
from plateau_core.git import branch_point, git_value, head_commit
from plateau_core.plangate.folders import WORKING

# Task folders hold the implementer's notes.
_WORK_ONLY = ("--", ".", f":(exclude){WORKING}")


def diff_lines(task_info: TaskInfo) -> Iterator[HandoffLine]:
    changes = changes_to_review(task_info)
    words = f"`{changes.command}`" if changes else "none: there is no commit to compare with"
    yield line(Part.VERIFIED, f"diff: {words}", "diff", essential=True)
    for file in changes.files if changes else ():
        yield line(Part.VERIFIED, f"changed: {file}", f"changed:{file.rpartition(' (')[0]}")


@dataclass(frozen=True)
class Changes:
    command: str
    files: tuple[str, ...]


def changes_to_review(task_info: TaskInfo) -> Changes | None:
    """Since the plan was approved, else since the main branch. None where there is no commit."""
    root = task_info.task.root
    base = _base(task_info)
    if base is None:
        return None
    counts = git_value(root, "diff", "--numstat", "--no-renames", base, *_WORK_ONLY) or ""
    new = git_value(root, "ls-files", "--others", "--exclude-standard", *_WORK_ONLY) or ""
    edited = [row.split("\t", 2) for row in counts.split("\n") if row]
    return Changes(
        shlex.join(["git", "diff", base[:12], *(_WORK_ONLY if (root / WORKING).is_dir() else ())]),
        (
            *(f"{path} (+{added} -{removed})" for added, removed, path in edited),
            *(f"{path} (new, untracked)" for path in new.split("\n") if path),
        ),
    )


def _base(task_info: TaskInfo) -> str | None:
    root, approval, survey = task_info.task.root, task_info.status.approval, task_info.survey
    approved_at = parse_time(survey.approval.at) if survey else approval and approval.approved_at
    # A second earlier: commit times are whole seconds, and too wide a diff hides nothing.
    before = f"--before=@{int(approved_at) - 1}" if approved_at else ""
    at_approval = before and git_value(root, "rev-list", "-1", "--first-parent", before, "HEAD")
    first = before and git_value(root, "rev-list", "-1", "--max-parents=0", "HEAD")
    fork = branch_point(root)
    return fork[1] if fork else at_approval or first or head_commit(root)
