"""What a session asked, decided and left open, for the index and the handoff."""

from __future__ import annotations

from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.memory.graph import KNOWLEDGE_COLUMNS, Node
from plateau_bridge.store import memory_tables


class Failure(NamedTuple):
    error: Node
    target: str  # the command or file that last gave it
    is_test: bool


class TodoItem(NamedTuple):
    text: str
    status: str  # pending, in_progress or completed


def statements(db: Connection, session: str, kind: str, limit: int = 50) -> list[Node]:
    """The newest of one kind (`DECISION`, `CLAIM`, `DEAD_END`, `NEXT`), oldest first."""
    rows = db.execute(
        f"SELECT {KNOWLEDGE_COLUMNS} FROM knowledge WHERE session = ? AND kind = ?"
        " ORDER BY last_receipt DESC, time DESC, id DESC LIMIT ?",
        (session, kind, limit),
    ).fetchall()
    return [Node(*row) for row in reversed(rows)]


def count_nodes(db: Connection, session: str, kind: str) -> int:
    query = "SELECT count(*) FROM knowledge WHERE session = ? AND kind = ?"
    return int(db.execute(query, (session, kind)).fetchone()[0])


def open_request(db: Connection, session: str) -> Node | None:
    """The person's latest prompt."""
    row = db.execute(
        f"SELECT {KNOWLEDGE_COLUMNS} FROM knowledge WHERE session = :session AND kind = 'request'"
        " AND path = '' AND name = (SELECT CAST(id AS TEXT) FROM requests WHERE session = :session"
        " ORDER BY time DESC, id DESC LIMIT 1)",
        {"session": session},
    ).fetchone()
    return Node(*row) if row else None


def short_requests(db: Connection, session: str, longest: int) -> list[tuple[int, str]]:
    """The number and whole text of each prompt of at most `longest` characters, oldest first."""
    rows = db.execute(
        "SELECT id, text FROM requests WHERE session = ? AND length(text) <= ? AND NOT rewound"
        " ORDER BY time DESC, id DESC LIMIT 500",
        (session, longest),
    )
    return sorted(rows)


def open_errors(db: Connection, session: str, limit: int = 20) -> list[Failure]:
    """Errors that their command still gave when it last ran, newest first."""
    rows = db.execute(
        f"SELECT {KNOWLEDGE_COLUMNS} FROM knowledge"
        " WHERE session = ? AND state = 'open' ORDER BY last_receipt DESC LIMIT ?",
        (session, limit),
    ).fetchall()
    return [failure_of(db, Node(*row)) for row in rows]


def failure_of(db: Connection, error: Node) -> Failure:
    query = "SELECT target, kind = 'test' FROM receipts WHERE id = ?"
    target, is_test = db.execute(query, (error.last_receipt,)).fetchone() or ("", False)
    return Failure(error, target, bool(is_test))


def failing_tests(db: Connection, session: str) -> list[str]:
    """Test commands whose last run failed, newest first."""
    return list(dict.fromkeys(each.target for each in open_errors(db, session) if each.is_test))


def todos(db: Connection, session: str) -> list[TodoItem]:
    rows = db.execute(
        "SELECT text, status FROM todos WHERE session = ? AND status != 'deleted'"
        " ORDER BY rowid DESC LIMIT 100",
        (session,),
    ).fetchall()
    return [TodoItem(*row) for row in reversed(rows)]


def busiest_files(db: Connection, session: str, limit: int = 3) -> list[str]:
    """The files that recent calls read or edited most."""
    rows = db.execute(
        "SELECT path FROM (SELECT path, receipt, how FROM sightings WHERE session = ?"
        " ORDER BY receipt DESC LIMIT 500) WHERE how IN (?, ?)"
        " GROUP BY path ORDER BY count(*) DESC, max(receipt) DESC LIMIT ?",
        (session, memory_tables.EDITED, memory_tables.OPENED, limit),
    )
    return [path for (path,) in rows]
