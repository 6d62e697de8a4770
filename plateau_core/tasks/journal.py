"""The task's journal, for people and agents, and the record's own list of what a person did."""

from __future__ import annotations

import itertools
import json
import os
from contextlib import suppress
from typing import NamedTuple

from plateau_core.authority.storage import VERSION, record_path, writable_record_path
from plateau_core.clock import iso_time, parse_time
from plateau_core.errors import PlateauError
from plateau_core.files import append_line, text_or_empty
from plateau_core.presence import Presence
from plateau_core.redact import redact
from plateau_core.root import state_path, writable_path, writable_state_path
from plateau_core.tasks.quick_status import save_quick_status
from plateau_core.tasks.task import Task
from plateau_core.text import clip

_HEADER = "# JOURNAL\n\ntime | id | state | action | result | next\n"


def journal(
    task: Task, state: str, action: str, result: str = "", *, row: str = "-", next_step: str = ""
) -> None:
    """Append a line in the original's format. It is a courtesy: a failure undoes nothing."""
    fields = (iso_time(), row, state, action, result or "-", next_step or "-")
    line = " | ".join(clip(redact(field), 400).replace("|", "¦") for field in fields)
    with suppress(PlateauError):
        path = output_path(task, "JOURNAL.md")
        append_line(path, line if os.path.exists(path) else _HEADER + line)


def output_path(task: Task, *parts: str) -> str:
    """Where our own files about a task go. PlanGate's folders are committed, so they get none."""
    folder = ("tasks", task.id) if task.is_plangate else (task.id,)
    return writable_state_path(task.root, *folder, *parts)


def record_action(task: Task, presence: Presence, state: str, action: str, detail: str) -> None:
    """What a person did, in the authority record, in the journal and on the status line."""
    entry = {
        "version": VERSION,
        "at": iso_time(),
        "root": str(task.root),
        "task": task.id,
        "action": action,
        "detail": redact(detail),
        "via": presence.via,
    }
    append_line(writable_record_path(task.root, "actions.jsonl"), json.dumps(entry))
    journal(task, state, f"{action} (by a person)", detail)
    save_quick_status(task.root)


class PersonsAction(NamedTuple):
    time: float
    action: str
    detail: str


def persons_actions(task: Task) -> list[PersonsAction]:
    """Since a task of this id was last closed, oldest first."""
    found: list[PersonsAction] = []
    for row in text_or_empty(record_path(task.root, "actions.jsonl")).split("\n"):
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(row)
            if entry["task"] == task.id:
                done = PersonsAction(parse_time(entry["at"]) or 0, entry["action"], entry["detail"])
                found = [] if done.action == "close" else [*found, done]
    return found


def archive_path(task: Task, name: str) -> str:
    """An unused path under `.plateau/archive/`, named for the time and the task."""
    moment = iso_time().replace(":", "").replace("-", "")
    stems = (
        f"{moment}-{task.id}" + (f"-{count}" if count > 1 else "") for count in itertools.count(1)
    )
    paths = (state_path(task.root, "archive", stem, name) for stem in stems)
    unused = next(path for path in paths if not os.path.lexists(path))
    return writable_path(task.root, unused)
