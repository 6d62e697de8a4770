"""The original Plateau's `index.sqlite` as events. It is never written, and open only per page."""

from __future__ import annotations

import json
import os
import sqlite3

from plateau_bridge.model import events as kinds
from plateau_bridge.model.events import ORIGINAL, Call, Compaction, Event, Origin, Text
from plateau_bridge.store import bookmarks
from plateau_bridge.store.connection import connect
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import open_regular
from plateau_core.loose import count_of, name_of, text_of
from plateau_core.root import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Row = dict[str, Any]

_PAGE = 200
_TABLES = ("receipts", "decisions", "compactions", "reasons")
_KINDS = {"test": kinds.TEST, "command": kinds.COMMAND, "search": kinds.SEARCH}


def original_path(root: StrPath) -> str:
    return os.path.abspath(state_path(root, "index.sqlite"))


def is_database(path: StrPath) -> bool:
    if not os.path.isfile(path) or (file := open_regular(path)) is None:
        return False
    with file:
        return file.read(16) == b"SQLite format 3\0"


def check(path: str) -> None:
    if "nodes" not in _tables(path):
        raise PlateauError("a database, but not the original Plateau's index.sqlite", file=path)


def stamp(path: str) -> list[int]:
    """What changes when the original writes, and not when we read. Empty if there is no store."""
    marks = []
    for file in (path, path + "-wal"):
        if os.path.isfile(file) and (status := os.stat(file)).st_size:
            marks += [status.st_ino, status.st_size, status.st_mtime_ns]
    return marks if os.path.isfile(path) else []


def unread(db: sqlite3.Connection, path: str) -> Iterator[tuple[list[Event], str]]:
    """Pages of new events, each with the bookmark to store beside it."""
    place = json.loads(bookmarks.get(db, path) or "{}")
    if place.get("stamp") == (now := stamp(path)):
        return
    tables = _tables(path)
    if "receipts" not in tables:
        return
    first = [row["ts"] for row in _query(path, "SELECT ts FROM receipts ORDER BY id LIMIT 1")]
    if place.get("first") != str(first):  # it was deleted and begun again
        place = {"first": str(first)}
    wanted = [table for table in _TABLES if table in tables]
    while page := _page(path, wanted, place):
        if {"edges", "nodes"} <= set(tables):
            _add_names(path, {row["at"]: row for table, row in page if table == "receipts"}, place)
        events = (_event(db, table, row) for table, row in page)
        yield [event for event in events if event], json.dumps(place)
    yield [], json.dumps({**place, "stamp": now})


def _page(path: str, tables: list[str], place: dict[str, Any]) -> list[tuple[str, Row]]:
    """The next rows of all tables in order of time, moving `place` past them."""
    queues = {table: _query(path, _select(table, tables), place.get(table, 0)) for table in tables}
    page: list[tuple[str, Row]] = []
    while len(page) < _PAGE and (waiting := [table for table in tables if queues[table]]):
        table = min(waiting, key=lambda name: _time(queues[name][0]))
        row = queues[table].pop(0)
        place[table] = row["at"]
        page.append((table, row))
    return page


def _add_names(path: str, receipts: dict[int, Row], place: dict[str, Any]) -> None:
    """Give each receipt the names that it found. Their edges have no index, but are in order."""
    query = f"""SELECT e.rowid AS at, rid, rel, dst, last_detail FROM edges e
        LEFT JOIN nodes ON key = dst WHERE e.rowid > ? AND rel IN ('defines', 'reveals')
        ORDER BY e.rowid LIMIT {_PAGE}"""
    while receipts and (edges := _query(path, query, place.get("edges", 0))):
        for edge in edges:
            if count_of(edge, "rid") > max(receipts):
                return
            place["edges"] = edge["at"]
            name, parameters = text_of(edge, "dst").rpartition(":")[2], text_of(edge, "last_detail")
            is_function = edge["rel"] == "reveals" and parameters != "config key"
            if (receipt := receipts.get(edge["rid"])) and name.isidentifier():
                line = f"{name}({parameters})" if is_function else name
                receipt.setdefault("names", {})[name] = line


def _select(table: str, tables: list[str]) -> str:
    # The original adds a call's reason later, at Stop: the call then comes round again with it.
    if table == "reasons":
        columns, source = "r.*, t.text AS reason", "reasons t JOIN receipts r ON r.id = t.rid"
    elif table == "receipts" and "reasons" in tables:
        columns, source = "t.*, r.text AS reason", "receipts t LEFT JOIN reasons r ON r.rid = t.id"
    else:
        columns, source = "t.*", f"{table} t"
    return (
        f"SELECT t.rowid AS at, {columns} FROM {source}"
        f" WHERE t.rowid > ? ORDER BY t.rowid LIMIT {_PAGE}"
    )


def _time(row: Row) -> float:
    return float(row["ts"]) if count_of(row, "ts") else 0.0


def _event(db: sqlite3.Connection, table: str, row: Row) -> Event | None:
    agent_type = name_of(row, "agent").partition("subagent:")[2]
    origin = Origin(name_of(row, "session_id") or "unknown", ORIGINAL, "", agent_type, agent_type)
    if table == "decisions":
        return Text(origin, _time(row), f"DECISION: {text_of(row, 'text')}")
    if table == "compactions":
        return Compaction(origin, _time(row), f"original:{row.get('k')}")
    call_id = name_of(row, "tool_use_id")
    if not call_id and bookmarks.has_transcript(db, origin.session):
        return None  # nothing ties it to the transcript's copy of the same call
    return _call(origin, call_id or f"original:{origin.session}:{row.get('id')}", row)


def _call(origin: Origin, call_id: str, row: Row) -> Call:
    call = Call(origin, _time(row), call_id, name_of(row, "tool"))
    call.target = text_of(row, "target").replace("\0", "")
    call.failed = row.get("outcome") == "fail"
    call.detail = text_of(row, "detail")
    call.output = call.detail if call.failed else ""
    call.reason = text_of(row, "reason")
    call.kind = _KINDS.get(name_of(row, "kind"), kinds.TOOL)
    if row.get("kind") == "file":
        call.kind = kinds.READ if call.tool.endswith("Read") else kinds.EDIT
        call.files = (call.target,)
        call.names = row.get("names", {})
        if digest := name_of(row, "measure_value"):
            call.hashes = {call.target: digest}
    return call


def _tables(path: str) -> list[str]:
    rows = _query(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return [row["name"] for row in rows]


def _query(path: str, query: str, *values: object) -> list[Row]:
    # Even a read-only opening leaves a -wal and a -shm behind, unless it is told that none exists.
    options = "mode=ro" if os.path.exists(path + "-wal") else "immutable=1"
    try:
        db = connect(path, options, wait=2.0)
        try:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            return [dict(row) for row in db.execute(query, values)]
        finally:
            db.close()
    except sqlite3.Error as error:
        raise PlateauError(f"the original's store cannot be read ({error})", file=path) from error
