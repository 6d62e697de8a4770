"""The two files in which an agent proposes facts and lessons."""

from __future__ import annotations

import glob
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from plateau_core.errors import PlateauError, Problem, StrPath, from_os_error
from plateau_core.files import parse_json, read_text, remove, write_atomic
from plateau_core.redact import redact
from plateau_core.root import relative, state_path, writable_state_path
from plateau_core.signal.model import Fact, parse_fact

FACTS_QUEUE = "pending_facts.json"
LESSONS_QUEUE = "pending_carry.json"
MAX_QUEUE_BYTES = 1024 * 1024
_TAKEN = "taken"
_SET_ASIDE = "set-aside"
_REPORTED_SECONDS = 24 * 3600

Entry = TypeVar("Entry")


@dataclass
class TakenProposals:
    """Proposals taken from the queues. Their files stay until `finish`, in case we are killed."""

    facts: list[Fact] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def finish(self) -> None:
        for path in self.files:
            remove(path)


def anything_queued(root: StrPath) -> bool:
    return any(
        os.path.lexists(state_path(root, queue)) or _listed(root, _TAKEN, queue)
        for queue in (FACTS_QUEUE, LESSONS_QUEUE)
    )


def take(root: StrPath) -> TakenProposals:
    """Call with the signal's lock held. A queue written from now on waits for the next call."""
    batch = TakenProposals()
    batch.facts = _take_queue(root, FACTS_QUEUE, parse_fact, batch)
    batch.lessons = _take_queue(root, LESSONS_QUEUE, _parse_lesson, batch)
    return batch


def set_aside_problems(root: StrPath) -> list[Problem]:
    """What was set aside in the last day, and is still there."""
    problems = []
    for note in _listed(root, _SET_ASIDE, ".why")[-5:]:
        kept = note.removesuffix(".why")
        try:
            if os.path.lexists(kept) and time.time() - os.path.getmtime(note) < _REPORTED_SECONDS:
                cause = (read_text(note, 4096) or "").strip()
                problems.append(Problem(relative(root, kept), cause))
        except (PlateauError, OSError):
            continue
    return problems


def _listed(root: StrPath, folder: str, ending: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(state_path(root, folder)), "*" + ending)))


def _take_queue(
    root: StrPath, queue: str, parse: Callable[[object], Entry], batch: TakenProposals
) -> list[Entry]:
    if os.path.lexists(state_path(root, queue)):
        _move(
            state_path(root, queue), writable_state_path(root, _TAKEN, f"{time.time_ns()}-{queue}")
        )
    entries = []
    for path in _listed(root, _TAKEN, queue):
        writable_state_path(root, _TAKEN)  # we delete from this folder, so it must be ours
        batch.files.append(path)
        text = None
        try:
            text = read_text(path, MAX_QUEUE_BYTES)
            stored = parse_json(text) if text and text.strip() else []
        except PlateauError as error:
            cause = f"{queue} was set aside: {error.problem.message}"
            batch.problems.append(_set_aside(root, path, text, cause, error.problem.line))
            continue
        malformed, causes = [], []
        for number, entry in enumerate(stored if isinstance(stored, list) else [stored], 1):
            try:
                entries.append(parse(entry))
            except ValueError as error:
                malformed.append(entry)
                causes.append(f"entry {number} {error}")
        if malformed:
            cause = f"set aside from {queue}: " + "; ".join(causes[:5])
            text = json.dumps(malformed, indent=2, ensure_ascii=False)
            batch.problems.append(_set_aside(root, path, text, cause))
    return entries


def _parse_lesson(entry: object) -> str:
    if not isinstance(entry, str):
        raise ValueError("is not text")
    return entry


def _set_aside(
    root: StrPath, taken: str, text: str | None, cause: str, line: int | None = None
) -> Problem:
    """Keep `text` for a person to repair, or the file itself if it could not be read."""
    kept = writable_state_path(root, _SET_ASIDE, os.path.basename(taken))
    if text is None:
        _move(taken, kept)
    else:
        write_atomic(kept, redact(text))
    write_atomic(kept + ".why", cause + "\n")
    return Problem(relative(root, kept), cause, line)


def _move(source: str, target: str) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        raise from_os_error(error, source) from error
