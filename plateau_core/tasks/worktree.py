"""Taking an approved plan into another worktree of the same repository."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from plateau_core.authority.arming import Arming, begin_arming, edit_arming, end_arming
from plateau_core.authority.storage import record_lock
from plateau_core.content.scanner import measure
from plateau_core.errors import PlateauError
from plateau_core.git import git_value
from plateau_core.host_paths import INHERITED_SETTINGS
from plateau_core.presence import Presence
from plateau_core.protected.baseline import pin_own_hooks, read_baseline
from plateau_core.repository import made_at, worktrees_of
from plateau_core.root import authority_home, is_inside
from plateau_core.tasks.approval import inherit_approval
from plateau_core.tasks.journal import journal, record_action
from plateau_core.tasks.plan_status import read_plan_status, require_approval
from plateau_core.tasks.task import Task, current_task, find_task, pick_task


def approved_elsewhere(root: Path) -> list[Task]:
    """The current task of each other worktree, if it is approved; the main checkout's first."""
    found = []
    for other in map(Path, worktrees_of(root)):
        if other != root and not is_inside(authority_home(), other):
            with suppress(PlateauError):
                if require_approval(task := current_task(other)).rows:
                    found.append(task)
    return found


def take_plan(task: Task, worktree: Path, presence: Presence) -> Task:
    """The task of another worktree, approved in this one too."""
    _require_same_judges(task, worktree)
    heir = _inherit(task, worktree)
    record_action(heir, presence, "EXECUTE", "take", f"the plan approved in {task.root}")
    return heir


def follow_session(origin: Path, arming: Arming, worktree: Path, session: str) -> None:
    """Give an arming that waits for the next session to one that starts in a new worktree.

    A worktree that was there already has work of its own, which the person did not mean.
    """
    if made_at(worktree) < arming.armed_at:
        raise PlateauError("this worktree was not made since it was armed")
    task = find_task(origin, arming.task)
    _require_same_judges(task, worktree)
    with edit_arming(origin) as waiting:
        if waiting is None or waiting.session:
            raise PlateauError("another session has taken it")
        heir = _inherit(task, worktree)
        waiting.session = session
    begin_arming(worktree, Arming({**vars(waiting), "plan_path": str(heir.plan_path)}))
    end_arming(origin, reason=f"the session started in the worktree {worktree}, and is held there")
    journal(heir, "EXECUTE", "take", f"the plan approved and armed in {origin}")


def _inherit(task: Task, worktree: Path) -> Task:
    heir = inherit_approval(task, worktree, same_content=False)
    with record_lock(worktree):
        pin_own_hooks(str(worktree), heir.record_path())
    return pick_task(worktree, heir.id) if heir.is_plangate else heir


def _require_same_judges(task: Task, worktree: Path) -> None:
    """The approval was of commands and of what they run, so the worktree must have the same."""
    approval = require_approval(task)
    there = Task(worktree, task.id, worktree / task.folder.relative_to(task.root), task.layout)
    if read_plan_status(there).approval or there.read_plan() not in (None, task.read_plan()):
        raise PlateauError("this worktree has a plan of its own", fix="approve that, or close it")
    baseline = read_baseline(task.record_path())
    content = measure(worktree, approval.ignore_rules)
    for change in baseline.changes(str(worktree), content) if baseline else ():
        if change.path in INHERITED_SETTINGS and not os.path.lexists(worktree / change.path):
            continue
        if not change.new and _is_installed(change.path, task.root):
            continue
        how = "is missing" if change.kind == "deleted" else "differs"
        fix = f"copy {task.plan_path} here and approve it"
        raise PlateauError(f"{change.path}, which judges the work, {how} in this worktree", fix=fix)


def _is_installed(path: str, root: Path) -> bool:
    """A runner or a cache that git ignores, which no new worktree has."""
    return git_value(root, "check-ignore", "--", path) is not None
