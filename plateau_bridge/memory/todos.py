"""The agent's own to-do list, as its calls leave it. On the hook path."""

from __future__ import annotations

import re

from plateau_bridge.model.events import Call
from plateau_core.redact import redact
from plateau_core.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_TODOS = 100


def learn_todos(db: Connection, call: Call) -> None:
    given = call.input
    if call.tool == "TodoWrite" and isinstance(given.get("todos"), list):
        db.execute("DELETE FROM todos WHERE session = ?", (call.session,))
        for position, todo in enumerate(given["todos"][:_MAX_TODOS]):
            if isinstance(todo, dict):
                _add(db, call, f"todo {position}", todo.get("content"), todo.get("status"))
    elif call.tool == "TaskCreate":
        number = re.search(r"\d{1,9}", call.output[:80])
        (count,) = db.execute(
            "SELECT count(*) FROM todos WHERE session=?", (call.session,)
        ).fetchone()
        _add(db, call, number[0] if number else str(count + 1), given.get("subject"), "pending")
    elif call.tool == "TaskUpdate":
        db.execute(
            "UPDATE todos SET text = coalesce(?, text), status = coalesce(?, status)"
            " WHERE session = ? AND key = ?",
            (
                _kept(given.get("subject")),
                _kept(given.get("status")),
                call.session,
                _kept(given.get("taskId")),
            ),
        )


def _kept(value: object) -> str | None:
    return clip(redact(str(value)[:5000]), 300) if value else None


def _add(db: Connection, call: Call, key: str, text: object, status: object) -> None:
    if text:
        row = (call.session, key, _kept(text), _kept(status) or "pending")
        db.execute("INSERT OR REPLACE INTO todos VALUES (?, ?, ?, ?)", row)
