"""Keeping the store open to read it again and again, as the app does."""

from __future__ import annotations

import sqlite3
import threading
from types import TracebackType

from plateau_bridge.store.connection import identity, reading, store_path
from plateau_core.errors import StrPath
from plateau_core.files import file_stamp


class StoreReader(reading):
    """One long-lived reader, for a program that watches: each opening raises file events.

    `with reader as db` is one consistent view, and threads take turns. The reader follows the
    store when it is made, deleted or rebuilt.
    """

    def __init__(self, root: StrPath) -> None:
        super().__init__(root)
        self._turn = threading.RLock()
        self._depth = 0
        self._openings = 0
        self._identity = None
        self._state: object = None

    def __enter__(self) -> sqlite3.Connection:
        self._turn.acquire()
        self._depth += 1
        if self._db is not None and self._depth > 1:
            return self._db
        is_replaced = self._identity != identity(store_path(self._root))
        # A frozen view, as on a full disk, does not see later writes.
        if self._db is None or is_replaced or (self._frozen and self._state != self._written()):
            self.close()
            self._openings += 1
            db = super().__enter__()
            self._state = self._written()
        else:
            db = self._db
        db.execute("BEGIN")
        return db

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            self._depth -= 1
            if isinstance(error, sqlite3.DatabaseError):
                super().__exit__(kind, error, trace)
            elif self._db is not None and not self._depth:
                self._db.rollback()
        finally:
            self._turn.release()

    def _written(self) -> object:
        """By the log's size if it has one, since readers too make and touch it."""
        path = store_path(self._root)
        return sum(file_stamp(path + "-wal")[-1:]) or file_stamp(path)

    def version(self) -> tuple[int, int]:
        """A value that changes whenever the store does. It costs microseconds."""
        with self as db:
            return self._openings, db.execute("PRAGMA data_version").fetchone()[0]

    def close(self) -> None:
        with self._turn:
            super().close()
