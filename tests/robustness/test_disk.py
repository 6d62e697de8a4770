"""A full disk, a read-only checkout, a deleted `.plateau/`, and a store that cannot be used."""

import errno
import itertools
import os
import shutil
import subprocess
from functools import partial

import pytest

from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.store.connection import reading
from plateau_core.errors import PlateauError
from plateau_core.signal.store import load_signal
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from tests.robustness.apart import apart, no_room, obey_permissions, on_each_write, read_apart
from tests.robustness.readers import LOOKING_VERBS, WRITING_VERBS, hook, read_everything, verb
from tests.robustness.scene import fill
from tests.robustness.soundness import assert_sound
from tests.support.store import execute, imported, stored

STORE = ".plateau/receipts.sqlite"
FULL = ("file too large", "the disk is full")  # the first is how a limit on file size says it


@pytest.fixture
def root(project):
    fill(project)
    return project.root


def calls(receipts):
    return {(each.session, each.tool, each.target) for each in receipts}


def assert_looking_works(shown):
    for line in LOOKING_VERBS:
        answer = [x for x in shown[f"plateau {line}"].splitlines() if not x.startswith("plateau: ")]
        assert answer, shown[f"plateau {line}"]
    assert "check the decision" in shown["plateau lookup check"]
    assert "check the decision" in shown["hook SessionStart compact"]
    assert "the newest calls may be missing" in shown["plateau handoff"]


def test_on_a_full_disk_all_can_be_read_and_each_write_says_why_it_failed(root):
    signal, receipts = load_signal(root), calls(stored(root))

    shown = read_apart(root, no_room)

    assert_looking_works(shown)
    for name in (*(f"plateau {line}" for line in WRITING_VERBS), "hook Stop "):
        assert any(cause in shown[name] for cause in FULL), (name, shown[name])
    assert "not done" not in shown["hook Stop "]
    assert (load_signal(root), calls(stored(root))) == (signal, receipts)
    assert "queued ordinary words" in verb(root, "signal gate")
    assert_sound(root)


@pytest.mark.parametrize("room", [100, 1000, 33_000])
def test_a_write_cut_short_by_a_full_disk_spoils_nothing(root, room):
    receipts = calls(stored(root))

    read_apart(root, partial(no_room, room))

    assert_sound(root)
    assert calls(imported(root)) >= receipts
    verb(root, "signal gate")
    assert "queued ordinary words" in load_signal(root).lessons


@pytest.mark.parametrize("line", ["verify T1", "checkpoint --next onward", "signal gate"])
def test_a_disk_that_fills_at_any_write_is_named(root, line):
    def run_until_full(last):
        writes = itertools.count()

        def fail(path):
            needs_room = not os.path.lexists(path) and not path.startswith("file:")
            if needs_room and next(writes) >= last:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

        on_each_write(fail)
        return verb(root, line), next(writes) <= last

    refusals = 0
    for last in itertools.count():
        said, finished = apart(partial(run_until_full, last))
        assert_sound(root)
        if finished:
            break
        if "plateau: " in said:
            assert "no space left on device; free some space" in said
            refusals += 1
    assert refusals


def test_a_read_only_checkout_can_be_read_and_verified_and_holds_nobody(root):
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    try:
        shown = read_apart(root, obey_permissions)
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)

    assert_looking_works(shown)
    assert "T1 pass" in shown["plateau verify T1 T2"]
    assert "released unverified" in shown["hook Stop "]
    assert "make .plateau/ writable" in shown["plateau import"]
    for line in ("signal gate", "checkpoint --next onward", "handoff --write"):
        assert "permission denied" in shown[f"plateau {line}"]
    assert hook_problems(root)
    assert_sound(root)


def test_a_deleted_state_folder_is_review_and_its_receipts_come_back(project, root):
    receipts = calls(stored(root))
    shutil.rmtree(root / ".plateau")

    shown = read_everything(root)

    assert "REVIEW" in shown["plateau status"] and "gone" in shown["plateau status"]
    assert "check the decision" in shown["plateau lookup check"]
    assert calls(stored(root)) >= receipts
    assert ".plateau" not in project.git("status", "--porcelain")


def overwrite(root, start, data):
    with (root / STORE).open("r+b") as file:
        file.seek(start)
        file.write(data)


DAMAGE = {
    "cut short": lambda root: os.truncate(root / STORE, 10_000),
    "pages zeroed": lambda root: overwrite(root, 8192, bytes(100_000)),
    "header changed": lambda root: overwrite(root, 44, b"\0\0\0\x09"),
    "table gone": lambda root: execute(root / STORE, "DROP TABLE receipts"),
    "column gone": lambda root: execute(
        root / STORE, "ALTER TABLE receipts RENAME target TO targot"
    ),
    "text spoiled": lambda root: execute(
        root / STORE, "UPDATE receipts SET target = CAST(x'ff' AS TEXT)"
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_set_aside_and_rebuilt(root, damage):
    receipts = calls(imported(root))
    DAMAGE[damage](root)

    shown = read_everything(root)

    assert "set aside as receipts.sqlite.damaged" in shown["plateau receipts"]
    assert "check the decision" in shown["plateau lookup check"]
    assert calls(stored(root)) >= receipts
    assert (root / f"{STORE}.damaged").exists()


def test_a_mistaken_query_does_not_cost_a_sound_store(root):
    with pytest.raises(PlateauError, match="no such table"), reading(root) as db:
        db.execute("SELECT * FROM nowhere")
    assert stored(root)


def test_a_newer_store_is_named_by_all_that_need_it_and_stops_nothing_else(root):
    execute(root / STORE, "PRAGMA user_version = 99")
    before = (root / STORE).read_bytes()

    assert "Gate T2" in hook(root, "Stop")
    shown = read_everything(root)

    for name in ("plateau lookup check", "plateau handoff", "plateau report", "tool why"):
        assert "upgrade plateau-tui" in shown[name]
    assert "upgrade plateau-tui" in str(hook_problems(root))
    assert task_status(control_task(root)).gates[0].state == "pass"
    assert (root / STORE).read_bytes() == before
