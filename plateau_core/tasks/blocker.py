"""Blocking a task, reporting a blocker, and unblocking."""

from __future__ import annotations

import os
import re
import time

from plateau_core.authority.arming import edit_arming
from plateau_core.authority.storage import write_record
from plateau_core.clock import iso_time
from plateau_core.errors import PlateauError
from plateau_core.files import remove, write_atomic
from plateau_core.presence import Presence
from plateau_core.redact import redact
from plateau_core.tasks.blocker_report import CLASSES as CLASSES
from plateau_core.tasks.blocker_report import PERSONS_BLOCK
from plateau_core.tasks.blocker_report import REPORT as REPORT
from plateau_core.tasks.journal import archive_path, journal, record_action
from plateau_core.tasks.quick_status import save_quick_status
from plateau_core.tasks.task import Task
from plateau_core.text import clip, one_line


def report_blocker(task: Task, kind: str, why: str, tried: str = "", action: str = "") -> None:
    """Write the report that an agent or the driver may make."""
    text = _report_text(kind, why, tried, action)
    _replace_report(task, text)
    journal(task, "BLOCKED", "reported a blocker", f"{_class_of(kind)}: {why}", next_step=action)
    save_quick_status(task.root)


def block(
    task: Task, presence: Presence, kind: str, why: str, tried: str = "", action: str = ""
) -> None:
    text = _report_text(kind, why, tried, action)
    _replace_report(task, text)
    write_record(task.writable_record_path(PERSONS_BLOCK), {"text": text, "at": time.time()})
    record_action(task, presence, "BLOCKED", "block", f"{_class_of(kind)}: {why}")


def unblock(task: Task, presence: Presence) -> None:
    """Archive the report. An armed session is held to the plan again."""
    had_report = _archive_report(task)
    if not (remove(task.record_path(PERSONS_BLOCK)) or had_report):
        raise PlateauError(f"task {task.id} is not blocked")
    with edit_arming(task.root) as arming:
        if arming and arming.task == task.id:
            arming.start_afresh()
    record_action(task, presence, "EXECUTE", "unblock", "the report is archived")


def _class_of(kind: str) -> str:
    name = re.sub(r"[ _]", "-", kind.strip().upper())
    if name not in CLASSES:
        raise PlateauError(f"{clip(kind, 40)} is not a class", fix=f"use {', '.join(CLASSES)}")
    return name


def _report_text(kind: str, why: str, tried: str, action: str) -> str:
    if not why.strip():
        raise PlateauError("a blocker needs its reason", fix="say what is in the way")
    attempts = [line.strip() for line in tried.splitlines() if line.strip()]
    parts = [
        "# BLOCKED",
        f"class: {_class_of(kind)}",
        one_line(why),
        "## Attempts",
        "\n".join(f"{number}. {line}" for number, line in enumerate(attempts, 1)),
        "## Smallest unblocking action",
        action.strip(),
        f"<!-- {iso_time()} -->",
    ]
    return redact("\n\n".join(part for part in parts if part)) + "\n"


def _replace_report(task: Task, text: str) -> None:
    path = task.writable(REPORT)
    _archive_report(task)
    write_atomic(path, text)


def _archive_report(task: Task) -> bool:
    path = task.folder / REPORT
    if not os.path.lexists(path):
        return False
    os.replace(task.writable() / REPORT, archive_path(task, REPORT))
    return True
