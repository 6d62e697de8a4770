"""A disk that is really full, a store that stays locked, a wrong clock, and an old SQLite."""

import contextlib
import ctypes
import faulthandler
import os
import sqlite3
import sys
import threading
import time
from pathlib import Path

import pytest

from plateau_bridge.install.register import install_hooks
from plateau_bridge.store import connection
from plateau_bridge.store.connection import store_path, transaction, writing, writing_unless_stuck
from plateau_bridge.store.reader import StoreReader
from plateau_core.clock import DAY
from tests.robustness.apart import apart
from tests.robustness.readers import hook, verb
from tests.robustness.scene import SESSION
from tests.support.plans import armed, row
from tests.support.project import Project
from tests.support.store import imported, stored
from tests.support.transcripts import Transcript
from tests.support.waiting import wait_for
from tests.support.work import Work

NEW_USERS_AND_MOUNTS = 0x10000000 | 0x00020000


def mount_small_disk(folder):
    """In namespaces of this process's own, so that it goes when the process does."""
    user, group, libc = os.getuid(), os.getgid(), ctypes.CDLL(None)
    faulthandler.cancel_dump_traceback_later()  # A process with a second thread is refused.
    if sys.platform != "linux":
        return False
    wait_for(lambda: len(os.listdir("/proc/self/task")) == 1)
    if libc.unshare(NEW_USERS_AND_MOUNTS):
        return False
    maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
    try:
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    except OSError:
        return False
    return not libc.mount(b"none", bytes(folder), b"tmpfs", 0, b"size=4m")


def fill_up(folder):
    with contextlib.suppress(OSError), open(folder / "ballast", "ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def count_receipts(reader):
    with reader as db:
        return db.execute("SELECT count(*) FROM receipts").fetchone()[0]


def leave_log_behind(work):
    """As a writer that was killed does, on a disk with no room to index the log again."""
    path = Path(store_path(work.project.root))
    with writing(work.project.root):
        work.bash("make again")
        kept = {file: file.read_bytes() for file in (path, Path(f"{path}-wal"))}
    for file, data in kept.items():
        file.write_bytes(data)


@pytest.mark.parametrize("with_log", [False, True])
def test_a_really_full_disk_is_named_and_hides_nothing(tmp_path, with_log):
    def on_a_full_disk():
        if not mount_small_disk(tmp_path):
            return None
        os.environ["XDG_STATE_HOME"] = str(tmp_path / "state")
        project = Project.create(tmp_path / "shop")
        install_hooks(project.root)
        armed(project, SESSION, row("T1", "false"))
        work, reader = Work(project, SESSION), StoreReader(project.root)
        work.bash("make")
        leave_log_behind(work) if with_log else work.bash("make again")
        fill_up(tmp_path)
        seen = {"receipts": count_receipts(reader), "version": reader.version()}
        fill_up(tmp_path)
        seen |= {"stop": hook(project.root, "Stop"), "doctor": verb(project.root, "doctor")}
        assert reader.version() == seen["version"]
        (tmp_path / "ballast").unlink()
        work.bash("make once more")
        return seen | {"later": count_receipts(reader)}

    seen = apart(on_a_full_disk)
    if seen is None:
        pytest.skip("cannot mount a tmpfs here")
    assert (seen["receipts"], seen["later"]) == (2, 3)
    assert "the gates went unchecked" in seen["stop"] and "no space left" in seen["stop"]
    assert "FAIL: state" in seen["doctor"] and "Nothing failed" not in seen["doctor"]


def test_no_hook_waits_out_a_store_that_stays_locked(project, monkeypatch):
    Work(project, SESSION).bash("make")
    monkeypatch.setattr(connection, "_STUCK_SECONDS", 0.05)
    waits, when_free = [], connection._when_free

    def noting(db, statement):
        waits.append(db.execute("PRAGMA busy_timeout").fetchone()[0])
        when_free(db, statement)

    with writing(project.root) as holder, transaction(holder):
        monkeypatch.setattr(connection, "_when_free", noting)
        said = [hook(project.root, name) for name in ("Stop", "PreCompact", "SessionEnd")]

    assert len(waits) >= 3 and max(waits) <= 500
    assert "summary" in said[1]


def test_a_hook_still_queues_behind_a_writer_that_gets_on(project, monkeypatch):
    monkeypatch.setattr(connection, "_STUCK_SECONDS", 0.5)
    holding = threading.Event()

    def write_on_and_on():
        with writing(project.root) as db:
            db.execute("BEGIN IMMEDIATE")
            holding.set()
            for number in range(30):
                time.sleep(0.04)
                db.executescript(f"PRAGMA application_id = {number}; BEGIN IMMEDIATE")
            db.commit()

    writer = threading.Thread(target=write_on_and_on)
    writer.start()
    holding.wait(30)
    with writing_unless_stuck(project.root) as db, transaction(db):
        assert db.in_transaction
    writer.join()


def test_a_clock_a_year_ahead_prunes_nothing_recent(project, monkeypatch):
    Transcript(project.root, "recent").bash("make")
    assert len(imported(project.root)) == 1
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 365 * DAY)

    assert len(imported(project.root)) == 1
    work = Work(project)
    work.bash("date")
    work.send("SessionEnd", reason="other")
    assert [receipt.target for receipt in stored(project.root)] == ["make", "date"]


def test_an_old_sqlite_is_named(project, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.7.17")
    assert "SQLite 3.7.17, which is too old" in verb(project.root, "receipts")
