"""Forgetting idle sessions. Each leaves a note, so that no import brings it back."""

from __future__ import annotations

import os
import time
from sqlite3 import Connection

from plateau_bridge.store.connection import make_way, transaction
from plateau_bridge.store.memory_tables import forget_session
from plateau_bridge.store.trigrams import drop_emptied_pages
from plateau_core.clock import DAY
from plateau_core.errors import StrPath
from plateau_core.files import remove
from plateau_core.root import is_inside, state_path
from plateau_core.settings.load import Settings

_TABLES = (
    "receipts",
    "requests",
    "steps",
    "compactions",
    "subagents",
    "checks",
    "commits",
    "refused_stops",
    "titles",
)
_SESSIONS_AT_ONCE = 20  # for retention, which runs inside other work
_PAGES_AT_ONCE = 2000


def idle_sessions(db: Connection, days: float) -> list[str]:
    """Those whose last event is more than `days` old, oldest first."""
    query = "SELECT id FROM sessions WHERE updated < ? ORDER BY updated"
    return [session for (session,) in db.execute(query, (time.time() - days * DAY,))]


def apply_retention(db: Connection, root: StrPath, settings: Settings, ending: str = "") -> None:
    """An old transcript that was imported only lately gets the whole period too.

    The clock may be wrong, and then so are the times of the session that is `ending`. So the period
    is counted back from the last work of another session.
    """
    if days := settings.integer("retention.days"):
        query = "SELECT coalesce(max(updated), 0) FROM sessions WHERE id != ?"
        (latest,) = db.execute(query, (ending,)).fetchone()
        expired = db.execute(
            "SELECT id FROM sessions WHERE updated < :then AND recorded < :then LIMIT :most",
            {"then": min(time.time(), latest) - days * DAY, "most": _SESSIONS_AT_ONCE},
        )
        prune(db, root, [session for (session,) in expired])


def prune(db: Connection, root: StrPath, sessions: list[str]) -> None:
    """Delete these sessions and give their space back. What they do later is recorded afresh."""
    for session in sessions:
        from plateau_bridge.ledger.ledger import (
            record_session,  # only now: most calls prune nothing
        )

        record_session(db, root, session)
        with transaction(db):
            snapshots = _forget(db, session)
        for name in snapshots:
            path = os.path.join(root, name)
            if is_inside(root, path) and is_inside(state_path(root, "snapshots"), path):
                remove(path)
        make_way()
    if sessions:
        _shrink(db)


def _forget(db: Connection, session: str) -> list[str]:
    db.execute("REPLACE INTO pruned SELECT id, updated FROM sessions WHERE id = ?", (session,))
    snapshots = forget_session(db, session)
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))
    drop_emptied_pages(db)
    return snapshots


def _shrink(db: Connection) -> None:
    free = db.execute("PRAGMA freelist_count").fetchone()[0]
    for start in range(0, free, _PAGES_AT_ONCE):
        with transaction(db):
            # Python steps this statement once, and each step frees one page.
            for _ in range(min(_PAGES_AT_ONCE, free - start)):
                db.execute("PRAGMA incremental_vacuum(1)").close()
        make_way()
    db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
