"""OpenCode's database, which also holds its logins: three tables are read, and none written."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from plateau_bridge.hosts.opencode.tools import milliseconds
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp, refuse_irregular
from plateau_core.loose import name_of, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORKER_TITLE = "plateau worker"
_TABLES = ("session", "message", "part")
_COLUMNS = ("id", "parent_id", "directory", "title", "version", "time_created", "time_updated")
# A session's own row changes only between replies, so the newest rows show who is writing now.
_WRITING = """SELECT session_id, max(time_updated), max(at) FROM (
    SELECT session_id, time_updated, rowid AS at FROM {} ORDER BY rowid DESC LIMIT 1000
) GROUP BY session_id"""
_WAIT_SECONDS = 2.0
_COMMIT_SECONDS = 0.05  # a write shows in the file's stamp this long before readers see it


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """For a moment only: a reader that stays keeps the host from emptying its log."""
    for file in (path, path + "-wal", path + "-shm"):
        refuse_irregular(file)
    # With no log nobody has it open, and even `mode=ro` would leave a log and an index behind.
    options = "mode=ro" if os.path.exists(path + "-wal") else "immutable=1"
    name = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        with closing(
            sqlite3.connect(f"file:{name}?{options}", timeout=_WAIT_SECONDS, uri=True)
        ) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.execute("BEGIN")
            db.set_authorizer(_only_sessions)
            yield db
    except sqlite3.Error as error:
        raise PlateauError(f"cannot read OpenCode's sessions ({error})", file=path) from error


def _only_sessions(action: int, table: str | None, *_: object) -> int:
    is_other = action == sqlite3.SQLITE_READ and table not in _TABLES
    return sqlite3.SQLITE_DENY if is_other else sqlite3.SQLITE_OK


class SessionRow:
    def __init__(self, row: dict[str, Any]) -> None:
        self.id, self.parent = name_of(row, "id"), name_of(row, "parent_id")
        self.directory = system_text(row, "directory")
        self.title, self.version = text_of(row, "title"), name_of(row, "version")
        self.created = milliseconds(row.get("time_created"))
        self.updated = milliseconds(row.get("time_updated"))
        self.newest_rows: tuple[int, ...] = ()


def session_rows(db: sqlite3.Connection, only: str = "") -> list[SessionRow]:
    query = f"SELECT {', '.join(_COLUMNS)} FROM session {'WHERE id = :only' * bool(only)}"
    rows = db.execute(query, {"only": only})
    return [SessionRow(dict(zip(_COLUMNS, row, strict=True))) for row in rows]


class Catalogue:
    """The sessions in one database as it stood at one moment."""

    def __init__(self, path: str, stamp: object) -> None:
        self.stamp, self.taken = stamp, time.time()
        self.sessions: dict[str, SessionRow] = {}
        self.fault: PlateauError | None = None
        self._children: dict[str, list[str]] = {}
        try:
            if any(file_stamp(path)[2:]):
                with opened(path) as db:
                    self._read(db)
        except PlateauError as error:
            self.sessions, self.fault = {}, error

    def _read(self, db: sqlite3.Connection) -> None:
        self.sessions = {row.id: row for row in session_rows(db)}
        for row in self.sessions.values():
            self._children.setdefault(row.parent, []).append(row.id)
        for table in ("message", "part"):
            for session, updated, newest in db.execute(_WRITING.format(table)):
                if found := self.sessions.get(session):
                    found.updated = max(found.updated, milliseconds(updated))
                    found.newest_rows += (newest,)

    def main_sessions(self) -> list[SessionRow]:
        """The host keeps our workers' sessions too, and they are no person's."""
        rows = (self.sessions[session] for session in self._children.get("", ()))
        return [row for row in rows if row.title != WORKER_TITLE]

    def subagents(self, session: str) -> list[SessionRow]:
        """At any depth."""
        found = [session]
        for parent in found:
            found += (child for child in self._children.get(parent, ()) if child != session)
        return [self.sessions[child] for child in found[1:]]


_catalogues: dict[str, Catalogue] = {}


def catalogue_of(path: str) -> Catalogue:
    """It is asked about each session in turn, and opens the database only after a write."""
    stamp = (file_stamp(path), file_stamp(path + "-wal"))
    settled = max((each[1] / 1e9 for each in stamp if each), default=0) + _COMMIT_SECONDS
    known = _catalogues.get(path)
    if known is None or known.stamp != stamp or known.taken < settled < time.time():
        known = _catalogues[path] = Catalogue(path, stamp)
    return known
