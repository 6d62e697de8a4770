"""The record of what memory gave back: injections, snapshots and lookups. The lab reads it."""

from __future__ import annotations

from sqlite3 import Connection
from typing import NamedTuple

from plateau_core.redact import redact
from plateau_core.text import clip


class Injection(NamedTuple):
    session: str
    time: float
    event: str  # compact, startup or clear
    compaction: int | None  # which of the session's compactions, from 0
    receipt: int  # the session's last at that moment
    budget: int
    holdout: bool  # withheld for the experiment, so `text` is empty
    settings_version: str
    settings_sha: str
    files: str  # those that had a line, one to a line
    text: str

    @property
    def chars(self) -> int:
        return len(self.text)


class CompactionSnapshot(NamedTuple):
    compaction: int
    time: float
    receipt: int
    path: str  # from the root
    hash: str


class Lookup(NamedTuple):
    time: float
    words: str
    hits: int


_INJECTION_COLUMNS = ", ".join(Injection._fields)


def record_injection(db: Connection, injection: Injection) -> None:
    marks = ", ".join("?" * len(injection))
    db.execute(f"INSERT INTO injections ({_INJECTION_COLUMNS}) VALUES ({marks})", injection)


def injections(db: Connection, session: str, limit: int = 100) -> list[Injection]:
    """Newest first."""
    rows = db.execute(
        f"SELECT {_INJECTION_COLUMNS} FROM injections WHERE session = ? ORDER BY id DESC LIMIT ?",
        (session, limit),
    )
    found = (Injection(*row) for row in rows)
    return [each._replace(holdout=bool(each.holdout)) for each in found]


def newest_snapshot(db: Connection, session: str) -> CompactionSnapshot | None:
    row = db.execute(
        "SELECT compaction, time, receipt, path, hash FROM snapshots WHERE session = ?"
        " ORDER BY compaction DESC LIMIT 1",
        (session,),
    ).fetchone()
    return CompactionSnapshot(*row) if row else None


def record_lookup(db: Connection, session: str, time: float, words: str, hits: int) -> None:
    row = (session, time, clip(redact(words), 200), hits)
    db.execute("INSERT INTO lookups VALUES (?, ?, ?, ?)", row)


def lookups(db: Connection, session: str, limit: int = 10_000) -> list[Lookup]:
    """Newest first."""
    query = "SELECT time, words, hits FROM lookups WHERE session = ? ORDER BY rowid DESC LIMIT ?"
    return [Lookup(*row) for row in db.execute(query, (session, limit))]


def last_receipt(db: Connection, session: str) -> int:
    query = "SELECT coalesce(max(id), 0) FROM receipts WHERE session = ?"
    return int(db.execute(query, (session,)).fetchone()[0])
