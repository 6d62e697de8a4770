"""How far each source has been read. The place is the source's own JSON."""

from __future__ import annotations

from sqlite3 import Connection

from plateau_core.text import encodable


def get(db: Connection, source: str) -> str | None:
    query = "SELECT place FROM bookmarks WHERE source = ? AND NOT outdated"
    row = db.execute(query, (encodable(source),)).fetchone()
    return row[0] if row else None


def put(db: Connection, source: str, session: str, place: str) -> None:
    db.execute("REPLACE INTO bookmarks VALUES (?, ?, ?, 0)", (encodable(source), session, place))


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
