"""A store of a million receipts: one recorded session, copied in SQL, and kept between runs."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
import time
from pathlib import Path
from sqlite3 import Connection
from unittest.mock import patch

from bench.fixtures import fill_store, session_name
from plateau_bridge.store.connection import store_path, transaction, writing
from plateau_bridge.store.schema import MIGRATIONS
from plateau_bridge.store.trigrams import index_full_pages
from plateau_core.root import writable_state_path

_KEPT = Path(__file__).parent.parent / ".cache" / "bench"
_CALLS = 5000  # of the session that is copied, one a second

_RECEIPT = f"{{0}} + :copy * {_CALLS}"
_REQUEST = "{0} + :copy * :requests"
_NODE = "{0} + :copy * :nodes"
_END = f"{{0}} + :copy * CASE WHEN {{0}} > 0 THEN {_CALLS} ELSE -:nodes END"
_TIME = f"{{0}} + :copy * {_CALLS}"
_NAME = "{0} || '-' || :copy"
_PLACE = "{0} + :copy * :steps"
# How a column of any table differs in a copy, then what is particular to each table.
_MOVED = {
    **dict.fromkeys(("receipt", "last_receipt"), _RECEIPT),
    **dict.fromkeys(("time", "started", "updated", "replied"), _TIME),
    **dict.fromkeys(("call_id", "step", "line_id"), _NAME),
    **dict.fromkeys(("child", "parent"), _END),
    "session": ":session",
    "request": _REQUEST,
    "node": _NODE,
}
_RECORD: dict[str, dict[str, str]] = {
    "requests": {"id": _REQUEST},
    "receipts": {"id": _RECEIPT},
    "steps": {"position": _PLACE},
    "compactions": {"position": _PLACE, "key": _NAME},
    **{table: {} for table in ("checks", "sightings", "motives")},
}
# One session goes on meeting the same names, so only further sessions repeat what was learned.
_LEARNED: dict[str, dict[str, str]] = {
    "sessions": {"id": ":session"},
    "knowledge": {"id": _NODE},
    **{table: {} for table in ("terms", "arrows", "threads")},
}


def put_large_store(root: Path, receipts: int, is_one_session: bool = False) -> str:
    """Give the root such a store, and return its newest session."""
    copies = receipts // _CALLS
    shape = f"{receipts}-in-{1 if is_one_session else copies}"
    kept = _KEPT / f"{shape}-{hashlib.sha256(repr(MIGRATIONS).encode()).hexdigest()[:8]}.sqlite"
    if not kept.exists():
        _KEPT.mkdir(parents=True, exist_ok=True)
        for outdated in _KEPT.glob(f"{shape}-*"):
            outdated.unlink()
        with tempfile.TemporaryDirectory(dir=_KEPT) as folder:
            _build(Path(folder).resolve(), copies, is_one_session)
            Path(store_path(folder)).rename(kept)
    remove_store(root)
    shutil.copyfile(kept, writable_state_path(root, "receipts.sqlite"))
    return session_name(0 if is_one_session else copies - 1)


def remove_store(root: Path) -> None:
    for file in Path(store_path(root)).parent.glob("receipts.sqlite*"):
        file.unlink()


def _build(root: Path, copies: int, is_one_session: bool) -> None:
    with patch("time.time", return_value=time.time() - copies * _CALLS):  # so the last ends now
        fill_store(root, _CALLS)
    tables = _RECORD if is_one_session else _RECORD | _LEARNED
    with writing(root) as db:
        for setting in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -400000"):
            db.execute(f"PRAGMA {setting}")
        given = {"steps": _CALLS * is_one_session}
        for name, table in (("requests", "requests"), ("nodes", "knowledge")):
            (given[name],) = db.execute(f"SELECT max(id) FROM {table}").fetchone()
        with transaction(db):
            for table, own in tables.items():
                statement = _copying(db, table, _MOVED | own)
                for copy in range(1, copies):
                    session = session_name(0 if is_one_session else copy)
                    db.execute(statement, {**given, "copy": copy, "session": session})
            if is_one_session:
                db.execute(
                    """UPDATE sessions SET receipts = receipts * :n, failures = failures * :n,
                    updated = (SELECT max(time) FROM receipts)""",
                    {"n": copies},
                )
            while index_full_pages(db):
                pass
        db.execute("PRAGMA journal_mode = WAL")


def _copying(db: Connection, table: str, moved: dict[str, str]) -> str:
    db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
    names = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(moved.get(name, "{0}").format(f'"{name}"') for name in names)
    return f"INSERT INTO {table} SELECT {values} FROM first_{table}"
