"""An approved plan and the main checkout's hooks, in a linked worktree."""

import pytest

from plateau_bridge.install.register import hooks_installed, install_hooks, uninstall_hooks
from plateau_core.authority.arming import is_armed, read_arming
from plateau_core.errors import PlateauError
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from tests.support.app import press, running, screen_text
from tests.support.hooks import Agent
from tests.support.plans import armed, as_person, row
from tests.support.project import Project

LOCAL = ".claude/settings.local.json"


def add_worktree(project, place=".claude/worktrees/badger"):
    project.git("worktree", "add", "-q", place)
    return Project((project.root / place).resolve())


@pytest.fixture
def shop(project):
    project.write("tests/test_till.py", "def test_till(): ...\n")
    project.commit()
    install_hooks(project.root)
    return project


def arm_next(project):
    return armed(project, "", row("T1", "test -f mended"))


@pytest.mark.parametrize("place", [".claude/worktrees/badger", "../badger"])
def test_the_next_session_is_held_in_a_new_worktree(shop, place):
    arm_next(shop)
    side = add_worktree(shop, place)
    agent = Agent(side)

    assert "holds this session" in agent.start().message
    assert "Gate T1" in agent.stop().refusal
    assert not is_armed(shop.root)
    assert not Agent(shop, "later").start().message

    side.write("mended", "")
    assert not agent.stop_again().refusal
    assert task_status(control_task(side.root)).state == "DONE"


def test_an_older_worktree_is_told_that_it_is_not_held_until_a_person_takes_the_plan(shop):
    side = add_worktree(shop)
    arm_next(shop)
    agent = Agent(side)

    assert "this session is not held" in agent.start().message
    assert not agent.stop().refusal
    assert read_arming(shop.root).session == ""

    typed = as_person(side, "arm")
    assert "T1  test -f mended" in typed.output
    assert "Gate T1" in agent.stop().refusal


def test_a_worktree_with_other_judges_gets_no_approval(shop):
    arm_next(shop)
    side = add_worktree(shop)
    side.write("tests/test_till.py", "")

    assert "tests/test_till.py, which judges the work, differs" in Agent(side).start().message
    assert as_person(side, "arm").returncode == 2
    assert task_status(control_task(side.root)).approval is None
    assert is_armed(shop.root)


def test_a_session_that_was_named_does_not_pass_its_plan_on(shop):
    armed(shop, "another", row("T1", "false"))
    agent = Agent(add_worktree(shop))

    assert not agent.start().message
    assert not agent.stop().refusal


def test_a_worktree_has_the_main_checkouts_hooks(shop):
    side = add_worktree(shop)

    assert hooks_installed(side.root)
    assert "which this worktree inherits" in install_hooks(side.root).summary
    assert not (side.root / LOCAL).exists()


def test_the_inherited_settings_are_guarded_and_protected(shop):
    side = add_worktree(shop)
    task, agent = armed(side, "s1", row("T1", "true")), Agent(side)

    assert "controls its hooks" in agent.bash(f"rm {shop.root / LOCAL}").refusal
    assert "would delete its hooks" in agent.bash(f"git -C {shop.root} clean -fdx").refusal
    with pytest.raises(PlateauError, match="armed"):
        uninstall_hooks(shop.root)

    shop.write(LOCAL, '{"env": {"PYTEST_ADDOPTS": "--co"}}')
    assert [change.path for change in task_status(task).changes] == [str(shop.root / LOCAL)]


def test_a_checkpoint_and_a_handoff_outlive_their_worktree(shop):
    side = add_worktree(shop)
    side.plateau("checkpoint", "--next", "oil the drawer")
    side.plateau("handoff", "--write")
    assert shop.plateau_json("handoff", "--list")["saved"] == []

    shop.git("worktree", "remove", str(side.root))
    add_worktree(shop).plateau("checkpoint", "--next", "another task, under the same name")

    assert "oil the drawer" in shop.plateau("handoff", "--last").stdout
    kept = shop.plateau("tasks").stdout.split()[-1].rstrip(".")
    assert "oil the drawer" in shop.read(f"{kept}control/current-state.md")


async def test_the_arm_key_offers_the_plan_of_another_worktree(shop):
    side = add_worktree(shop)
    arm_next(shop)

    async with running(side.root) as pilot:
        await press(pilot, "A")
        assert "test -f mended" in screen_text(pilot.app)
        await press(pilot, "y", "enter")

    assert is_armed(side.root)
