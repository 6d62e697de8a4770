"""The text of protected files as they were pinned, kept so that a change can be shown."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress

from plateau_core.authority.storage import VERSION
from plateau_core.errors import PlateauError
from plateau_core.text import encodable

_FILE = "originals.sqlite"


def keep_originals(folder: str, texts: Iterable[tuple[str, str]]) -> None:
    """Store each text under its digest. One file, since a project may have thousands of tests."""
    path = os.path.join(folder, _FILE)
    rows = ((digest, zlib.compress(encodable(text).encode(), 1)) for digest, text in texts)
    try:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"PRAGMA user_version = {VERSION}")
            db.execute("CREATE TABLE IF NOT EXISTS texts (digest TEXT PRIMARY KEY, text BLOB)")
            db.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?)", rows)
    except sqlite3.Error as error:
        cause = f"cannot keep the protected files ({error})"
        raise PlateauError(cause, file=path, fix="free some space, or delete this file") from error


def original_text(folder: str, digest: str) -> str | None:
    path = os.path.join(folder, _FILE)
    if os.path.exists(path):
        with suppress(sqlite3.Error, zlib.error), closing(sqlite3.connect(path)) as db:
            row = db.execute("SELECT text FROM texts WHERE digest = ?", (digest,)).fetchone()
            return zlib.decompress(row[0]).decode() if row else None
    return None
