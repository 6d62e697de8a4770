"""The store that 0.1.0 wrote gains its turns, with or without its transcripts."""

import os
import signal
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from plateau_bridge.hosts.claude_code.transcripts import open_reader
from plateau_bridge.ingest import batches
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.turns import list_turns
from plateau_bridge.store import connection, rows
from plateau_bridge.store.connection import reading, store_path
from tests.formats.freeze import SAMPLES, thaw
from tests.support.transcripts import Transcript


@pytest.fixture
def old(project):
    """Every row of the released sample, by table."""
    thaw(SAMPLES / "0.1.0", project)
    return dump(project)


def dump(project):
    with closing(sqlite3.connect(store_path(project.root))) as db:
        db.row_factory = sqlite3.Row
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            name: [dict(row) for row in db.execute(f"SELECT * FROM {name}")] for (name,) in names
        }


def rewrite_transcript(project, old, path=None):
    """The sample's session, in which the last call turns out to have hidden a failure."""
    request, source = old["requests"][0], old["bookmarks"][0]["source"]
    log = Transcript(project.root, request["session"], start=request["time"] - 1, path=path)
    log.prompt(request["text"], uuid=request["line_id"])
    first, second, last = (row["call_id"] for row in old["receipts"])
    log.edit("export.py", call_id=first)
    log.bash("pytest -q", "1 failed in 0.1s", failed=True, call_id=second)
    log.bash("tsc | head", "a.ts(1,1): error TS2304: Cannot find name 'x'.", call_id=last)
    log.say("Done.")
    log.line("ai-title", aiTitle="The export")
    with closing(sqlite3.connect(store_path(project.root))) as db, db:
        # As 0.1.0 left it, having read to the end.
        *_, end = open_reader(str(log.path), log.session).passages()
        update = "UPDATE bookmarks SET source = ?, place = ? WHERE source = ?"
        db.execute(update, (str(log.path), end.bookmark(), source))


def assert_gained(project, old):
    catch_up(project.root)
    new = dump(project)
    assert [(r["id"], r["call_id"]) for r in new["receipts"]] == [
        (r["id"], r["call_id"]) for r in old["receipts"]
    ]
    assert [row["outcome"] for row in new["receipts"]] == ["ok", "fail", "fail"]
    assert new["sessions"][0]["failures"] == 2
    assert new["titles"][0]["text"] == "The export"
    assert "use the csv module in write_row" in [row["text"] for row in new["knowledge"]]
    assert (new["injections"], new["snapshots"]) == (old["injections"], old["snapshots"])
    with reading(project.root) as db:
        turn = list_turns(db, old["sessions"][0]["id"])[0]
    assert (turn.reply, [check.outcome for check in turn.checks]) == ("Done.", ["fail", "fail"])


def test_without_its_transcript_it_keeps_every_row_and_still_has_its_checks(project, old):
    catch_up(project.root)
    with reading(project.root) as db:
        turn = list_turns(db, old["sessions"][0]["id"])[0]
    assert [(check.kind, check.outcome) for check in turn.checks] == [("test", "fail")]
    new = dump(project)
    for table, before in old.items():
        after = [
            {key: row[key] for key in was} for was, row in zip(before, new[table], strict=True)
        ]
        assert after == before, table


def test_with_its_transcript_it_gains_turns_and_is_corrected(project, old):
    rewrite_transcript(project, old)
    assert_gained(project, old)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("during", ["the tables", "the reading"])
def test_a_kill_midway_costs_nothing(project, old, during, tmp_path):
    rewrite_transcript(project, old, tmp_path / "imported-by-name.jsonl")
    if not (child := os.fork()):
        die = partial(os.kill, os.getpid(), signal.SIGKILL)
        connect = connection.connect

        def doomed(*arguments):
            db = connect(*arguments)
            db.set_trace_callback(lambda sql: "CREATE TABLE commits" in sql and die())
            return db

        try:
            if during == "the tables":
                connection.connect = doomed
            batches._BATCH_EVENTS = 2
            rows.put_reply = lambda *_: die()
            catch_up(project.root)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert ("titles" in dump(project)) == (during == "the reading")
    assert_gained(project, old)


@pytest.mark.skipif(os.getuid() == 0, reason="root can write anywhere")
def test_one_that_cannot_be_written_is_still_read(project, old):
    (project.root / ".plateau").chmod(0o500)
    try:
        with reading(project.root) as db:
            assert list_turns(db, old["sessions"][0]["id"])
    finally:
        (project.root / ".plateau").chmod(0o700)
    assert dump(project) == old
