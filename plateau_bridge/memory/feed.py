"""What the recorder calls, inside its transaction, as events arrive. On the hook path."""

from __future__ import annotations

from plateau_bridge.memory.failures import learn_outcome
from plateau_bridge.memory.knowledge import add_node, add_terms, find_node, reveal
from plateau_bridge.memory.observe import Observation
from plateau_bridge.memory.terms import Terms
from plateau_bridge.model.events import HOOK, Call, Request, Text, TodoChange
from plateau_bridge.store.memory_tables import NEXT, REQUEST
from plateau_core.redact import redact
from plateau_core.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from plateau_core.settings.load import Settings

LONGEST_STATEMENT = 4000
_LONGEST_REQUEST = 1000
_MAX_TODOS = 100


def learn_call(db: Connection, receipt: int, call: Call, seen: Observation) -> None:
    """Keep what a new call revealed. Its arrows wait for `lift_arrows`."""
    db.execute(
        "INSERT OR REPLACE INTO motives VALUES (?, ?, ?, 1)",
        (receipt, call.session, " ".join(seen.asked)),
    )
    db.executemany(
        "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (
                call.session,
                receipt,
                each.path,
                each.how,
                " ".join(each.defined),
                " ".join(each.names),
                call.hashes.get(each.path),
            )
            for each in seen.sightings
        ],
    )
    for finding in seen.findings:
        reveal(db, call, receipt, finding, call.hashes.get(finding.path))
    learn_outcome(db, receipt, call, seen)
    if call.todos and not call.failed and not call.agent_id:
        db.execute(
            """UPDATE requests SET todos_before = (
                SELECT json_group_array(json_array(key, text, status))
                FROM (SELECT * FROM todos WHERE session = ? ORDER BY rowid)
            ) WHERE id = ? AND todos_before IS NULL""",
            (call.session, call.request),
        )
        _learn_todos(db, call.session, call.todos)


def _learn_todos(db: Connection, session: str, change: TodoChange) -> None:
    if change.action == TodoChange.REPLACE:
        db.execute("DELETE FROM todos WHERE session = ?", (session,))
    for todo in change.items[:_MAX_TODOS]:
        key, text, status = map(_todo_text, (todo.key, todo.text, todo.status))
        if change.action == TodoChange.UPDATE:
            db.execute(
                "UPDATE todos SET text = coalesce(?, text), status = coalesce(?, status)"
                " WHERE session = ? AND key = ?",
                (text, status, session, key),
            )
        elif text:
            following = "SELECT count(*) + 1 FROM todos WHERE session = ?"
            key = key or str(db.execute(following, (session,)).fetchone()[0])
            row = (session, key, text, status or "pending")
            db.execute("INSERT OR REPLACE INTO todos VALUES (?, ?, ?, ?)", row)


def _todo_text(text: str) -> str | None:
    return clip(redact(text[:5000]), 300) if text else None


def inherit_call(db: Connection, fork: str, receipt: int, parent: str) -> None:
    """The call stays its parent's, but the fork has seen those files too and can lose them."""
    db.execute(
        "INSERT INTO sightings SELECT :fork, receipt, path, how, defined, names, file_hash"
        " FROM sightings WHERE session = :parent AND receipt = :receipt AND NOT EXISTS"
        " (SELECT 1 FROM sightings WHERE session = :fork AND receipt = :receipt)",
        {"fork": fork, "parent": parent, "receipt": receipt},
    )


def place_call(db: Connection, receipt: int, call: Call, *, is_pending: bool) -> None:
    """A transcript has reached this call, and may have told us its reason."""
    if not is_pending:
        db.execute("UPDATE motives SET pending = 1 WHERE receipt = ?", (receipt,))
    db.execute(
        "INSERT INTO threads VALUES (?, ?, ?, ?) ON CONFLICT (session, agent_id) DO UPDATE"
        " SET request = excluded.request, receipt = max(receipt, excluded.receipt)",
        (call.session, call.agent_id, call.request, receipt),
    )


def note_request(db: Connection, request: Request) -> None:
    name = str(request.id)
    if find_node(db, request.session, REQUEST, "", name) is None:
        text = clip(redact(request.text[:20_000]), _LONGEST_REQUEST)
        node = add_node(db, request, REQUEST, "", name, text, _place(db, request)[1])
        db.execute("UPDATE knowledge SET request = ? WHERE id = ?", (request.id, node))
    if request.source != HOOK:
        db.execute(
            "INSERT INTO threads (session, agent_id, request) VALUES (?, '', ?)"
            " ON CONFLICT (session, agent_id) DO UPDATE SET request = excluded.request",
            (request.session, request.id),
        )


def note_text(db: Connection, settings: Settings, text: Text) -> None:
    """Keep the marked lines of something that the agent said, each once and whole."""
    from plateau_bridge.memory.markers import marked_lines

    if not settings.flag("nodes.decided_facts") or not marked_lines(text.text):
        return
    request, receipt = _place(db, text)
    for kind, line in marked_lines(redact(text.text)):
        statement = clip(line, LONGEST_STATEMENT)
        node = find_node(db, text.session, kind, "", statement)
        if node is None:
            node = add_node(db, text, kind, "", statement, statement, receipt)
            db.execute(
                "UPDATE knowledge SET request = ?, pending = ? WHERE id = ?",
                (request, kind != NEXT, node),
            )
            add_terms(db, text.session, node, () if kind == NEXT else Terms(statement).spelling)
        elif kind == NEXT:  # said again, it is the next step again; the others keep their place
            db.execute(
                "UPDATE knowledge SET last_receipt = max(last_receipt, ?), time = max(time, ?)"
                " WHERE id = ?",
                (receipt, text.time, node),
            )


def _place(db: Connection, event: Request | Text) -> tuple[int | None, int]:
    """The request and the call that the words follow. A hook speaks of now; a transcript lags."""
    if event.source == HOOK:
        row = db.execute(
            "SELECT (SELECT id FROM requests WHERE session = :session"
            " ORDER BY time DESC, id DESC LIMIT 1),"
            " (SELECT max(id) FROM receipts WHERE session = :session)",
            {"session": event.session},
        ).fetchone()
    else:
        row = db.execute(
            "SELECT request, receipt FROM threads WHERE session = ? AND agent_id IN (?, '')"
            " ORDER BY agent_id DESC",
            (event.session, event.agent_id),
        ).fetchone()
    return (row[0], row[1] or 0) if row else (None, 0)
