"""A store that is damaged, deleted, too new or too big."""

import os
import shutil
import time
from pathlib import Path

import pytest

from plateau_bridge.ingest.importer import Importer, catch_up
from plateau_bridge.store import connection, schema
from plateau_bridge.store.connection import store_path, transaction, writing
from plateau_bridge.store.reader import StoreReader
from plateau_bridge.store.receipts import Filter, count_receipts
from plateau_core.errors import PlateauError
from tests.support.hooks import Agent
from tests.support.store import execute, imported, report_call, stored
from tests.support.transcripts import Transcript

LONG_AGO = time.time() - 200 * 86_400


@pytest.fixture
def store(project):
    Transcript(project.root).bash("make")
    catch_up(project.root)
    return Path(store_path(project.root))


def test_the_version_is_the_number_of_migrations():
    assert len(schema.MIGRATIONS) == connection.VERSION


@pytest.mark.parametrize("intact", [0, 100, 4096, 20_000])
def test_a_corrupt_store_is_set_aside_and_rebuilt(project, store, intact):
    damaged = store.read_bytes()[:intact].ljust(store.stat().st_size, b"\xa5")
    store.write_bytes(damaged)
    done = project.plateau("receipts")
    assert done.returncode == 0 and "make" in done.stdout
    assert ".plateau/receipts.sqlite: damaged" in done.stderr
    assert store.with_name("receipts.sqlite.damaged").read_bytes() == damaged


def test_the_call_that_meets_a_corrupt_store_is_kept(project, store):
    store.write_bytes(b"not a database" * 100)
    report_call(Agent(project), "c1")
    assert [each.target for each in imported(project.root)] == ["make", "ls"]


@pytest.mark.parametrize("verb", ["receipts", "curve", "import", "prune"])
def test_a_newer_store_is_refused_and_left_alone(project, store, verb):
    execute(store, "PRAGMA user_version = 99")
    before = store.read_bytes()
    done = project.plateau(verb)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "newer plateau-tui" in done.stderr and store.read_bytes() == before


def test_a_newer_store_is_opened_only_once(project, store, monkeypatch):
    execute(store, "PRAGMA user_version = 99")
    for _ in range(2):
        with pytest.raises(PlateauError, match="format 99"):
            StoreReader(project.root).version()
        monkeypatch.setattr(connection, "connect", None)


def test_a_reader_and_an_importer_outlive_the_folder(project, store):
    follower, reader = Importer(project.root), StoreReader(project.root)
    follower.catch_up()
    versions = [reader.version()]
    assert reader.version() == versions[0]
    shutil.rmtree(project.root / ".plateau")
    versions.append(reader.version())
    with reader as db:
        assert count_receipts(db, Filter()) == 0
    follower.catch_up()
    versions.append(reader.version())
    report_call(Agent(project), "c1")
    versions.append(reader.version())
    with reader as db:
        assert count_receipts(db, Filter()) == 2
    assert len(set(versions)) == 4
    reader.close()


def test_a_store_deleted_and_made_again_by_a_hook_is_refilled(project, store):
    follower = Importer(project.root)
    follower.catch_up()
    store.unlink()
    report_call(Agent(project), "c1")
    follower.catch_up()
    assert len(stored(project.root)) == 2


def test_a_full_disk_is_said_plainly_and_loses_nothing(project, store):
    with pytest.raises(PlateauError, match="free some space"), writing(project.root) as db:
        db.execute("PRAGMA max_page_count = 1")
        with transaction(db):
            db.execute("DELETE FROM receipts")
            db.execute("INSERT INTO pruned VALUES (zeroblob(1000000), 0)")
    assert len(stored(project.root)) == 1


def test_a_fifo_or_a_link_in_its_place_is_refused(project, store, tmp_path):
    store.unlink()
    os.mkfifo(store)
    assert "not a regular file" in project.plateau("receipts").stderr
    store.unlink()
    store.symlink_to(tmp_path / "outside")
    assert "leads outside" in project.plateau("import").stderr
    assert not (tmp_path / "outside").exists()


def test_pruning_frees_space_and_lasts(project, store):
    old = Transcript(project.root, start=LONG_AGO)
    for number in range(400):
        old.bash(f"echo {number} " + "x" * 400)
    assert len(imported(project.root)) == 401
    assert project.plateau_json("prune", "--dry-run")["receipts"] == 400
    assert len(stored(project.root)) == 401
    result = project.plateau_json("prune")
    assert result["sessions"] == [old.session] and result["freed"] > 400 * 400
    old.path.write_bytes(old.path.read_bytes().replace(b"\n", b"\r\n"))
    assert [each.target for each in imported(project.root)] == ["make"]
    Transcript(project.root, old.session).bash("resumed")
    assert [(each.id, each.target) for each in imported(project.root)][1:] == [(402, "resumed")]


@pytest.mark.parametrize(("days", "left"), [(90, 1), (0, 2)])
def test_retention_forgets_what_has_long_been_stored_and_idle(project, store, days, left):
    project.write("bridge.toml", f"[retention]\ndays = {days}\n")
    Transcript(project.root, start=LONG_AGO).bash("old")
    assert len(imported(project.root)) == 2
    execute(store, f"UPDATE sessions SET recorded = {LONG_AGO}")
    assert len(imported(project.root)) == left
