"""Reading what blocks a task: a person's decision, or an agent's report that waits for one."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace

from plateau_core.authority.approval import Approval
from plateau_core.authority.storage import DamagedRecord, read_record, write_record
from plateau_core.errors import PlateauError
from plateau_core.files import decode, hash_bytes, hash_file, modified_at, read_bytes
from plateau_core.redact import redact
from plateau_core.tasks.task import Task
from plateau_core.text import clip

CLASSES = ("MISSING-INFO", "PERMISSION", "CAPABILITY", "AMBIGUITY", "EXTERNAL")
REPORT = "BLOCKED.md"
PERSONS_BLOCK = "blocked.json"
_MAX_REPORT_BYTES = 1024 * 1024
_SEEN = "report-seen.json"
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
    # Whether a gate has run since it was written. None if no run has said, as none by 0.1.0 did.
    is_before_a_run: bool | None = None


def read_blocker(task: Task, approval: Approval | None) -> Blocker | None:
    """What blocks the task now. A report that the approval found there is not it.

    The clock can step back, so what came first is told from what we saw, and not from times.
    """
    if blocker := read_record(task.record_path(PERSONS_BLOCK), _from_json):
        return blocker
    path = task.folder / REPORT
    data = read_bytes(path, _MAX_REPORT_BYTES)
    if data is None:
        return None
    written = os.path.getmtime(path)
    if approval and hash_bytes(data) == approval.old_report:
        return None
    text = redact(decode(data, path))
    if not _CLASS_LINE.search(text):
        fix = f"add one, with one of {', '.join(CLASSES)}"
        raise PlateauError("it has no `class:` line, so it blocks nothing", file=path, fix=fix)
    seen = _seen_by_last_run(task)
    is_before = None if seen is None else seen == _stamp(task)
    return replace(_parse(text, by_person=False, at=written), is_before_a_run=is_before)


def note_run(task: Task) -> None:
    """Keep which report was there as a gate's run ended."""
    if _seen_by_last_run(task) != (stamp := _stamp(task)):
        write_record(task.writable_record_path(_SEEN), {"report": stamp})


def _seen_by_last_run(task: Task) -> str | None:
    try:
        return read_record(task.record_path(_SEEN), lambda data: str(data["report"]))
    except DamagedRecord:
        return None


def _stamp(task: Task) -> str:
    path = task.folder / REPORT
    return f"{hash_file(path, _MAX_REPORT_BYTES)} {modified_at(path)}"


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
