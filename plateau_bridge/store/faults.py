"""SQLite's errors as ones fit for people. A damaged store is set aside here."""

from __future__ import annotations

import os
import sqlite3

from plateau_bridge.store.connection import (
    STORE_FILE,
    StoreBusy,
    StoreDamaged,
    StoreUnwritable,
    identity,
    is_busy,
    is_full,
    memory_store,
    store_path,
)
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import FileLock, remove
from plateau_core.root import writable_state_path

_DAMAGE = ("Could not decode", "unsupported file format", "malformed")


def is_damage(error: sqlite3.DatabaseError, db: sqlite3.Connection | None) -> bool:
    # Only corruption is raised as the base class itself.
    if type(error) is sqlite3.DatabaseError or str(error).startswith(_DAMAGE):
        return True
    if db is None or not ("no such" in str(error) or "no column" in str(error)):
        return False
    query, sound = "SELECT sql FROM sqlite_master", memory_store()
    try:  # a slip in one of our own queries must not cost a sound store
        return not set(sound.execute(query)) <= set(db.execute(query))
    except sqlite3.Error:
        return False
    finally:
        sound.close()


def explained(
    error: sqlite3.DatabaseError, root: StrPath, opened: int | None, damaged: bool
) -> PlateauError:
    path = store_path(root)
    if is_busy(error):
        return StoreBusy("locked by another process", file=path, fix="try again")
    if damaged:
        _set_aside(root, opened)
        return StoreDamaged(
            f"damaged ({str(error)[:60]}), so it was set aside as {STORE_FILE}.damaged",
            file=path,
            fix="a new one is built from the transcripts",
        )
    if is_full(error):
        return StoreUnwritable("the disk is full or failing", file=path, fix="free some space")
    if "readonly" in str(error) or "unable to open" in str(error):
        return StoreUnwritable("cannot be written", file=path, fix="make .plateau/ writable")
    return PlateauError(str(error), file=path)


def _set_aside(root: StrPath, opened: int | None) -> None:
    """Move the damaged file away, unless another process already has."""
    path = writable_state_path(root, STORE_FILE)
    with FileLock(writable_state_path(root, "receipts.lock")):
        if opened is None or identity(path) != opened:
            return
        remove(path + "-shm")
        remove(path + ".damaged-wal")
        if os.path.exists(path + "-wal"):
            os.replace(path + "-wal", path + ".damaged-wal")
        os.replace(path, path + ".damaged")
