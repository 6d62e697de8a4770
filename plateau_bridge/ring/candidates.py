"""What a person might promote: fixes, decisions, repeated commands and passed gates."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.memory.failures import command_of
from plateau_bridge.ring.entry import COMPLETION, DECISION, FIX, PROCEDURE, digest, shareable
from plateau_bridge.ring.records import read_promotions, read_received
from plateau_bridge.ring.uses import Ageing
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, Receipt, page_after
from plateau_core.errors import PlateauError
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.text import short_id

_MOST_OF_A_KIND = 50
_RECENT_RECEIPTS = 20_000
_REPEATS = 3
_LONGEST_FIX = 60  # calls from an error to the pass
_EVERYDAY = ("cat", "cd", "date", "echo", "find", "git", "ls", "plateau", "pwd", "sleep", "wc")


@dataclass(frozen=True)
class Candidate:
    kind: str
    text: str
    evidence: tuple[str, ...]
    subject: str = ""
    command: str = ""
    files: tuple[str, ...] = ()
    gate: str = ""  # the id of a gate that must pass when it is promoted
    id: str = ""

    @property
    def label(self) -> str:
        return f"{self.subject} → {self.text}" if self.subject else self.text

    def as_json(self) -> dict[str, object]:
        return dict(vars(self))


def candidates(root: Path, now: float, task_id: str | None = None) -> list[Candidate]:
    """Those that are not promoted yet, as they would be shared. None of them leaves by itself."""
    with reading(root) as db:
        found = [*_completions(root, task_id), *_fixes(db), *_decisions(db), *_procedures(db)]
    ageing = Ageing(root, read_received(root).uses, now)
    promoted = {each.candidate for each in read_promotions(root) if ageing.keeps(each.entry)}
    unique: dict[str, Candidate] = {}
    for candidate in found:
        tidy = tidied(root, candidate)
        unique.setdefault(tidy.id, tidy)
    return [candidate for key, candidate in unique.items() if key not in promoted]


def find_candidate(
    root: Path, candidate_id: str, now: float, task_id: str | None = None
) -> Candidate:
    found = candidates(root, now, task_id)
    matches = [each for each in found if each.id.startswith(candidate_id.lower())]
    if len(matches) != 1 or not candidate_id:
        count = "more than one candidate" if matches else "no candidate"
        raise PlateauError(
            f"{count} is named {candidate_id!r}", fix="`plateau sync candidates` shows them"
        )
    return matches[0]


def tidied(root: Path, candidate: Candidate) -> Candidate:
    """With its id, and without secrets or this checkout's place on disk."""

    def tidy(text: str) -> str:
        return shareable(text.replace(f"{root}/", "").replace(str(root), "."))

    text, subject, command = map(tidy, (candidate.text, candidate.subject, candidate.command))
    return replace(
        candidate,
        text=text,
        subject=subject,
        command=command,
        evidence=tuple(map(tidy, candidate.evidence)),
        id=f"c{digest([candidate.kind, subject, text, command], 7)}",
    )


def _cited(session: str, key: str, what: str) -> str:
    return f"session {short_id(session)} {key}: {what}"


def _completions(root: Path, task_id: str | None) -> Iterator[Candidate]:
    status = task_status(current_task(root, task_id))
    for row in (gate.row for gate in status.gates if gate.row.id in status.done):
        evidence = (f"row {row.id} of an approved plan",)
        yield Candidate(
            COMPLETION, f"done: {row.action}", evidence, files=tuple(row.files), gate=row.id
        )


def _fixes(db: Connection) -> Iterator[Candidate]:
    errors = db.execute(
        "SELECT session, last_receipt, text, command FROM knowledge WHERE kind = ? AND state = ?"
        " ORDER BY id DESC LIMIT ?",
        (memory_tables.ERROR, memory_tables.RESOLVED, 4 * _MOST_OF_A_KIND),
    ).fetchall()
    for session, failed, error, command in errors:
        later = page_after(db, Filter(session), failed, _LONGEST_FIX)
        if fix := _fix(error, command, f"r{failed}", later):
            yield fix


def _fix(error: str, command: str, failed: str, later: Iterable[Receipt]) -> Candidate | None:
    """What was done between an error and the next pass of the same command, if anything."""
    changes: list[Receipt] = []
    for receipt in (receipt for receipt in later if not receipt.failed):
        if command_of(receipt.kind, receipt.target) == command:
            if not changes or receipt.kind not in ("test", "command"):
                return None
            evidence = (
                _cited(receipt.session, failed, f"{command} failed"),
                _cited(receipt.session, f"r{receipt.id}", "it passed"),
            )
            files = tuple(dict.fromkeys(each.file for each in changes if each.file))
            return Candidate(FIX, _described(changes), evidence, error, receipt.target, files)
        if receipt.kind == "edit" or (receipt.kind == "command" and _is_telling(receipt.target)):
            changes.append(receipt)
    return None


def _described(changes: list[Receipt]) -> str:
    steps = dict.fromkeys(
        f"edit {os.path.basename(each.target)}" if each.kind == "edit" else f"run {each.target}"
        for each in changes
    )
    reason = next((each.reason for each in reversed(changes) if each.reason), "")
    return ", ".join(list(steps)[-4:]) + (f" ({reason})" if reason else "")


def _decisions(db: Connection) -> Iterator[Candidate]:
    stated = db.execute(
        "SELECT id, session, kind, text FROM knowledge WHERE kind IN (?, ?)"
        " ORDER BY id DESC LIMIT ?",
        (memory_tables.DECISION, memory_tables.DEAD_END, _MOST_OF_A_KIND),
    ).fetchall()
    for node, session, kind, text in stated:
        edits = db.execute(
            "SELECT DISTINCT file FROM arrows JOIN receipts ON id = child"
            " WHERE parent = ? AND arrows.kind = ? AND file IS NOT NULL",
            (-node, memory_tables.APPLIED),
        )
        yield Candidate(
            DECISION,
            f"dead end: {text}" if kind == memory_tables.DEAD_END else text,
            (_cited(session, f"k{node}", "stated by the agent"),),
            files=tuple(file for (file,) in edits),
        )


def _procedures(db: Connection) -> Iterator[Candidate]:
    repeated = db.execute(
        "SELECT target, count(*), max(id), session FROM receipts"
        " WHERE id > (SELECT max(id) FROM receipts) - ? AND kind IN ('command', 'test')"
        " AND outcome = 'ok' GROUP BY target HAVING count(*) >= ? ORDER BY 2 DESC, 3 DESC LIMIT ?",
        (_RECENT_RECEIPTS, _REPEATS, _MOST_OF_A_KIND),
    ).fetchall()
    offered = set()
    for command, times, last, session in repeated:
        attempt = command_of("command", command)  # `make | tail` is `make` again
        if _is_telling(command) and attempt not in offered:
            offered.add(attempt)
            evidence = (_cited(session, f"r{last}", f"the last of {times} runs that succeeded"),)
            yield Candidate(PROCEDURE, f"run {command}", evidence, command=command)


def _is_telling(command: str) -> bool:
    program = command_of("command", command).partition(" ")[0]
    return bool(program) and program not in _EVERYDAY
