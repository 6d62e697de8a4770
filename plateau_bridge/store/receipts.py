"""Reading receipts. Pages go by id, so the millionth costs what the first does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import islice
from sqlite3 import Connection

from plateau_bridge.store.trigrams import MAX_ID, containing, spans
from plateau_core.text import encodable

PAGE = 200
_MAX_WORDS = 20
_LONGEST = 1000
_MOST_RANGES = 400  # SQLite joins at most 500 queries in one
_SEARCHED = (
    "(target || ' ' || reason || ' ' || detail || ' ' || tool || ' ' || kind || ' ' || agent)"
)


@dataclass(frozen=True)
class Receipt:
    id: int
    session: str
    time: float
    agent: str  # "main" or "subagent:<type>"
    agent_id: str
    tool: str
    kind: str  # read, edit, search, test, command, agent or tool
    target: str
    outcome: str  # "ok" or "fail"
    detail: str
    reason: str
    file: str | None
    hash: str | None
    request: int | None
    call_id: str

    @property
    def failed(self) -> bool:
        return self.outcome == "fail"


@dataclass(frozen=True)
class ReceiptDetail:
    receipt: Receipt
    request: str  # the words of the request that it served
    spawned_by: Receipt | None  # for a subagent's call


@dataclass(frozen=True)
class Filter:
    """Every part that is set must hold."""

    session: str | None = None
    words: str = ""  # each of them, anywhere in the receipt
    file: str = ""  # a part of its path
    failures: bool = False
    subagents: bool = False
    agent: str = ""


_SELECT = f"SELECT {', '.join(field.name for field in fields(Receipt))} FROM receipts"


def page_after(db: Connection, only: Filter, after: int = 0, limit: int = PAGE) -> list[Receipt]:
    return list(islice(_between(db, only, after + 1, MAX_ID, "ASC"), limit))


def page_before(
    db: Connection, only: Filter, before: int | None = None, limit: int = PAGE
) -> list[Receipt]:
    """The receipts just before that id, or the last ones; oldest first."""
    last = MAX_ID if before is None else before - 1
    return list(islice(_between(db, only, 0, last, "DESC"), limit))[::-1]


def _between(db: Connection, only: Filter, first: int, last: int, order: str) -> Iterator[Receipt]:
    where, values = _where(only)
    query = f"{_SELECT} WHERE {where} AND id BETWEEN ? AND ? ORDER BY id {order}"
    for low, high in sorted(_spans(db, only), reverse=order == "DESC"):
        if low <= last and high >= first:
            for row in db.execute(query, (*values, max(low, first), min(high, last))):
                yield Receipt(*row)


def _spans(db: Connection, only: Filter) -> list[tuple[int, int]]:
    words = [*only.words.split()[:_MAX_WORDS], *only.file[:_LONGEST].split()]
    return spans(db, "receipts", (encodable(word[:_LONGEST]) for word in words))


def in_time_order(db: Connection, only: Filter, last: int | None = None) -> Iterator[Receipt]:
    """Oldest first. Ids follow the order of recording, which an import can set apart from this."""
    where, values = _where(only)
    query = f"{_SELECT} WHERE {where}"
    if len(ranges := _spans(db, only)) <= _MOST_RANGES:
        parts = (
            f"SELECT id FROM receipts WHERE id BETWEEN {low} AND {high}" for low, high in ranges
        )
        query += f" AND id IN ({' UNION ALL '.join(parts)})" * (ranges != [(0, MAX_ID)])
    if last is not None:
        query = f"SELECT * FROM ({query} ORDER BY time DESC, id DESC LIMIT {min(last, MAX_ID)})"
    return (Receipt(*row) for row in db.execute(f"{query} ORDER BY time, id", values))


def count_receipts(db: Connection, only: Filter) -> int:
    """At once for a session or its failures; any other filter looks at each likely receipt."""
    if only == Filter(only.session, failures=only.failures):
        column = "failures" if only.failures else "receipts"
        query = f"SELECT total({column}) FROM sessions WHERE id = coalesce(?, id)"
        return int(db.execute(query, (only.session,)).fetchone()[0])
    where, values = _where(only)
    query = f"SELECT count(*) FROM receipts WHERE {where} AND id BETWEEN ? AND ?"
    return sum(db.execute(query, (*values, *span)).fetchone()[0] for span in _spans(db, only))


def get_receipt(db: Connection, receipt_id: int) -> Receipt | None:
    if not 0 < receipt_id <= MAX_ID:
        return None
    row = db.execute(f"{_SELECT} WHERE id = ?", (receipt_id,)).fetchone()
    return Receipt(*row) if row else None


def is_edited_after(db: Connection, session: str, file: str, receipt: int) -> bool:
    query = """SELECT 1 FROM receipts WHERE session = ? AND file = ? AND id > ?
        AND kind = 'edit' AND outcome = 'ok'"""
    return bool(db.execute(query, (session, file, receipt)).fetchone())


def calls_of_turn(db: Connection, session: str, request: int, most: int) -> list[Receipt]:
    """Its last calls, oldest first. Request 0 stands for the time before the first."""
    query = f"{_SELECT} WHERE session = ? AND request IS nullif(?, 0) ORDER BY id DESC LIMIT ?"
    calls = (Receipt(*row) for row in db.execute(query, (session, request, most)))
    return sorted(calls, key=lambda call: (call.time, call.id))


def receipt_detail(db: Connection, receipt_id: int) -> ReceiptDetail | None:
    receipt = get_receipt(db, receipt_id)
    if receipt is None:
        return None
    request = db.execute("SELECT text FROM requests WHERE id = ?", (receipt.request,)).fetchone()
    spawner = db.execute(
        f"""{_SELECT} WHERE call_id =
            (SELECT call_id FROM subagents WHERE session = ? AND agent_id = ?)""",
        (receipt.session, receipt.agent_id),
    ).fetchone()
    return ReceiptDetail(receipt, request[0] if request else "", spawner and Receipt(*spawner))


def _where(only: Filter) -> tuple[str, list[str]]:
    words = only.words.split()[:_MAX_WORDS]
    tests = [(rf"{_SEARCHED} LIKE ? ESCAPE '\'", containing(word[:_LONGEST])) for word in words]
    if only.session is not None:
        tests.append(("session = ?", only.session))
    if only.file:
        tests.append((r"file || ' ' || target LIKE ? ESCAPE '\'", containing(only.file[:_LONGEST])))
    if only.agent:
        tests.append(("? IN (agent, substr(agent, 10))", only.agent))
    clauses = [clause for clause, _ in tests]
    clauses += ["outcome = 'fail'"] * only.failures + ["agent_id != ''"] * only.subagents
    return " AND ".join(clauses) or "1", [encodable(value) for _, value in tests]
