"""The diff that a reviewer is pointed to."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.clock import parse_time
from plateau_core.git import git_value
from plateau_core.plangate.folders import WORKING

_MAIN_BRANCHES = ("origin/HEAD", "main", "master")
# Task folders hold the implementer's notes.
_WORK_ONLY = ("--", ".", f":(exclude){WORKING}")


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
    head = git_value(root, "rev-parse", "-q", "--verify", "HEAD")
    forks = (git_value(root, "merge-base", "HEAD", branch) for branch in _MAIN_BRANCHES)
    first = before and git_value(root, "rev-list", "-1", "--max-parents=0", "HEAD")
    return next((fork for fork in forks if fork and fork != head), at_approval or first or head)
