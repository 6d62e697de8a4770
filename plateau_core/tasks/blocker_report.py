"""Reading what blocks a task: a person's decision, or an agent's report that waits for one."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from plateau_core.authority.approval import Approval
from plateau_core.authority.storage import read_record
from plateau_core.errors import PlateauError
from plateau_core.files import decode, hash_bytes, read_bytes
from plateau_core.redact import redact
from plateau_core.tasks.task import Task
from plateau_core.text import clip

CLASSES = ("MISSING-INFO", "PERMISSION", "CAPABILITY", "AMBIGUITY", "EXTERNAL")
REPORT = "BLOCKED.md"
PERSONS_BLOCK = "blocked.json"
_MAX_REPORT_BYTES = 1024 * 1024
# Some file systems round a file's time down by this much.
_CLOCK_SLACK = 2.0
_CLASS_LINE = re.compile(r"(?im)^[ \t>#*_`-]{0,12}class[*_`]{0,2} ?[:：](.*)$")


@dataclass(frozen=True)
class Blocker:
    kind: str
    why: str
    tried: str
    action: str
    by_person: bool
    text: str
    at: float


def read_blocker(task: Task, approval: Approval | None) -> Blocker | None:
    """What blocks the task now. A report that is older than the approval is not it."""
    if blocker := read_record(task.record_path(PERSONS_BLOCK), _from_json):
        return blocker
    path = task.folder / REPORT
    data = read_bytes(path, _MAX_REPORT_BYTES)
    if data is None:
        return None
    written = os.path.getmtime(path)
    if approval and (
        hash_bytes(data) == approval.old_report or written < approval.approved_at - _CLOCK_SLACK
    ):
        return None
    text = redact(decode(data, path))
    if not _CLASS_LINE.search(text):
        fix = f"add one, with one of {', '.join(CLASSES)}"
        raise PlateauError("it has no `class:` line, so it blocks nothing", file=path, fix=fix)
    return _parse(text, by_person=False, at=written)


def _from_json(data: dict[str, str]) -> Blocker:
    return _parse(data["text"], by_person=True, at=float(data["at"]))


def _parse(text: str, by_person: bool, at: float) -> Blocker:
    named = _CLASS_LINE.search(text)
    stated = named[1].strip(" \t*_`") if named else ""
    kind = next((name for name in CLASSES if stated.upper().startswith(name)), "")
    sections = _sections(_CLASS_LINE.sub("", text, count=1))
    tried, action = _section(sections, "attempt|tried"), _section(sections, "unblock|action")
    reason = _section(sections, "^$|^blocked|why|reason") or stated[len(kind) :].strip(" :-—")
    why = clip(reason or action or tried, 500)
    return Blocker(kind or clip(stated, 30), why, tried, action, by_person, text, at)


def _sections(text: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in text.splitlines():
        if line.startswith("#"):
            heading = line.strip("# ").lower()
        elif line.strip() and not line.startswith("<!--"):
            sections.setdefault(heading, []).append(line.strip())
    return sections


def _section(sections: dict[str, list[str]], pattern: str) -> str:
    found = (lines for heading, lines in sections.items() if re.search(pattern, heading))
    return "\n".join(next(found, []))
