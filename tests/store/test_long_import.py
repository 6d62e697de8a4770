"""A real `plateau import` process, with hooks beside it and kills in the middle of it."""

import signal
import subprocess
import time
from contextlib import contextmanager

from bench.fixtures import write_transcript
from plateau_bridge.hosts.claude_code.calls import call_events
from plateau_bridge.ingest.recorder import record_live
from plateau_bridge.model.events import HOOK, Origin
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, count_receipts
from tests.support.project import BIN
from tests.support.store import imported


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
    endings = []
    for _ in range(3):
        with import_under_way(project.root) as job:
            job.kill()
        endings.append(job.returncode)
    assert -signal.SIGKILL in endings
    assert len(imported(project.root)) == count(project.root) == calls
    with reading(project.root) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert db.execute("SELECT count(*) FROM steps").fetchone() == (calls,)
