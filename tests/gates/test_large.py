"""What is done only in a large project, with the thresholds lowered to meet a small one."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from plateau_core import progress
from plateau_core.authority.storage import record_path
from plateau_core.changes import moments
from plateau_core.content import digests, kept_listing, listing, scanner
from plateau_core.content.scanner import measure
from plateau_core.looks import OneLook
from plateau_core.processes import run_process
from plateau_core.proof import snapshot
from plateau_core.protected.steering import test_sources as sources_of_tests
from plateau_core.tasks import verify as verifying
from plateau_core.tasks.quick_status import _kept, _still_true, quick_status
from plateau_core.tasks.quick_status_kept import READING
from plateau_core.tasks.status import task_status
from tests.gates.test_content import settled
from tests.support.app import running, until
from tests.support.plans import approved, row
from tests.support.project import Project
from tests.support.waiting import wait_for


@pytest.fixture
def large(project, monkeypatch):
    monkeypatch.setattr(kept_listing, "LARGE", 1)
    monkeypatch.setattr(verifying, "_MANY_FILES", 1)
    monkeypatch.setattr(verifying, "_SECONDS_A_FILE", 1000)
    for name in ("src/app.py", "tests/test_app.py"):
        project.write(name, "x = 1\n")
    project.commit()
    return project


def in_another_process(project):
    scanner._scanner.cache_clear()
    return measure(project.root)


def test_the_listing_outlives_edits_and_a_refresh_of_the_index(large, monkeypatch):
    before = settled(large)
    monkeypatch.setattr(kept_listing, "list_files", None)
    os.replace(large.write("src/new", "x = 2\n"), large.root / "src/app.py")
    large.git("add", "-u")

    after = in_another_process(large)
    assert scanner.differing(before.digests, after.digests) == ["src/app.py"]
    assert after.tracked == before.tracked


def test_git_is_asked_about_a_touched_index_by_one_process_only(large, monkeypatch):
    before = settled(large)
    large.write("src/app.py", "x = 2\n")
    large.git("add", "-u")
    settled(large)
    monkeypatch.setattr("plateau_core.git.git", None)

    assert in_another_process(large).tracked == before.tracked


def test_a_kept_listing_hides_no_new_file_or_rule(large, home):
    assert sources_of_tests(settled(large)) == {"tests/test_app.py"}
    large.write("tests/test_new.py", "")
    assert len(sources_of_tests(in_another_process(large))) == 2

    settled(large)
    (home / "rules").write_text("test_new.py\n")
    large.git("config", "core.excludesFile", str(home / "rules"))
    assert sources_of_tests(in_another_process(large)) == {"tests/test_app.py"}

    settled(large)
    large.git("add", "-f", "tests/test_new.py")
    assert "tests/test_new.py" in in_another_process(large).digests


@pytest.mark.parametrize("field", [*kept_listing._FIELDS, "files", "untracked"])
def test_a_damaged_listing_is_made_again(large, field):
    before = settled(large)
    kept = Path(record_path(large.root, "listing.json"))
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {field: None}))
    large.write("src/app.py", "x = 2\n")

    after = in_another_process(large)
    assert scanner.differing(before.digests, after.digests) == ["src/app.py"]
    assert json.loads(kept.read_text())[field] is not None


def test_a_file_made_while_git_is_listing_is_found_at_the_next_look(large, monkeypatch):
    def walk_after_a_write(*given, walk=listing._walk_named):
        monkeypatch.setattr(listing, "_walk_named", walk)
        large.write("src/late.py", "")
        return walk(*given)

    monkeypatch.setattr(listing, "_walk_named", walk_after_a_write)
    measure(large.root)

    assert "src/late.py" in in_another_process(large).digests


def test_a_kept_listing_sees_into_every_folder_that_git_does_not_ignore(large, monkeypatch):
    monkeypatch.setattr(listing, "MAX_IGNORED_ENTRIES", 1)
    large.write(".gitignore", "/data/\n/keep/*\n!/keep/me/\n")
    large.write("data/set/big.csv", "")
    large.write(".hidden/deep/.gitignore", "*\n")
    large.write(".hidden/deep/old.py", "")
    folders = (".github/workflows", "vendor/lib", "src/past_the_limit/new", "keep/me")
    for folder in folders:
        (large.root / folder).mkdir(parents=True)

    for folder in folders:
        settled(large)
        large.write(f"{folder}/new.py", "")
        assert f"{folder}/new.py" in in_another_process(large).digests
    assert not any("data/set" in path for path in settled(large).listing.stamps)
    large.write(".hidden/deep/.gitignore", "")
    assert ".hidden/deep/old.py" in in_another_process(large).digests


SHARING = """
import os, sys
from plateau_core.content import shared_sweep as shared, stamps
root, paths = sys.argv[1], ["gone", "src/app.py", "README.md", "tests/test_app.py", "gone too"]
shared._WORTH_A_FORK, os.cpu_count, swept = 1, lambda: 2, []
shared.sweep = lambda root, paths: swept.append(len(paths)) or stamps.sweep(root, paths)
if sys.argv[2] == "is killed":
    shared.packed_stamps = lambda _: os.kill(os.getpid(), 9)
print(shared.shared_sweep(root, paths) == stamps.sweep(root, paths), swept)
"""


@pytest.mark.parametrize(("fork", "swept"), [("answers", [2]), ("is killed", [2, 5])])
def test_a_sweep_on_two_cores_finds_the_same(large, fork, swept):
    command = [sys.executable, "-c", SHARING, large.root, fork]
    assert subprocess.check_output(command, text=True) == f"True {swept}\n"


def test_a_job_looks_again_once_it_has_run_a_program(large):
    with OneLook():
        before = measure(large.root)
        run_process(["touch", "made"], cwd=large.root)
        assert measure(large.root).digests.keys() - before.digests.keys() == {"made"}


def test_quick_gates_share_two_looks_and_stop_at_a_failure(large):
    task = approved(large, row("T1", "test 1"), row("T2", "test -f no"), row("T3", "test 3"))

    run = verifying.verify(task, stop_at_failure=True)

    assert [(result.id, result.passed) for result in run.results] == [("T1", True), ("T2", False)]
    assert [result.id for result in verifying.verify(task).results] == ["T1", "T2", "T3"]


def test_bytes_that_come_back_between_two_gates_are_noticed(large):
    spoil, restore = "echo 2 > src/app.py", "echo 'x = 1' > src/app.py"
    task = approved(large, row("T1", spoil), row("T2", "grep 2 src/app.py"), row("T3", restore))

    run = verifying.verify(task)

    assert [result.disturbed for result in run.results] == [("src/app.py",)] * 3
    assert not task_status(task).gates_pass


def test_the_status_line_leaves_much_reading_to_the_background(large, monkeypatch):
    root = str(large.root)
    large.write("film.bin", bytes(2 * 1024 * 1024))
    verifying.verify(approved(large, row("T1", "test 1")))
    wait_for(lambda: quick_status(root).gates == {"pass": 1})
    monkeypatch.setattr(digests, "_MOST_IN_A_HURRY", 1024 * 1024)
    os.utime(large.root / "film.bin")

    assert quick_status(root).state == READING
    wait_for(lambda: quick_status(root).gates == {"pass": 1})


def test_the_status_line_need_not_measure_again_beside_a_submodule_or_a_link(large):
    root = str(large.root)
    Project.create(large.root / "libs/inner")
    (large.root / "link.py").symlink_to("src/app.py")
    large.commit()
    verifying.verify(approved(large, row("T1", "test 1")))

    assert wait_for(lambda: quick_status(root) and _still_true(root, _kept(root))).gates["pass"]


def test_a_turns_snapshot_does_not_wait_while_git_reads_touched_assets(large, monkeypatch):
    large.write("film.bin", bytes(5 * 1024 * 1024))
    large.commit()
    os.utime(large.root / "film.bin", (1, 1))
    large.write("src/app.py", "x = 2\n")
    monkeypatch.setitem(moments._started, str(large.root), (subprocess.Popen(["sleep", "60"]), 0))

    files = moments.read_moment(moments.take_moment(large.root, "s1", moments.START)).files

    assert files.keys() == {"film.bin", "src/app.py"}
    assert files["film.bin"].startswith(moments.UNCOPIED)


def test_a_commits_content_is_known_without_reading_touched_assets_out_of_git(large, monkeypatch):
    for name in ("same.bin", "other.bin"):
        large.write(name, bytes(5 * 1024 * 1024))
    large.commit()
    committed = dict(measure(large.root).digests)
    os.utime(large.root / "same.bin", (1, 1))
    large.write("other.bin", b"1" * 5 * 1024 * 1024)
    asked, read = [], snapshot._all_committed
    monkeypatch.setattr(snapshot, "_all_committed", lambda *it: asked.extend(it[2]) or read(*it))

    present = snapshot.present_snapshot(str(large.root), measure(large.root))

    assert snapshot.snapshot_at(present, "HEAD").files == committed
    assert "other.bin" in asked and "same.bin" not in asked


def test_slow_reading_is_reported_and_quick_reading_is_not(large, monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "_listeners", [heard.append])
    monkeypatch.setattr(progress, "_FEWEST_FILES", 1)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 60)
    measure(large.root)
    assert not heard

    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_UPDATE_SECONDS", 0)
    in_another_process(large)
    assert "Reading 3 files: 100%" in heard and heard[-1] == ""


def test_quick_activities_are_reported_once_their_job_is_slow(monkeypatch):
    heard, clock = [], SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(progress, "_listeners", [heard.append])
    monkeypatch.setattr(progress, "time", clock)

    with progress.ActivityGroup():
        for now, words in ((0.3, "First"), (0.6, "Second"), (0.9, "Third"), (1.2, "Fourth")):
            clock.monotonic = lambda now=now: now
            with progress.ActivityGroup():
                list(progress.each_of(range(1000), words))

    assert heard == ["Second: 0%", "Fourth: 0%", ""]


async def test_the_app_shows_the_latest_progress_of_any_thread_until_it_ends(project):
    def shown():
        return [notice.message for notice in pilot.app._notifications if notice.title == "Working"]

    async with running(project.root) as pilot:
        for line in ("Reading 9,000 files: 10%", "Reading 9,000 files: 60%", ""):
            await asyncio.to_thread(progress._tell, line)
            await until(pilot, lambda line=line: shown() == [line] * bool(line))
    assert pilot.app._hear_progress not in progress._listeners
