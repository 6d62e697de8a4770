"""Copies of files' bytes, kept by digest in a folder outside the project. On the hook path."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from plateau_core.authority.storage import VERSION
from plateau_core.content.digests import EXECUTABLE, LINK, short_hash
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp, read_bytes
from plateau_core.progress import each_of

_BLOBS = "blobs.sqlite"
_MAX_FILE_BYTES = 64 * 1024 * 1024
# Past this much, a file that the last commit also holds is left to git.
_ROOM_FOR_COMMITTED = 16 * 1024 * 1024
_MOST_COMMITTED = 5_000


def keep_blobs(
    root: str,
    files: Mapping[str, str],
    folder: str,
    committed: Callable[[], Collection[str]] = tuple,
) -> None:
    """`committed` names the files that git has as they are. It is asked only if room runs out."""
    with _opened(folder) as db:
        known = {digest for (digest,) in db.execute("SELECT digest FROM blobs")}
        room = _ROOM_FOR_COMMITTED - os.path.getsize(os.path.join(folder, _BLOBS))
        left_to_git = None
        for path, digest in each_of(files.items(), "Keeping a snapshot"):
            if digest.startswith(LINK) or digest.removesuffix(EXECUTABLE) in known:
                continue
            if room < 0 or len(files) > _MOST_COMMITTED or _is_large(root, path):
                left_to_git = committed() if left_to_git is None else left_to_git
                if path in left_to_git:
                    continue
            if (data := present_bytes(root, path)) is not None:
                packed = zlib.compress(data, 1)
                room -= len(packed)
                db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (short_hash(data), packed))


def _is_large(root: str, path: str) -> bool:
    return (file_stamp(os.path.join(root, path)) or (0,))[-1] > _ROOM_FOR_COMMITTED // 4


def keep_only_blobs(folder: str, digests: Iterable[str]) -> None:
    needed = {digest.removesuffix(EXECUTABLE) for digest in digests}
    with _opened(folder) as db:
        unused = [row for row in db.execute("SELECT digest FROM blobs") if row[0] not in needed]
        db.executemany("DELETE FROM blobs WHERE digest = ?", unused)


def read_blob(folder: str, digest: str) -> bytes | None:
    if os.path.exists(path := os.path.join(folder, _BLOBS)):
        with suppress(sqlite3.Error, zlib.error), closing(sqlite3.connect(path)) as db:
            row = db.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
            return zlib.decompress(row[0]) if row else None
    return None


def present_bytes(root: str, path: str) -> bytes | None:
    """None for a file that is gone, unreadable or too large to keep."""
    with suppress(PlateauError):
        return read_bytes(os.path.join(root, path), _MAX_FILE_BYTES)
    return None


@contextmanager
def _opened(folder: str) -> Iterator[sqlite3.Connection]:
    path = os.path.join(folder, _BLOBS)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    try:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"PRAGMA user_version = {VERSION}")
            db.execute("CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB)")
            yield db
    except sqlite3.Error as error:
        cause = f"cannot keep a snapshot ({error})"
        raise PlateauError(cause, file=path, fix="free some space, or delete this file") from error
