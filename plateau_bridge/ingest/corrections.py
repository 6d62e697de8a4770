"""Taking back what was recorded: a rewound turn, a prompt that nobody typed, an older reading."""

from __future__ import annotations

import json
from sqlite3 import Connection

from plateau_bridge.ingest.storable import REQUEST_CHARS, safe_text
from plateau_bridge.model.events import Call, MachinePrompt, Rewind
from plateau_bridge.store import rows
from plateau_bridge.store.memory_tables import ERROR, FACT, REQUEST, SYMBOL

_REWOUND_STEPS = "rewound"  # their agent id: paid for, but no part of the context


def rewind(db: Connection, event: Rewind) -> None:
    """Forget the abandoned turns. Their calls stay receipts, since they ran."""
    span = {"session": event.session, "to": event.to, "until": event.time}
    (span["since"],) = db.execute(
        "SELECT min(time) FROM requests INDEXED BY requests_by_branch"
        " WHERE session = :session AND follows = :to AND time < :until",
        span,
    ).fetchone()
    if span["since"] is None:
        return
    within = "session = :session AND time >= :since AND time < :until"
    _restore_todos(db, event.session, within, span)
    db.execute(f"UPDATE requests SET rewound = 1 WHERE {within}", span)
    db.execute(
        "UPDATE sessions SET plan = NULL, planned = NULL"
        " WHERE id = :session AND planned >= :since AND planned < :until",
        span,
    )
    calls = f"SELECT id FROM receipts WHERE {within}"
    db.execute(f"DELETE FROM sightings WHERE session = :session AND receipt IN ({calls})", span)
    # A hook dates a request a moment before its transcript does, so those go by their rows.
    asked = f"SELECT id FROM requests WHERE {within}"
    which = f"CASE kind WHEN '{REQUEST}' THEN request IN ({asked}) ELSE {within} END"
    _forget(db, event.session, which, span)
    _set_steps_aside(db, event.session, within, span)


def _restore_todos(db: Connection, session: str, within: str, span: dict[str, object]) -> None:
    row = db.execute(
        f"SELECT todos_before FROM requests WHERE {within} AND NOT rewound"
        " AND todos_before IS NOT NULL ORDER BY time",
        span,
    ).fetchone()
    if row:
        db.execute("DELETE FROM todos WHERE session = ?", (session,))
        todos = ((session, *todo) for todo in json.loads(row[0]))
        db.executemany("INSERT INTO todos VALUES (?, ?, ?, ?)", todos)


def _set_steps_aside(db: Connection, session: str, within: str, span: dict[str, object]) -> None:
    first, last = db.execute(
        f"SELECT min(position), max(position) FROM steps WHERE agent_id = '' AND {within}", span
    ).fetchone()
    if first is None:
        return
    given = {"session": session, "first": first, "last": last, "aside": _REWOUND_STEPS}
    main = "session = :session AND agent_id = ''"
    (given["taken"],) = db.execute(
        "SELECT count(*) FROM steps WHERE session = :session AND agent_id = :aside", given
    ).fetchone()
    for statement in (
        f"""UPDATE steps SET agent_id = :aside, position = position - :first + :taken
            WHERE {main} AND position BETWEEN :first AND :last""",
        # In two moves, so that no two steps share a position on the way.
        f"UPDATE steps SET position = -position WHERE {main} AND position > :last",
        f"UPDATE steps SET position = :first - :last - 1 - position WHERE {main} AND position < 0",
        """UPDATE compactions SET position = max(:first, position + :first - :last - 1)
            WHERE session = :session AND position > :first""",
    ):
        db.execute(statement, given)


def withdraw_request(db: Connection, prompt: MachinePrompt) -> None:
    """A hook cannot tell a timer's prompt from a person's. Its work joins the turn before."""
    candidates = db.execute(
        """SELECT id, text, line_id FROM requests INDEXED BY requests_by_line
        WHERE session = :session AND line_id IN (:line_id, '')
        AND (line_id = :line_id OR abs(time - :time) < 60) ORDER BY time, id""",
        vars(prompt),
    ).fetchall()
    for request, text, line_id in candidates:
        if line_id or text == safe_text(prompt.text, REQUEST_CHARS):
            db.execute("DELETE FROM requests WHERE id = ?", (request,))
            given = {"session": prompt.session, "old": request, "new": rows.request_at(db, prompt)}
            _forget(db, prompt.session, f"kind = '{REQUEST}' AND request = :old", given)
            for table in ("receipts", "steps", "knowledge", "threads"):
                moved = "SET request = :new WHERE session = :session AND request = :old"
                db.execute(f"UPDATE {table} {moved}", given)
            return


def examine_again(db: Connection, receipt: int, call: Call) -> int:
    """Make way for what a transcript shows of a call. Returns the change in failures.

    It goes call by call, so a call whose transcript is gone keeps all that was learned from it.
    """
    given = {"session": call.session, "receipt": receipt}
    (failed,) = db.execute(
        "SELECT outcome = 'fail' FROM receipts WHERE id = :receipt", given
    ).fetchone()
    own = "FROM sightings WHERE session = :session AND receipt = :receipt"
    # A hook took these hashes at the time. They cannot be taken again.
    hashes = db.execute(
        f"SELECT path, file_hash {own} UNION SELECT file, hash FROM receipts WHERE id = :receipt",
        given,
    )
    call.hashes |= {path: digest for path, digest in hashes if digest}
    db.execute(f"DELETE {own}", given)
    db.execute("DELETE FROM arrows WHERE child = :receipt", given)
    revealed = f"receipt = :receipt AND kind IN ('{SYMBOL}', '{FACT}', '{ERROR}')"
    _forget(db, call.session, revealed, given)
    rows.correct_receipt(db, receipt, call)
    return int(call.failed - failed)


def _forget(db: Connection, session: str, which: str, given: dict[str, object]) -> None:
    """Delete knowledge. Whatever rested on it gets its arrows afresh."""
    query = f"SELECT id FROM knowledge WHERE session = :session AND {which}"
    nodes = ", ".join(str(node) for (node,) in db.execute(query, given))
    if not nodes:
        return
    ends = f"SELECT -id FROM knowledge WHERE id IN ({nodes})"
    children = f"FROM arrows WHERE parent IN ({ends})"
    db.execute(f"UPDATE knowledge SET pending = 1 WHERE id IN (SELECT -child {children})")
    db.execute(f"DELETE FROM arrows WHERE child IN ({ends}) OR parent IN ({ends})")
    db.execute(f"DELETE FROM terms WHERE session = ? AND node IN ({nodes})", (session,))
    db.execute(f"DELETE FROM knowledge WHERE id IN ({nodes})")
