import sqlite3
from contextlib import closing

import pytest

from plateau_bridge.ingest import original_store
from plateau_bridge.ingest.importer import Importer, catch_up
from plateau_bridge.memory.notes import statements
from plateau_bridge.store.connection import reading
from plateau_bridge.store.memory_tables import DECISION
from tests.support.store import imported, session_of, stored
from tests.support.transcripts import Transcript

TABLES = """PRAGMA journal_mode = WAL;
CREATE TABLE receipts (id INTEGER PRIMARY KEY, ts, session_id, agent, tool, target, kind, outcome,
    detail, measure_value, tool_use_id);
CREATE TABLE nodes (key, kind, last_detail);
CREATE TABLE edges (src, rel, dst, rid);
CREATE TABLE decisions (id INTEGER PRIMARY KEY, ts, session_id, agent, text);
CREATE TABLE reasons (rid INTEGER PRIMARY KEY, text);
CREATE TABLE compactions (session_id, k, ts);
INSERT INTO receipts
VALUES (1, 1, 's', 'main', 'Read', 'a.py', 'file', 'read', '', 'sha256:1', 'c1');
INSERT INTO edges VALUES ('a.py', 'reveals', 'read:a.py:apply_tax', 1);
INSERT INTO nodes VALUES ('read:a.py:apply_tax', 'read', 'amount');
INSERT INTO decisions VALUES (1, 2, 's', 'main', 'keep cents');
INSERT INTO compactions VALUES ('s', 0, 3);"""
FAILURE = """INSERT INTO receipts
VALUES (NULL, 4, 's', 'subagent:Plan', 'Bash', 'pytest', 'test', 'fail', 'KeyError', NULL, NULL)"""


@pytest.fixture
def index(project):
    path = project.write(".plateau/index.sqlite", "")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(TABLES)
    return path


def test_it_is_imported_and_left_exactly_as_it_was(project, index):
    before = index.read_bytes()
    (receipt,) = imported(project.root)
    assert (receipt.kind, receipt.file, receipt.hash) == ("read", "a.py", "sha256:1")
    assert session_of(project.root, "s").compactions == 1
    with reading(project.root) as db:
        assert [node.text for node in statements(db, "s", DECISION)] == ["keep cents"]
    assert index.read_bytes() == before and list(index.parent.glob("index*")) == [index]


def test_the_names_that_it_learned_can_be_looked_up(project, index):
    catch_up(project.root)
    assert "a.py" in project.plateau("lookup", "apply_tax").stdout


def test_new_rows_arrive_while_the_original_holds_it_open(project, index, monkeypatch):
    follower = Importer(project.root)
    follower.catch_up()
    with closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute(FAILURE)
        db.execute("INSERT INTO reasons VALUES (1, 'See it.')")
        assert follower.catch_up().receipts == 1
        monkeypatch.setattr(
            original_store, "connect", None
        )  # opening it again would loop a watcher
        assert follower.catch_up().sessions == catch_up(project.root).sessions == []
    read, test = stored(project.root)
    assert (read.reason, test.agent, test.outcome) == ("See it.", "subagent:Plan", "fail")


def test_many_pages(project, index):
    with closing(sqlite3.connect(index)) as db:
        db.executescript(f"BEGIN; {';'.join([FAILURE] * 450)}; COMMIT")
    assert len(imported(project.root)) == 451


def test_a_session_known_from_its_transcript_is_not_doubled(project, index):
    with closing(sqlite3.connect(index, isolation_level=None)) as db:
        db.execute(FAILURE)
    log = Transcript(project.root, "s")
    log.read("a.py", call_id="c1")
    log.compact()
    log.bash("pytest")
    assert [each.hash for each in imported(project.root)] == ["sha256:1", None]
    assert session_of(project.root, "s").compactions == 1


def test_a_corrupt_one_is_named_and_the_rest_goes_on(project, index):
    index.write_bytes(b"garbage" * 1000)
    Transcript(project.root).bash("ls")
    report = catch_up(project.root)
    assert report.receipts == 1 and [problem.file for problem in report.problems] == [str(index)]
    assert index.read_bytes() == b"garbage" * 1000
