"""Standing checks in the app and on the board. The session is scripted."""

import os

import pytest

from plateau_bridge.board.listing import Checkout
from plateau_bridge.board.task_watch import ChecksWatch
from plateau_bridge.install.register import hooks_installed
from plateau_bridge.sessions.turns import SeenCheck
from plateau_core.checks.approval import standing_checks, suite_command
from tests.support.app import look_again, press, running, screen_text, see, toasts, type_code
from tests.support.checks import Editor, prompted, standing
from tests.support.plans import approved, row
from tests.support.project import Project
from tests.support.transcripts import Transcript

COMMAND = "make test 'ONLY=a b'"


async def test_one_key_and_a_code_make_a_check_that_the_session_ran_hold_it(project):
    project.write("Makefile", "test:\n\t@test ! -e broken\n")
    agent = prompted(project)
    agent.shell('make test "ONLY=a b" 2>&1 | tail -3')
    async with running(project.root) as pilot:
        await see(pilot, "run by the agent")
        await press(pilot, "H")
        await see(pilot, "altered copies")
        await type_code(pilot)
        await see(pilot, "Install the hooks?")
        await press(pilot, "y")
        await see(pilot, "1/1 standing")
        assert [check.command for check in standing_checks(project.root)] == [COMMAND]
        assert hooks_installed(project.root)

        agent.write("broken", "")
        assert agent.stop().refusal
        await look_again(pilot)
        await see(pilot, "held exit 2")
        assert "Needs you" not in screen_text(pilot.app)

        for _ in range(3):
            agent.stop()
        await look_again(pilot)
        await see(pilot, "Needs you: STALLED")

        await press(pilot, "H", "X")
        assert standing_checks(project.root) == ()


def test_the_board_knows_whom_they_hold(project):
    standing(project, "test ! -e broken")
    agent = prompted(project)
    agent.write("broken", "")
    assert agent.stop().refusal
    watch, root = ChecksWatch(), str(project.root)
    assert watch.look_at(Checkout.around(root))
    assert (watch.of(root, "s1").verdict, watch.of(root, "other").verdict) == ("held", "")
    assert watch.of(root, "other").outcomes == (("test ! -e broken", "fail"),)


@pytest.mark.parametrize(
    ("line", "folder", "expected"),
    [
        ("PYTHONPATH=src pytest -q 2>&1 | tail -5", "", "PYTHONPATH=src pytest -q"),
        ("A='x y' B= pytest -q", "", "A='x y' B= pytest -q"),
        ("export A=1; git status; pytest -q", "", "export A=1 && pytest -q"),
        (
            "cd api && . v/bin/activate && pytest -q",
            "api",
            "cd api && . v/bin/activate && pytest -q",
        ),
        ("source env.sh && cd api && pytest -q", "api", "source env.sh && cd api && pytest -q"),
        ("A=1 ruff check && pytest -q", "", "pytest -q"),
        ("a line that was cut shor…", "my api", "cd 'my api' && pytest -q"),
    ],
)
def test_a_seen_check_is_offered_as_it_was_run(line, folder, expected):
    check = SeenCheck(1, 0, "test", "pytest -q", folder, "ok", "", line=line)
    assert check.as_run_from_the_root() == expected


async def test_a_claim_leads_to_a_check_whose_pass_then_backs_it(project):
    command = f"ONLY={'x' * 60} make test"
    project.write("Makefile", 'test:\n\t@test -n "$$ONLY" || pytest\n')
    log = Transcript(project.root)
    log.prompt("Fix the tax")
    log.bash(command)
    log.edit("tax.py")
    log.say("All tests pass.")
    async with running(project.root) as pilot:
        await see(pilot, "said “tests pass”")
        await press(pilot, "H")
        await type_code(pilot)
        await press(pilot, "escape")
        await see(pilot, "1/1 standing")
        assert "said “tests pass”" not in screen_text(pilot.app)
        assert "H run, add or remove" in screen_text(pilot.app)
        await press(pilot, "z")
        assert "#" not in screen_text(pilot.app)
    assert suite_command(project.root) == command


async def test_a_check_that_cannot_pass_is_reported_when_it_is_approved(project):
    project.write("Makefile", "test:\n\t@false\n")
    async with running(project.root) as pilot:
        await press(pilot, "H")
        await type_code(pilot)
        await press(pilot, "escape")
        assert any("It fails already" in toast for toast in toasts(pilot.app))


async def test_a_session_that_stalled_in_another_worktree_needs_you(project, tmp_path):
    standing(project, f"test ! -e broken && test ! -e {'x' * 60}")
    project.git("worktree", "add", "-q", tmp_path / "badger")
    side = Project((tmp_path / "badger").resolve())
    log = Transcript(side.root, "s1")
    log.prompt("mend the till")
    log.say("Done.")
    agent = Editor(side, "s1", {"CLAUDE_PID": str(os.getpid())})
    agent.prompt()
    agent.write("broken", "")
    while agent.stop().refusal:
        pass
    async with running(project.root, size=(200, 24)) as pilot:
        await see(pilot, "Needs you: worktree badger is waiting: STALLED")
        assert "#" not in screen_text(pilot.app)


async def test_a_new_plan_takes_the_cursor_from_the_check_at_the_top(project):
    standing(project, "test ! -e broken")
    async with running(project.root) as pilot:
        await see(pilot, "▌· test ! -e broken")
        approved(project, row("T1", "test -e mended"))
        await look_again(pilot)
        await see(pilot, "▌· T1")
