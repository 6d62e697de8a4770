"""Which known names the host's summary kept, so that the index spends its room on the others."""

from __future__ import annotations

from sqlite3 import Connection

from plateau_bridge.memory.names import words
from plateau_bridge.model.events import Summary
from plateau_bridge.store.memory_tables import RECENT_SIGHTINGS

_LONGEST = 200_000


def note_summary(db: Connection, summary: Summary) -> None:
    """Only names and paths that the store already holds are kept, never the summary's text."""
    text = summary.text[:_LONGEST]
    said = set(words(text))
    rows = db.execute(
        "SELECT path, defined || ' ' || names FROM sightings WHERE session = ?"
        " ORDER BY receipt DESC LIMIT ?",
        (summary.session, RECENT_SIGHTINGS),
    ).fetchall()
    kept = {name for _, names in rows for name in said.intersection(names.split())}
    kept.update(path for path in {path for path, _ in rows} if path in text)
    db.execute(
        "INSERT INTO summaries VALUES (?, ?, ?) ON CONFLICT (session) DO UPDATE"
        " SET time = excluded.time, names = excluded.names WHERE excluded.time >= time",
        (summary.session, summary.time, "\n".join(sorted(kept))),
    )


def kept_by_summary(db: Connection, session: str) -> frozenset[str]:
    """Nothing, once the main agent has worked on: the next summary may drop any of them."""
    row = db.execute(
        "SELECT names FROM summaries WHERE session = :session AND time >= (SELECT time"
        " FROM receipts WHERE session = :session AND agent_id = '' ORDER BY id DESC LIMIT 1)",
        {"session": session},
    ).fetchone()
    return frozenset(row[0].split("\n") if row else ())
