"""Opening the store, and taking turns to write to it. On the hook path."""

from __future__ import annotations

import os
import sqlite3
import time

from plateau_core.errors import NewerFormat, PlateauError, StrPath
from plateau_core.files import (
    FileLock,
    file_stamp,
    modified_at,
    refuse_irregular,
    remove,
    write_atomic,
)
from plateau_core.root import is_inside, state_path, writable_state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

STORE_FILE = "receipts.sqlite"
_MADE = "-made"  # an empty file beside the store, as old as it is
VERSION = 2
WAIT_SECONDS = 10.0
_STUCK_SECONDS = 1.0
_READER_SECONDS = 2.0  # a writer holds up no reader, unless it has taken the whole file
_OLDEST_SQLITE = (3, 24)  # for ON CONFLICT DO UPDATE
_POLL_SECONDS = 0.002
_KEPT_WAL_BYTES = 8 * 1024 * 1024
_NO_ROOM = "free some space, or see `plateau doctor`"
_FROZEN = "immutable=1"
_DAMAGE = ("Could not decode", "unsupported file format", "malformed")

# Opening a store raises file events, so a watcher that kept trying one of these would never rest.
_too_new: dict[tuple[int, ...], int] = {}


class StoreBusy(PlateauError):
    """Another process held the store for longer than we would wait."""


class StoreDamaged(PlateauError):
    """The store was corrupt and has been set aside. Trying again starts a new one."""


class StoreUnwritable(PlateauError):
    """The disk is full or the checkout is read-only. What is stored can still be read."""


def store_path(root: StrPath) -> str:
    return state_path(root, STORE_FILE)


def identity(path: str) -> int | None:
    """What tells this file from a later one of the same name, or None if it is missing."""
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def generation(root: StrPath) -> tuple[int | None, float] | None:
    """As `identity`, for one who does not hold the file open: a new file may reuse its inode."""
    path = store_path(root)
    if not os.path.exists(path):
        return None
    return identity(path), modified_at(path + _MADE) or 0


def memory_store() -> sqlite3.Connection:
    """An empty store that touches no disk."""
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    _migrate(db)
    return db


class transaction:
    """A write transaction for a `with` block. Inside another, it joins that one."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __enter__(self) -> sqlite3.Connection:
        self._outermost = not self._db.in_transaction
        if self._outermost:
            _when_free(self._db, "BEGIN IMMEDIATE")
        return self._db

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._outermost and self._db.in_transaction:
            self._db.execute("ROLLBACK" if kind else "COMMIT")


def make_way() -> None:
    """Between the transactions of a long job, so that a waiting hook takes its turn."""
    time.sleep(2 * _POLL_SECONDS)


class _Opened:
    """A connection for a `with` block, in which SQLite's errors become ones fit for people."""

    def __init__(self, root: StrPath, wait: float = WAIT_SECONDS) -> None:
        self._root = root
        self._wait = wait
        self._db: sqlite3.Connection | None = None
        self._frozen = False

    def __enter__(self) -> sqlite3.Connection:
        self._identity = identity(store_path(self._root))
        try:
            if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
                oldest = ".".join(map(str, _OLDEST_SQLITE))
                cause = f"this Python has SQLite {sqlite3.sqlite_version}, which is too old"
                raise PlateauError(cause, fix=f"install with a Python that has {oldest} or later")
            return self._open()
        except BaseException as error:
            if not isinstance(error, sqlite3.DatabaseError):
                self.close()
            self.__exit__(type(error), error, None)
            raise

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not isinstance(error, sqlite3.DatabaseError):
            self.close()
            return
        # A frozen view takes no lock, so another's write can look like damage to it.
        damaged = not self._frozen and _is_damage(error, self._db)
        self.close()
        raise _explained(error, self._root, self._identity, damaged) from error

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _open(self) -> sqlite3.Connection:
        raise NotImplementedError

    def _connect(self, options: str) -> sqlite3.Connection:
        path = store_path(self._root)
        if _too_new and (version := _too_new.get(file_stamp(path))):
            raise NewerFormat(path, version)
        self._frozen = options == _FROZEN
        self._db = connect(path, options, self._wait)
        return self._db


class writing(_Opened):
    """`with writing(root) as db`: the store, made if need be. Write inside `transaction(db)`."""

    def _open(self) -> sqlite3.Connection:
        path = writable_state_path(self._root, STORE_FILE)
        db = self._connect("mode=rwc")
        version = _version(db, path)
        if version <= 0:
            _when_free(db, "PRAGMA auto_vacuum = INCREMENTAL")
            _when_free(db, "PRAGMA journal_mode = WAL")
            _migrate(db)
            write_atomic(path + _MADE, "")
        elif version < VERSION:
            _migrate(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"PRAGMA journal_size_limit = {_KEPT_WAL_BYTES}")
        return db


class writing_unless_stuck(writing):
    """For a hook: it queues behind writers that are committing, but not behind one that is not."""

    def __init__(self, root: StrPath) -> None:
        super().__init__(root, _STUCK_SECONDS)

    def _open(self) -> sqlite3.Connection:
        db, deadline = super()._open(), time.monotonic() + WAIT_SECONDS
        while True:
            seen = _commits(db)
            try:
                with transaction(db):
                    break
            except sqlite3.OperationalError as error:
                if not is_busy(error) or _commits(db) == seen or time.monotonic() > deadline:
                    raise
        db.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")
        return db


def _commits(db: sqlite3.Connection) -> object:
    return db.execute("PRAGMA data_version").fetchone()


class reading(_Opened):
    """`with reading(root) as db`: the store, or an empty one if there is none. It makes nothing."""

    def __init__(self, root: StrPath) -> None:
        super().__init__(root, _READER_SECONDS)

    def _open(self) -> sqlite3.Connection:
        if self._identity is not None and (db := self._stored(store_path(self._root))):
            db.execute("PRAGMA query_only = ON")
            return db
        self.close()
        self._identity = None
        self._db = memory_store()
        return self._db

    def _stored(self, path: str) -> sqlite3.Connection | None:
        """Even a reader makes files beside the store. Where it cannot, it takes a frozen view."""
        if not is_inside(self._root, path):
            raise PlateauError("leads outside the project", file=path, fix="remove the link")
        read_only = not os.access(state_path(self._root), os.W_OK)
        try:
            db = self._connect(_FROZEN if read_only and _is_whole(path) else "mode=rw")
            version = _version(db, path)
        except sqlite3.OperationalError as error:
            if not is_full(error):
                raise
            self.close()
            db = self._connect(_FROZEN) if _is_whole(path) else self._copied_with_log()
            version = _version(db, path)
        if version and version < VERSION:
            return self._upgraded(db)
        return db if version else None

    def _upgraded(self, db: sqlite3.Connection) -> sqlite3.Connection:
        """An earlier release's store: in place, or as a copy in memory if it cannot be written."""
        db.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")
        try:
            _migrate(db)
            return db
        except sqlite3.OperationalError as error:
            if not (is_full(error) or "readonly" in str(error)):
                raise
        _migrate(copy := self._copied(db))
        return copy

    def _copied_with_log(self) -> sqlite3.Connection:
        """With the store to itself for a moment, SQLite needs no file to index the log in."""
        db = self._connect("mode=rw")
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return self._copied(db)

    def _copied(self, db: sqlite3.Connection) -> sqlite3.Connection:
        db.execute("PRAGMA user_version")  # a backup would wait for a lock for ever
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        db.backup(copy)
        self.close()
        self._db, self._frozen = copy, True
        return copy


def connect(path: str, options: str, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    for file in (path, path + "-journal", path + "-wal", path + "-shm"):
        refuse_irregular(file)
    name = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return sqlite3.connect(
        f"file:{name}?{options}",
        timeout=wait,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )


def _is_whole(path: str) -> bool:
    """Whether the file holds everything, with nothing waiting in its log."""
    return not any(file_stamp(path + "-wal")[-1:])


def _version(db: sqlite3.Connection, path: str) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        _too_new[file_stamp(path)] = version
        raise NewerFormat(path, version)
    return version


def _migrate(db: sqlite3.Connection) -> None:
    from plateau_bridge.store.schema import MIGRATIONS

    with transaction(db):
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version <= 0 and (version or db.execute("SELECT 1 FROM sqlite_master").fetchone()):
            raise sqlite3.DatabaseError("it is some other database")
        for statements in MIGRATIONS[version:]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {max(version, VERSION)}")


def _when_free(db: sqlite3.Connection, statement: str) -> None:
    """Run a statement that needs the write lock.

    SQLite's own wait backs off to 100 ms, and would miss the gaps that a long import leaves.
    """
    wait_ms = db.execute("PRAGMA busy_timeout").fetchone()[0]
    deadline = time.monotonic() + wait_ms / 1000
    db.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                db.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if not is_busy(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(_POLL_SECONDS)
    finally:
        db.execute(f"PRAGMA busy_timeout = {wait_ms}")


def is_busy(error: sqlite3.Error) -> bool:
    return "locked" in str(error) or "locking protocol" in str(error)


def is_full(error: sqlite3.Error) -> bool:
    """With no room for the index of its log, SQLite says only "disk I/O error"."""
    return "disk is full" in str(error) or "disk I/O" in str(error)


def _is_damage(error: sqlite3.DatabaseError, db: sqlite3.Connection | None) -> bool:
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


def _explained(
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
        return StoreUnwritable("the disk is full or failing", file=path, fix=_NO_ROOM)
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
