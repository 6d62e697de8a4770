"""Arming, disarming and closing: things that only a person does."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path

from plateau_core.authority.arming import (
    Arming,
    begin_arming,
    edit_arming,
    end_arming,
    forget_ended_arming,
    is_armed,
    last_arming,
    read_arming,
)
from plateau_core.authority.storage import record_lock, write_record
from plateau_core.errors import PlateauError
from plateau_core.files import write_atomic
from plateau_core.presence import Presence
from plateau_core.protected.baseline import pin_own_hooks
from plateau_core.signal.store import inspect_signal, set_goal
from plateau_core.tasks.journal import archive_path, record_action
from plateau_core.tasks.plan_status import require_approval
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import CLOSED_MARK, Task, control_task, find_task, unpick_task


def arm(task: Task, session: str, presence: Presence, next_host: str = "") -> None:
    """Hold one session to the plan; with no `session`, the next to start. It replaces any other."""
    approval = require_approval(task)
    if not approval.rows:
        cause = "the plan has no gate, so there is nothing to hold a session to"
        raise PlateauError(cause, file=task.plan_path, fix="add a row and approve it")
    fields = {
        "task": task.id,
        "session": session,
        "next_host": "" if session else next_host,
        "armed_at": time.time(),
        "plan_path": str(task.plan_path),
        "plan_hash": approval.plan_hash,
        "exact_bytes": task.is_plangate,
    }
    with record_lock(task.root):
        pin_own_hooks(str(task.root), task.record_path())
    begin_arming(task.root, Arming(fields))
    whom = f"session {session}" if session else f"the next {next_host}".rstrip() + " session"
    record_action(task, presence, "EXECUTE", "arm", whom)


def disarm(root: Path, presence: Presence, once: bool = False) -> None:
    """Let the session go; with `once`, let only its next stop pass."""
    if not is_armed(root):
        raise PlateauError("the gatekeeper is not armed")
    task = _armed_task(root)
    if once:
        with edit_arming(root) as arming:
            if arming:
                arming.pass_once = True
        record_action(task, presence, "EXECUTE", "disarm once", "the next stop passes")
    else:
        end_arming(root, reason="disarmed by a person")
        record_action(task, presence, "EXECUTE", "disarm", "no session is held")


def close(task: Task, presence: Presence) -> Path:
    """Archive the task so that tomorrow starts clean, and return the archive's folder.

    A PlanGate folder is PlanGate's own record, so it stays where it is.
    """
    status = task_status(task)
    goals = inspect_signal(task.root).signal.open_goals
    if not (task.folder.is_dir() or status.approval):
        raise PlateauError("there is no task to close", file=task.folder)
    archive = Path(archive_path(task, ""))
    record_action(task, presence, str(status.state), "close", f"archived in {archive.name}")
    if status.approval:
        write_atomic(archive / "APPROVED-PLAN.md", status.approval.plan_text)
    if goals:
        write_atomic(archive / "GOAL.md", "".join(f"{goal}\n" for goal in goals))
        set_goal(task.root, "")
    if not task.is_plangate:
        folder = task.writable()
        for name in os.listdir(folder):
            os.replace(folder / name, archive / name)
        folder.rmdir()
    _forget(task)
    return archive


def _armed_task(root: Path) -> Task:
    try:
        arming = read_arming(root)
        return find_task(root, arming.task) if arming else control_task(root)
    except PlateauError:
        return control_task(root)  # A damaged record must not keep a person from disarming.


def _forget(task: Task) -> None:
    if (arming := last_arming(task.root)) and arming.task == task.id:
        end_arming(task.root)
        forget_ended_arming(task.root)
    unpick_task(task)
    with record_lock(task.root):
        shutil.rmtree(task.record_path(), ignore_errors=True)
        if task.is_plangate:
            write_record(task.writable_record_path(CLOSED_MARK), {"closed_at": time.time()})
