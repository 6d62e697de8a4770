"""How the working set is written: each folder once, then `file: name name` for its files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from plateau_bridge.memory.lines import ASKED_FOR, CHANGED, WARNINGS, index_line, safe
from plateau_bridge.memory.working_set import FILE, WorkingItem
from plateau_bridge.store.memory_tables import EDITED

LONGEST_NAMES = 600  # characters. More go on another line with the file, so that each can be read.


def folder_of(entry: WorkingItem) -> str:
    """With `./` where the line could otherwise pass for one of another kind, such as `goal:`."""
    folder = os.path.join(os.path.dirname(entry.safe_subject), "")
    is_plain = folder.startswith("/") or folder.split() == [folder]
    return folder if is_plain else f"./{folder}"


def file_lines(entry: WorkingItem, names: Iterable[str]) -> list[str]:
    """Its lines without their folder. What it defines comes first."""
    parts = [""]
    for name in sorted(names, key=lambda name: name not in entry.defined):
        if len(parts[-1]) > LONGEST_NAMES:
            parts.append("")
        parts[-1] += f" {name}"
    marks = (CHANGED * (entry.outcome == EDITED), ASKED_FOR * entry.is_asked_for)
    end = "".join(f" {mark}" for mark in (*marks, WARNINGS.get(entry.freshness)) if mark)
    file = os.path.basename(entry.safe_subject)
    return [f"{file}:{safe(part)}{end}" if part else file + end for part in parts]


def call_line(entry: WorkingItem) -> str:
    return index_line(
        entry.receipt, f"{entry.kind} {entry.subject}", entry.outcome, uses=entry.uses
    )


def laid_out(chosen: Iterable[tuple[WorkingItem, list[str]]]) -> Iterator[str]:
    """Calls, then folders in the order of their first files. A folder with one line shares it."""
    folders: dict[str, list[str]] = {}
    for entry, names in chosen:
        if entry.kind == FILE:
            folders.setdefault(folder_of(entry), []).extend(file_lines(entry, names))
        else:
            yield call_line(entry)
    for folder, lines in folders.items():
        if len(lines) == 1:
            yield folder + lines[0]
        else:
            yield folder
            yield from (f" {line}" for line in lines)
