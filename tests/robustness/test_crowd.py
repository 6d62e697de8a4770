"""Many of us in one repository, and repositories of every shape."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.root import find_root
from plateau_core.signal.store import load_signal
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.robustness.apart import Child
from tests.robustness.readers import hook, read_everything, verb
from tests.robustness.scene import SESSION, fill
from tests.robustness.soundness import assert_sound
from tests.support import agency
from tests.support.app import look_again, press, running, screen_text, see
from tests.support.hooks import Agent
from tests.support.plans import approved, armed, row, write_plan
from tests.support.project import Project
from tests.support.store import imported, report_call, stored
from tests.support.transcripts import Transcript


def test_two_apps_sixteen_hooks_and_a_driver(project, tmp_path):
    root, sessions, calls = agency.shop(project).root, 16, 3
    task = approved(project, row("T1", "test -f README.md"))
    finished = tmp_path / "finished"

    async def watch(tell):
        async with running(root, watch=True) as pilot:
            await press(pilot, "V")
            while not finished.exists():
                await asyncio.sleep(0.1)
            await see(pilot, "the last call", 120)
            await look_again(pilot)
            await see(pilot, "UNPROVEN", 120)  # the other app's run may still be under way
            tell(screen_text(pilot.app))

    def session(number):
        agent, transcript = Agent(project, f"s{number}"), Transcript(root, f"s{number}")
        for turn in range(calls):
            command = f"make {number}-{turn}"
            report_call(agent, transcript.bash(command), tool_input={"command": command})
        if number < 6:
            assert project.plateau("signal", "lesson", f"lesson {number}").returncode == 0
        agent.stop(transcript_path=str(transcript.path))

    apps = [Child(lambda tell: asyncio.run(watch(tell))) for _ in range(2)]
    try:
        with ThreadPoolExecutor(sessions + 1) as pool:
            driver = pool.submit(project.run, "plateau-agency", "--stub", "--repo", ".", "--json")
            list(pool.map(session, range(sessions)))
        Transcript(root, "s0").bash("the last call")
    finally:
        finished.touch()
        screens = [app.finish() for app in apps]

    assert json.loads(driver.result().stdout)["state"] == "finished"
    # The gate passed before any work, so its pass proves nothing.
    assert ["UNPROVEN" in screen for (screen,) in screens] == [True, True]
    targets = [each.target for each in imported(root)]
    assert len(targets) == len(set(targets)) == sessions * calls + 1
    assert len(load_signal(root).lessons) == 6
    assert task_status(task).state == "DONE"
    assert hook_problems(root) == []
    assert_sound(root)


@pytest.mark.parametrize("place", ["../second", ".claude/worktrees/second"])
def test_two_worktrees_share_nothing(project, place):
    project.git("worktree", "add", "-q", "-b", "second", place)
    second = Project((project.root / place).resolve())
    gate = row("T1", "test -f done")
    first_task, second_task = armed(project, SESSION, gate), write_plan(second, gate)
    project.write("done", "")
    verify(first_task)
    for each, name in ((project, "first"), (second, "second")):
        Transcript(each.root, name).bash(f"make {name}")
        verb(each.root, f"signal goal {name}")
    second.write("more.py", "")

    assert (task_status(first_task).state, task_status(second_task).state) == ("DONE", "PLAN")
    assert not hook(second.root, "Stop")
    for each, name in ((project, "first"), (second, "second")):
        assert [receipt.target for receipt in imported(each.root)] == [f"make {name}"]
        assert load_signal(each.root).open_goals == (name,)


def assert_everything_works(root):
    shown = read_everything(root)
    assert "T1 pass" in shown["plateau verify T1 T2"]
    assert "Gate T2" in shown["hook Stop "]
    assert "check the decision" in shown["hook SessionStart compact"]
    assert "<plateau_handoff" in shown["hook SessionStart clear"]
    assert "Saved" in shown["plateau checkpoint --next onward"]
    complaints = {name: text for name, text in shown.items() if text.startswith("plateau: ")}
    # These need a run or a ring, which the scene makes only in a repository with commits.
    assert {name.split()[1] for name in complaints} <= {"compare", "sync"}, complaints
    assert hook_problems(root) == []
    assert stored(root)
    assert_sound(root)


@pytest.mark.parametrize("lacking", ["a repository", "commits", "the git program"])
def test_without(lacking, tmp_path, monkeypatch):
    project = Project(tmp_path.resolve() / "shop")
    project.write("README.md", "# shop\n")
    if lacking != "a repository":
        project.git("init", "-q")
    if lacking == "the git program":
        (tools := tmp_path / "bin").mkdir()
        for name in ("bash", "cat", "sh"):
            (tools / name).symlink_to(f"/bin/{name}")
        monkeypatch.setenv("PATH", str(tools))
    fill(project, git=False)

    assert_everything_works(project.root)


@pytest.mark.parametrize(
    "name",
    [
        "my 仕事/Проект №1 é",
        "-a [b]*?#%41 $HOME `x` 'q\" \\;&",
        "/".join(["deep " * 20] * 3),
    ],
    ids=["other scripts", "punctuation", "long"],
)
def test_a_path_with(name, tmp_path):
    project = Project.create(tmp_path / name)
    fill(project)

    assert_everything_works(project.root)


def test_a_file_whose_name_is_not_utf8_is_content_like_any_other(project):
    name = os.fsdecode(b"caf\xe9.py")
    try:
        project.write(name, "price = 1\n")
    except OSError:
        pytest.skip("this file system refuses the name")
    fill(project, git=False)

    assert_everything_works(project.root)
    project.write(name, "price = 2\n")
    assert "caf?.py" in verb(project.root, "status")


def test_a_project_reached_through_a_link_is_the_same_project(project, tmp_path):
    armed(project, SESSION, row("T1", "false"))
    (link := Path(tmp_path, "link")).symlink_to(project.root)

    assert find_root(link) == str(project.root)
    assert "Gate T1" in hook(link, "Stop")
