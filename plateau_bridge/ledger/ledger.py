"""The ledger: a small file of rows for each session, which outlives the session's receipts."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from sqlite3 import Connection
from typing import Any

from plateau_bridge.ledger import notes
from plateau_bridge.ledger.measure import measure_session
from plateau_bridge.ledger.row import (
    NO_INDEX,
    UNHOOKED,
    VERSION,
    LedgerRow,
    check_version,
    parse_row,
)
from plateau_bridge.store.connection import reading
from plateau_core.authority.arming import times_accepted
from plateau_core.errors import NewerFormat, PlateauError, Problem, StrPath
from plateau_core.files import read_json, write_json
from plateau_core.root import state_path, writable_state_path

_MAX_TEAM_BYTES = 256 * 1024 * 1024
# No transcript holds these for good, so a store that was built again may have lost them.
_UNREPEATABLE = ("injections", "injection_chars", "lookups", "lookup_hits", "compaction_tokens")


@dataclass(frozen=True)
class Ledger:
    own: tuple[LedgerRow, ...] = ()
    team: tuple[LedgerRow, ...] = ()  # from other checkouts
    session_ids: dict[str, str] = field(default_factory=dict)  # of our own, by their digests
    problems: tuple[Problem, ...] = ()

    @property
    def rows(self) -> tuple[LedgerRow, ...]:
        return self.own + self.team

    def mine(self) -> Ledger:
        return replace(self, team=())


@dataclass(frozen=True)
class _Entry:
    """One session's file. Pruning closes a part, and a session that goes on begins another."""

    session: str
    stamp: str = ""  # of what it was measured from
    parts: dict[float, list[LedgerRow]] = field(
        default_factory=dict
    )  # by the time that each begins

    @property
    def rows(self) -> list[LedgerRow]:
        whole: dict[str, LedgerRow] = {}
        for _, part in sorted(self.parts.items()):
            for row in part:
                whole[row.id] = _joined(whole[row.id], row) if row.id in whole else row
        return list(whole.values())


def read_ledger(root: StrPath) -> Ledger:
    """The ledger as it was last written. It writes nothing."""
    return _ledger(root, *_read_entries(root))


def current_ledger(root: StrPath, db: Connection | None = None) -> Ledger:
    """The ledger, after measuring again each session that has moved on in the store."""
    if db is None:
        with reading(root) as opened:
            return current_ledger(root, opened)
    entries, problems = _read_entries(root)
    for (session,) in db.execute("SELECT id FROM sessions").fetchall():
        path = _path(root, session)
        if isinstance(problems.get(path), NewerFormat):
            continue
        old = _own(entries.get(path), session)
        try:
            entries[path] = _measured(db, root, old)
            if entries[path] != old:
                _write(root, entries[path])
                problems.pop(path, None)
        except PlateauError as error:  # a read-only checkout still gets its report
            problems[path] = error
    return _ledger(root, entries, problems)


def record_session(db: Connection, root: StrPath, session: str) -> None:
    """Write one session's rows. Doing it again changes nothing."""
    if not db.execute("SELECT 1 FROM sessions WHERE id = ?", (session,)).fetchone():
        return
    try:
        old = _own(_read_entry(_path(root, session)), session)
    except NewerFormat:
        raise
    except PlateauError:
        old = _Entry(session)
    if (new := _measured(db, root, old)) != old:
        _write(root, new)


def save_team_rows(root: StrPath, rows: Iterable[LedgerRow]) -> None:
    content = {"version": VERSION, "rows": [row.as_json() for row in rows]}
    write_json(writable_state_path(root, _team_path(root)), content)


def _own(entry: _Entry | None, session: str) -> _Entry:
    """A file that names another session than its own is written afresh."""
    return entry if entry and entry.session == session else _Entry(session)


def _measured(db: Connection, root: StrPath, old: _Entry) -> _Entry:
    pruned, *marks = db.execute(
        """SELECT (SELECT total(until) FROM pruned WHERE session = :id), recorded,
            (SELECT count(*) FROM injections WHERE session = :id),
            (SELECT count(*) FROM lookups WHERE session = :id)
        FROM sessions WHERE id = :id""",
        {"id": old.session},
    ).fetchone()
    noted = notes.path_of(root, old.session)
    marks += times_accepted(root, old.session)
    stamp = repr([*marks, os.path.getsize(noted) if os.path.isfile(noted) else 0])
    if stamp == old.stamp:
        return old
    before = {row.id: row for row in old.parts.get(pruned, [])}
    rows = [
        _remembering(before.pop(row.id, row), row)
        for row in measure_session(db, root, old.session, pruned)
    ]
    closed = {start: part for start, part in old.parts.items() if start < pruned}
    return _Entry(old.session, stamp, {**closed, pruned: [*rows, *before.values()]})


def _remembering(old: LedgerRow, new: LedgerRow) -> LedgerRow:
    """`new`, with what only hooks saw, if the store has since been rebuilt from transcripts."""
    if new.receipts < old.receipts:
        return old
    kept: dict[str, Any] = {name: max(vars(old)[name], vars(new)[name]) for name in _UNREPEATABLE}
    if old.role != UNHOOKED:
        kept |= {"role": old.role, "bridge_version": old.bridge_version}
    compactions = list(new.compactions)
    if _hooked_compactions(new) < _hooked_compactions(old):
        for number, (was, now) in enumerate(zip(old.compactions, compactions, strict=False)):
            compactions[number] = replace(now, index=was.index, holdout_percent=was.holdout_percent)
    return replace(new, compactions=tuple(compactions), **kept)


def _hooked_compactions(row: LedgerRow) -> int:
    return sum(each.index != NO_INDEX for each in row.compactions)


def _joined(earlier: LedgerRow, later: LedgerRow) -> LedgerRow:
    sums: dict[str, Any] = {
        name: vars(earlier)[name] + value
        for name, value in vars(later).items()
        if not isinstance(value, str)
    }
    sums.update(started=earlier.started, ended=later.ended)
    return replace(later, **sums)


def _ledger(root: StrPath, entries: dict[str, _Entry], faults: dict[str, PlateauError]) -> Ledger:
    own = {row.id: row for entry in entries.values() for row in entry.rows}
    problems = [error.problem for error in faults.values()]
    team: dict[str, LedgerRow] = {}
    try:
        team = {row.id: row for row in _read_team(_team_path(root)) if row.id not in own}
    except PlateauError as error:
        problems.append(error.problem)
    return Ledger(
        own=tuple(sorted(own.values(), key=lambda row: (row.started, row.session, row.agent))),
        team=tuple(team.values()),
        session_ids={notes.digest(entry.session): entry.session for entry in entries.values()},
        problems=tuple(dict.fromkeys(problem.relative_to(root) for problem in problems)),
    )


def _read_entries(root: StrPath) -> tuple[dict[str, _Entry], dict[str, PlateauError]]:
    entries, faults = {}, {}
    for path in sorted(glob.glob(os.path.join(glob.escape(_folder(root)), "*.json"))):
        try:
            if entry := _read_entry(path):
                entries[path] = entry
        except PlateauError as error:
            faults[path] = error
    return entries, faults


def _read_entry(path: str) -> _Entry | None:
    if (data := read_json(path)) is None:
        return None
    check_version(data, path)
    try:
        parts = {float(p["since"]): [parse_row(r, path) for r in p["rows"]] for p in data["parts"]}
        return _Entry(str(data["session"]), str(data["stamp"]), parts)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise PlateauError("not part of a ledger", file=path, fix="delete it") from error


def _read_team(path: str) -> list[LedgerRow]:
    if (data := read_json(path, _MAX_TEAM_BYTES)) is None:
        return []
    check_version(data, path)
    if not isinstance(data.get("rows"), list):
        raise PlateauError("holds no rows", file=path, fix="run `plateau sync`")
    return [parse_row(row, path) for row in data["rows"]]


def _write(root: StrPath, entry: _Entry) -> None:
    parts = [
        {"since": since, "rows": [row.as_json() for row in rows]}
        for since, rows in entry.parts.items()
    ]
    content = {"version": VERSION, "session": entry.session, "stamp": entry.stamp, "parts": parts}
    write_json(writable_state_path(root, _path(root, entry.session)), content)


def _folder(root: StrPath) -> str:
    return state_path(root, "lab", "ledger")


def _path(root: StrPath, session: str) -> str:
    return os.path.join(_folder(root), f"{notes.digest(session)}.json")


def _team_path(root: StrPath) -> str:
    return state_path(root, "lab", "team.json")
