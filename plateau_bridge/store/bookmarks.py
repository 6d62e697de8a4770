"""How far each source has been read. The place is the source's own JSON."""

from __future__ import annotations

from sqlite3 import Connection

from plateau_bridge.store.connection import transaction
from plateau_core.text import encodable

_UNREAD, _BEGUN = 1, 2  # `outdated`: how far a source of an earlier release has been read again


def get(db: Connection, source: str) -> str | None:
    query = "SELECT place FROM bookmarks WHERE source = ? AND outdated != ?"
    row = db.execute(query, (encodable(source), _UNREAD)).fetchone()
    return row[0] if row else None


def put(db: Connection, source: str, session: str, place: str) -> None:
    db.execute(
        """INSERT INTO bookmarks VALUES (?, ?, ?, 0) ON CONFLICT (source) DO UPDATE SET
        session = excluded.session, place = excluded.place, outdated = (outdated > 0) * ?""",
        (encodable(source), session, place, _BEGUN),
    )


def finish_rereading(db: Connection, session: str) -> None:
    begun = "session = ? AND outdated = ?"
    if db.execute(f"SELECT 1 FROM bookmarks WHERE {begun}", (session, _BEGUN)).fetchone():
        with transaction(db):
            db.execute(f"UPDATE bookmarks SET outdated = 0 WHERE {begun}", (session, _BEGUN))


def outdated(db: Connection) -> list[str]:
    """The main transcripts that an earlier release read, and that hold more than it took."""
    query = "SELECT source, min(length(source)), outdated FROM bookmarks GROUP BY session"
    return [source for source, _, is_outdated in db.execute(query) if is_outdated]


def main_transcript(db: Connection, session: str) -> str:
    """Its subagents' files lie in a folder beside it, so their paths are longer."""
    query = "SELECT source FROM bookmarks WHERE session = ? ORDER BY length(source) LIMIT 1"
    row = db.execute(query, (session,)).fetchone()
    return str(row[0]) if row else ""


def has_transcript(db: Connection, session: str) -> bool:
    return bool(db.execute("SELECT 1 FROM bookmarks WHERE session = ?", (session,)).fetchone())
