"""A real `plateau import` process, with hooks beside it and kills in the middle of it."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from bench.fixtures import session_name, write_transcript
from plateau_bridge.hosts.claude_code.calls import call_events
from plateau_bridge.hosts.reading import transcript_events
from plateau_bridge.ingest import batches, import_run
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.ingest.recorder import Recorder, record_live
from plateau_bridge.model.events import HOOK, Origin, Request
from plateau_bridge.store.connection import memory_store, reading, store_path
from plateau_bridge.store.receipts import Filter, count_receipts
from plateau_core.settings.load import load_settings
from tests.support.project import BIN
from tests.support.store import imported
from tests.support.transcripts import Transcript


def count(root):
    with reading(root) as db:
        return count_receipts(db, Filter())


@contextmanager
def import_under_way(root):
    before = count(root)
    with subprocess.Popen([BIN / "plateau", "import"], cwd=root, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None and count(root) == before:
            time.sleep(0.003)
        yield job


def test_hooks_get_their_turn_during_an_import(project):
    calls = write_transcript(project.root, 15).read_text().count('"tool_use"')
    with import_under_way(project.root):
        for number in range(3):
            events = call_events(Origin("live", HOOK), time.time(), f"c{number}", "Bash", {}, "")
            record_live(project.root, events)
    receipts = sorted(imported(project.root), key=lambda receipt: receipt.id)
    assert len(receipts) == calls + 3 and receipts[-1].session != "live"


def test_an_import_killed_again_and_again_ends_complete(project):
    calls = write_transcript(project.root, 8).read_text().count('"tool_use"')
    endings, helpers = [], []
    for _ in range(3):
        with import_under_way(project.root) as job:
            helpers += psutil.Process(job.pid).children()
            job.kill()
        endings.append(job.returncode)
    assert -signal.SIGKILL in endings
    assert helpers or os.cpu_count() == 1
    for helper in helpers:
        with suppress(psutil.NoSuchProcess):
            while helper.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
    assert len(imported(project.root)) == count(project.root) == calls
    with reading(project.root) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert db.execute("SELECT count(*) FROM steps").fetchone() == (calls,)


def test_a_late_turn_asks_no_more_of_the_store_than_an_early_one(project):
    log, db, steps = Transcript(project.root), memory_store(), []
    recorder = Recorder(db, project.root, load_settings(project.root))
    for number in range(120):
        log.prompt(f"Try it for the {number}th time")
        log.prompt("<task-notification>done</task-notification>")
        log.bash("./deploy", f"Error: no host {number}", failed=True)
    events = list(transcript_events(log.path, []))
    starts = [place for place, event in enumerate(events) if type(event) is Request]

    def work_for(turns):
        steps.clear()
        recorder.record(events[starts[turns.start] : starts[turns.stop]])
        return len(steps)

    db.set_progress_handler(lambda: steps.append(None), 1)
    _, early, _, late = map(work_for, (range(5), range(5, 15), range(15, 105), range(105, 115)))
    assert late < 1.1 * early


def learned(root):
    """And start afresh."""
    tables = ("receipts", "steps", "requests", "knowledge", "sightings", "arrows", "bookmarks")
    with reading(root) as db:
        rows = [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    os.remove(store_path(root))
    return rows


@pytest.mark.parametrize("mishap", ["none", "the reader dies", "another import overtakes"])
def test_a_second_process_changes_nothing_that_is_stored(project, monkeypatch, mishap):
    for number in range(3):
        write_transcript(project.root, 1.2, session_name(number))
    project.write("pickle.py", "raise SystemExit")
    monkeypatch.chdir(project.root)
    catch_up(project.root)
    alone, own, sent = learned(project.root), [], []
    monkeypatch.setattr(import_run, "_WORTH_A_PROCESS_BYTES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(import_run, "batches_of", lambda r: own.append(r) or batches.batches_of(r))
    others = set(psutil.Process().children())

    def progress(done, total):
        sent.append(done)
        if len(sent) == 1 and mishap == "the reader dies":
            (set(psutil.Process().children()) - others).pop().kill()
        elif len(sent) == 1 and mishap == "another import overtakes":
            turns = iter([False] * 3)
            catch_up(project.root, cancelled=lambda: next(turns, True))

    assert catch_up(project.root, progress).problems == []
    assert learned(project.root) == alone
    assert set(psutil.Process().children()) == others
    assert mishap != "none" or own == []
