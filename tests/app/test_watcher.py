"""The real watcher on real folders."""

import os
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import watchfiles

from plateau_core.root import authority_dir
from plateau_tui.runtime import polling
from plateau_tui.runtime.section import Trigger
from plateau_tui.runtime.watched import classify, source_folders, state_folders
from plateau_tui.runtime.watcher import Watcher
from tests.support.transcripts import Transcript
from tests.support.waiting import wait_for


class Watching:
    def __init__(self, root, list_folders):
        self.seen, self.stopping = [], threading.Event()
        self.watcher = Watcher(root, list_folders, self.seen.append, self.stopping, step_ms=10)
        self.watcher.start()
        assert self.watcher.ready.wait(30)

    def expect(self, change, cause):
        self.seen.clear()
        cause()
        wait_for(lambda: any(change & seen for seen in self.seen))


@pytest.fixture
def watch(project):
    started = []

    def start(list_folders):
        started.append(Watching(project.root, list_folders))
        return started[-1]

    yield start
    for watching in started:
        watching.stopping.set()
        watching.watcher.join(30)
        assert not watching.watcher.is_alive()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (".plateau/control/PLAN.md", Trigger.STATE),
        ("qa-artifacts/orch/r1/kpis.jsonl", Trigger.RUNS),
    ],
)
def test_a_folder_may_be_missing_then_deleted_then_made_again(project, watch, name, change):
    watching = watch(state_folders)
    for round_ in range(3):
        watching.expect(change, lambda: project.write(name, "first"))
        watching.expect(change, lambda: project.write(name, "second"))
        watching.expect(change, lambda: shutil.rmtree(project.root / name.split("/")[0]))
        assert watching.watcher.is_alive(), round_


def test_the_authority_record_and_transcripts_are_seen_before_their_folders_exist(project, watch):
    watching = watch(state_folders)
    record = Path(authority_dir(project.root), "armed.json")

    def arm():
        record.parent.mkdir(parents=True)
        record.write_text("{}")

    watching.expect(Trigger.STATE, arm)
    watching.expect(Trigger.TRANSCRIPTS, lambda: Transcript(project.root).prompt("hello"))


def test_source_edits_new_folders_and_branches_are_seen(project, watch):
    watching = watch(source_folders)
    watching.expect(Trigger.SOURCE, lambda: project.write("README.md", "edited"))
    watching.expect(Trigger.SOURCE, lambda: project.write("src/deep/new.py", "1"))
    watching.expect(Trigger.SOURCE, lambda: project.write("src/deep/new.py", "2"))
    watching.expect(Trigger.SOURCE, lambda: project.git("switch", "-qc", "topic"))


def test_ignored_folders_are_not_watched_but_a_project_inside_one_is(tmp_path, project):
    project.write(".gitignore", "node_modules/\n")
    for name in ("node_modules/a/b.js", "src/a.py", ".plateau/signal.json"):
        project.write(name, "")
    moved = Path(shutil.move(project.root, tmp_path / "node_modules")).resolve()
    watched = {str(Path(folder).relative_to(moved)) for folder in source_folders(moved)}
    assert watched == {".", "src", ".git"}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("signal.json", Trigger.STATE),
        ("receipts.sqlite-wal", Trigger.DATABASE_FILES),
        ("index.sqlite-shm", Trigger.DATABASE_FILES),
        ("signal.lock", Trigger(0)),
        (".signal.json.1a2b.tmp", Trigger(0)),
    ],
)
def test_what_a_file_in_the_state_folder_means(project, name, change):
    path = project.write(f".plateau/{name}", "")
    assert classify(state_folders(project.root), str(path)) == change


def test_without_file_events_it_looks_regularly(project, watch, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    watch(source_folders).expect(Trigger.SOURCE, lambda: project.write("README.md", "edited"))


def test_polling_sees_a_write_that_keeps_the_size_and_the_second(project, watch, monkeypatch):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    monkeypatch.setattr(polling, "_SHORTEST_REST", 0.1)
    watching = watch(source_folders)

    def write(text):
        os.utime(project.write("README.md", text), (1_700_000_000,) * 2)

    def is_quiet():
        watching.seen.clear()
        return not watching.stopping.wait(0.3) and not watching.seen

    for text in ("right", "wrong"):
        watching.expect(Trigger.SOURCE, lambda: write(text))  # noqa: B023
        wait_for(is_quiet)
    watching.expect(Trigger.SOURCE, lambda: project.write("src/deep/new.py", "1"))
    wait_for(is_quiet)
    watching.expect(Trigger.SOURCE, lambda: project.write("src/deep/new.py", "2"))


@pytest.mark.parametrize(("folder", "polled"), [("/mnt/c/shop", True), ("/mnt/code/shop", False)])
def test_under_wsl_only_the_drives_of_windows_are_polled(monkeypatch, folder, polled):
    mounts = [SimpleNamespace(mountpoint=p, fstype=t) for p, t in (("/", "ext4"), ("/mnt/c", "9p"))]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    assert polling.needs_polling(Path(folder)) is polled
