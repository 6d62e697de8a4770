"""What the receipt store knows of the session whose work is handed on."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.hosts.registry import HOSTS
from plateau_bridge.memory import history, notes
from plateau_bridge.sessions.registry import tracked_sessions
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import StoreBusy, StoreUnwritable, reading
from plateau_bridge.store.sessions import find_session, get_session
from plateau_core.checkpoint.draft import AgentNotes
from plateau_core.errors import PlateauError
from plateau_core.root import state_path
from plateau_core.text import clip, is_named_by

_MOST_DECISIONS = 100
_MOST_ERRORS = 3
_RECENT_CALLS = 25


@dataclass(frozen=True)
class OpenError:
    text: str
    target: str
    receipt: int

    def __str__(self) -> str:
        source = f"last seen at r{self.receipt}, from `{clip(self.target, 120)}`"
        return f"{clip(self.text, 200)} ({source})"


@dataclass(frozen=True)
class SessionFacts:
    id: str
    cursor: int | None = None
    receipts: int = 0
    compactions: int = 0
    context: int | None = None  # tokens at its last step
    last_injection: dict[str, object] | None = None
    snapshot: dict[str, str | None] | None = None
    errors: tuple[OpenError, ...] = ()
    failing_tests: tuple[str, ...] = ()
    decision_count: int = 0
    lookup_words: tuple[str, ...] = ()

    @property
    def recent_errors(self) -> list[OpenError]:
        oldest = (self.cursor or 0) - _RECENT_CALLS
        return [error for error in self.errors if error.receipt > oldest][:_MOST_ERRORS]


def catch_up_on(root: Path, start: str | None, warn: Callable[[str], None] | None = None) -> str:
    """Import what is new, and name the session that begins with `start`, else the newest, if any.

    One that only the hooks have seen counts, and so does one that only left a handoff.
    """
    from plateau_bridge.ingest.importer import catch_up  # which delivering does without

    try:
        catch_up(root)
    except (StoreBusy, StoreUnwritable) as error:
        if warn:
            warn(f"the newest calls may be missing: {error.problem.relative_to(root)}")
    tracked = [each.id for each in tracked_sessions(root) if is_named_by(each.id, start or "")]
    try:
        with reading(root) as db:
            found = find_session(db, start)
    except PlateauError:
        if len(tracked) == 1:
            return tracked[0]
        if start and Path(state_path(root, "handoff", f"{Path(start).name}.json")).is_file():
            return start
        raise
    return found.id if found else next(iter(tracked), "")


def session_facts(root: Path, session: str) -> SessionFacts:
    with reading(root) as db:
        found = get_session(db, session)
        if found is None:
            return SessionFacts(session, snapshot=_snapshot(db, session))
        words = (
            re.split(r"[.\s]", Path(file).name)[0] for file in notes.busiest_files(db, session)
        )
        return SessionFacts(
            id=session,
            cursor=found.last_receipt or None,
            receipts=found.receipts,
            compactions=max(found.compactions, _compactions_seen_by_hooks(db, session)),
            context=found.context,
            last_injection=_last_injection(db, session),
            snapshot=_snapshot(db, session),
            errors=tuple(
                OpenError(failure.error.text, failure.target, failure.error.last_receipt)
                for failure in sorted(notes.open_errors(db, session), key=lambda f: not f.is_test)
            ),
            failing_tests=tuple(notes.failing_tests(db, session)),
            decision_count=notes.count_nodes(db, session, memory_tables.DECISION),
            lookup_words=tuple(dict.fromkeys(filter(None, words))),
        )


def _compactions_seen_by_hooks(db: Connection, session: str) -> int:
    """The transcript lags behind them, and a session may keep none."""
    numbers = (each.compaction for each in history.injections(db, session))
    return max((number + 1 for number in numbers if number is not None), default=0)


def _last_injection(db: Connection, session: str) -> dict[str, object] | None:
    for newest in history.injections(db, session, limit=1):
        return {"rid": newest.receipt, "chars": newest.chars, "holdout": newest.holdout}
    return None


def _snapshot(db: Connection, session: str) -> dict[str, str | None]:
    newest = history.newest_snapshot(db, session)
    return {"path": newest.path if newest else None, "sha256": newest.hash if newest else None}


def agent_notes(root: Path, session: str, since: float) -> AgentNotes:
    """The agent's own lines and to-do list. What it said before `since` has been weighed already.

    Decisions are the exception: one that is not in the log yet is offered until it is.
    """
    with reading(root) as db:
        found = get_session(db, session)
        if found is None:
            return AgentNotes()

        def said(kind: str) -> tuple[str, ...]:
            return tuple(n.text for n in notes.statements(db, session, kind) if n.time > since)

        listed_at = _todos_changed_at(db, session)
        todos = notes.todos(db, session) if listed_at > since else []
        decisions = notes.statements(db, session, memory_tables.DECISION, _MOST_DECISIONS)

        def listed(status: str) -> tuple[str, ...]:
            return tuple(todo.text for todo in todos if todo.status == status)

        open_todos = (*listed("in_progress"), *listed("pending"))[:3]
        # An edit after a `NEXT:` line may be that very step.
        after = max(listed_at if todos else since, _last_edit_at(db, session))
        stated = [n for n in notes.statements(db, session, memory_tables.NEXT) if n.time >= after]
        return AgentNotes(
            next_action=(stated[-1].text,) if stated else open_todos,
            next_said_at=stated[-1].time if stated else listed_at,
            next_is_a_todo=bool(open_todos and not stated),
            doing=listed("in_progress"),
            finished=listed("completed"),
            dead_ends=said(memory_tables.DEAD_END),
            decisions=tuple(node.text for node in decisions),
            failing_tests=tuple(notes.failing_tests(db, session)),
        )


def _last_edit_at(db: Connection, session: str) -> float:
    query = "SELECT time FROM receipts WHERE session = ? AND kind = 'edit' ORDER BY id DESC LIMIT 1"
    return float((db.execute(query, (session,)).fetchone() or (0,))[0])


def _todos_changed_at(db: Connection, session: str) -> float:
    tools = [tool for host in HOSTS for tool in host.todo_tools]
    newest = db.execute(
        "SELECT time FROM (SELECT time, tool FROM receipts WHERE session = ? ORDER BY id DESC"
        f" LIMIT 2000) WHERE tool IN ({', '.join('?' * len(tools))}) LIMIT 1",
        (session, *tools),
    ).fetchone()
    return float(newest[0]) if newest else 0.0
