"""200 kills at random points in the writes of hooks, the app and the driver.

Each victim works in a loop and tells us what it has finished. The same project takes every kill,
so each victim also starts from what the last one left.
"""

import asyncio
import fcntl
import itertools
import os
import random
import signal
import time
from pathlib import Path

import pytest

from plateau_bridge.handoff.archive import list_saved
from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_bridge.handoff.stage import read_staging, stage
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.loop import serve_forever
from plateau_core.agency.model import Budget, RunSpec
from plateau_core.agency.runs import read_run
from plateau_core.authority.arming import read_arming
from plateau_core.checkpoint.save import save_update
from plateau_core.files import write_atomic
from plateau_core.root import authority_dir
from plateau_core.signal.store import load_signal, set_stance
from plateau_core.tasks.actions import arm
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.robustness.apart import Child, on_each_write
from tests.robustness.readers import hook
from tests.robustness.scene import SESSION
from tests.robustness.soundness import assert_sound
from tests.support.agency import Chores, Scripted, rows
from tests.support.app import press, running
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approve_task, armed, row
from tests.support.store import stored
from tests.support.transcripts import Transcript

KILLS = {"hooks": 80, "actions": 60, "app": 10, "driver": 50}


def die_within(writes, chance):
    """At one of the next writes, or up to 2 ms after it begins, which is inside SQLite's too."""
    counter, last, delay = itertools.count(), chance.randrange(writes), chance.random() ** 3 / 500

    def count(_path):
        if next(counter) == last:  # unhandled, this signal ends us as SIGKILL would
            signal.setitimer(signal.ITIMER_REAL, delay + 1e-6)

    on_each_write(count)


def kills(kind, work):
    """After each kill, what the victim had acknowledged. `work` calls `die_within`."""
    for number in range(KILLS[kind]):
        chance = random.Random(f"{kind} {number}")
        victim = Child(lambda tell, number=number, chance=chance: work(number, chance, tell))
        acknowledged = victim.finish()
        assert victim.killed
        yield acknowledged


@pytest.fixture
def task(project):
    project.write("tests/test_a.py", "def test_a(): ...\n")
    return armed(project, SESSION, row("T1", "test -f README.md"), row("T2", "test -f missing"))


def test_there_are_two_hundred():
    assert sum(KILLS.values()) == 200


def test_killed_hooks_lose_no_call_and_no_queued_lesson(project, task):
    root, transcript = project.root, Transcript(project.root, SESSION)
    transcript.prompt("begin")
    others = (
        ("UserPromptSubmit", {"prompt": "go on"}),
        ("PreCompact", {"trigger": "auto"}),
        ("SessionStart", {"source": "compact"}),
        ("SessionEnd", {"reason": "other"}),
        ("Stop", {}),
    )
    for name, fields in others:  # once here, so that no victim pays for the imports
        hook(root, name, **fields)

    def work(number, chance, tell):
        die_within(40, chance)
        if number % 2:
            hook(root, "Stop")
        for turn in itertools.count():
            command = f"make {number}-{turn}"
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            hook(root, "PostToolUse", tool_use_id=command, **call)
            tell(command)
            name, fields = chance.choice(others)
            hook(root, name, **fields)

    calls = set()
    project.write(".plateau/pending_carry.json", '["lesson 0"]')
    for number, acknowledged in enumerate(kills("hooks", work)):
        assert_sound(root)
        calls.update(acknowledged)
        assert calls <= {each.target for each in stored(root)}
        assert read_arming(root).session == SESSION
        transcript.bash(f"echo {number}")
        if number % 2:
            hook(root, "Stop")
            assert f"lesson {number // 2}" in load_signal(root).lessons
        elif number:
            project.write(".plateau/pending_carry.json", f'["lesson {number // 2}"]')
    targets = [each.target for each in stored(root)]
    assert len(targets) == len(set(targets)) and len(calls) > 40
    assert {f"echo {number}" for number in range(KILLS["hooks"])} <= set(targets)
    assert hook_problems(root) == []


def test_a_persons_action_killed_midway_is_done_or_not_done(project, task):
    root = project.root

    def checkpoint(_label):
        draft = begin_checkpoint(task, SESSION)
        save_update(draft.update(draft.checkpoint, time.time()))

    actions = {
        "approve": lambda label: approve_task(task),
        "verify": lambda label: verify(task, ["T1"]),
        "checkpoint": checkpoint,
        "arm": lambda label: arm(task, label, PERSON),
        "stance": lambda label: set_stance(root, label),
        "stage": lambda label: stage(task, build_handoff(task, label), PERSON, time.time()),
    }
    for action in actions.values():
        action("first")

    def values():
        return {
            "arm": read_arming(root).session,
            "stance": load_signal(root).stance,
            "stage": read_staging(root).handoff.session,
        }

    def work(number, chance, tell):
        die_within(25, chance)
        for turn in itertools.count():
            name, label = chance.choice(sorted(actions)), f"{number}-{turn}"
            tell((name, label))  # and so the one before is finished
            actions[name](label)

    before = values()
    for *finished, (name, label) in kills("actions", work):
        assert_sound(root)
        before |= {key: value for key, value in finished if key in before}
        assert values() in (before, before | {name: label})
        before, status = values(), task_status(task)
        assert (status.binding, status.gates[0].state) == ("bound", "pass")
        assert "## " in project.read(".plateau/control/current-state.md")
        assert list_saved(root)[1] == []


def test_the_app_killed_while_it_imports_and_verifies(project, task):
    root, transcript = project.root, Transcript(project.root, SESSION)

    async def use(chance, tell):
        die_within(30, chance)
        async with running(root) as pilot:
            while True:
                tell(len(stored(root)))
                await press(pilot, "V")

    verify(task, ["T1"])
    transcript.bash("make")
    seen = 0
    for counts in kills("app", lambda _, chance, tell: asyncio.run(use(chance, tell))):
        assert_sound(root)
        seen = max([seen, *counts])
        assert len(stored(root)) >= seen
        assert task_status(task).gates[0].state == "pass"
        transcript.bash(f"make {seen}")
    assert seen


def test_a_driver_killed_again_and_again_takes_each_step_once(project, task):
    root, count = project.root, 400
    run = RunFolder.create(root, RunSpec(budget=Budget(steps=1000, attempts=100), jobs=2))

    def work(_number, chance, _tell):
        die_within(150, chance)  # its start-up alone takes some tens of writes
        serve_forever(Chores(root, count), Scripted(), run)

    steps = []
    for _ in kills("driver", work):
        assert_sound(root)
        now = [point.item for point in read_run(run.path).points]
        assert set(steps) <= set(now) and not run.alive
        steps = now
    assert steps
    serve_forever(Chores(root, count), Scripted(), run)
    assert sorted(each["id"] for each in rows(run, "ledger.jsonl")) == sorted(
        f"c{number}" for number in range(count)
    )


def test_a_session_clears_what_killed_writers_left_and_nothing_else(project):
    def killed_while_writing(path):
        def write(tell):
            os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
            write_atomic(path, "half")

        Child(write).finish()

    for folder in (project.root / ".plateau/handoff", authority_dir(project.root)):
        killed_while_writing(os.path.join(folder, "a.json"))
        assert len(os.listdir(folder)) == 1
    kept = [project.write(f".plateau/{name}.tmp", "x") for name in ("notes", ".b.0123456789ab")]
    with kept[1].open() as being_written:
        fcntl.flock(being_written, fcntl.LOCK_EX)
        Agent(project).start()

    assert sorted(project.root.rglob("*.tmp")) == sorted(kept)
    assert not list(Path(authority_dir(project.root)).glob("*.tmp"))
