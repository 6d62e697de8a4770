"""The board in the app, and the other worktrees on the main screen. The sessions are scripted."""

import os
import threading

import pytest

from plateau_tui.runtime.desktop import notice_sequence
from tests.support.app import look_again, press, running, screen_text, see, settle, toasts, until
from tests.support.hooks import Agent
from tests.support.project import Project
from tests.support.transcripts import Transcript


def session(root, name, request, question=""):
    transcript = Transcript(root, name)
    transcript.prompt(request)
    transcript.bash(f"make {name}")
    if question:
        transcript.begin("AskUserQuestion", {"questions": [{"question": question}]})
    else:
        transcript.say("Done.")
    return transcript


async def test_the_board_opens_one_cockpit_after_another(project, tmp_path):
    other = Project.create(tmp_path.resolve() / "billing")
    session(other.root, "asks", "round the [b]totals", "Up or down?")
    session(project.root, "rests", "mend the till")

    async with running(project.root, board=True) as pilot:
        await see(pilot, "1 waiting · 1 idle")
        shown = screen_text(pilot.app)
        assert shown.index("round the [b]totals") < shown.index("Up or down?") < shown.index("mend")
        assert not (project.root / ".plateau").exists()

        await press(pilot, "escape", "enter")
        await until(pilot, lambda: pilot.app.root == other.root and pilot.app.started)
        await see(pilot, "Needs you: the agent is waiting: Up or down?")
        assert pilot.app.scope.session == "asks"
        assert not (project.root / ".plateau").exists()
        threads = threading.active_count()

        await press(pilot, "B", "/", *"till")
        await see(pilot, "mend the till")
        await press(pilot, "enter")
        await until(pilot, lambda: pilot.app.root == project.root and pilot.app.started)
        await see(pilot, "Nothing needs you")
        await settle(pilot)
        assert (pilot.app.scope.session, len(pilot.app.screen_stack)) == ("rests", 1)
        assert len(pilot.app.children) == 1
        assert threading.active_count() <= threads + 2  # the pool of `blocking` may grow


async def test_a_session_that_begins_to_wait_moves_up_and_the_cursor_stays(project, tmp_path):
    older = session(project.root, "older", "mend the till")
    session(tmp_path / "gone", "newer", "count the stock")

    async with running(tmp_path, board=True) as pilot:
        await see(pilot, "folder not found")
        await press(pilot, "enter")
        assert "the session's folder is not there" in toasts(pilot.app)[0]

        older.begin("AskUserQuestion", {"questions": [{"question": "Which till?"}]})
        await see(pilot, "1 waiting")
        assert pilot.app.page.text_to_copy() == "newer"
        assert "Which till?" in toasts(pilot.app)


async def test_an_empty_board_says_where_it_looked(tmp_path):
    async with running(tmp_path, board=True) as pilot:
        await see(pilot, "No session of the last 30 days")
        await press(pilot, "j", "enter", "@", "G", "y")


async def test_needs_you_covers_the_other_worktrees_and_no_idle_session(project):
    project.git("worktree", "add", "-q", ".claude/worktrees/badger")
    side = Project(project.root / ".claude/worktrees/badger")
    session(side.root, "s1", "mend the till")
    here, there = (
        Agent(each, name, {"CLAUDE_PID": str(os.getpid())})
        for each, name in ((project, "s0"), (side, "s1"))
    )

    async with running(project.root) as pilot:
        await see(pilot, "B opens the board")
        assert "1 session in worktree badger." in screen_text(pilot.app)
        assert "Run claude" not in screen_text(pilot.app)
        assert "other worktrees" in project.plateau("import").stdout
        here.send("Notification", notification_type="idle_prompt")
        await look_again(pilot)
        assert "Nothing needs you" in screen_text(pilot.app)

        there.send("PermissionRequest", tool_name="Bash", tool_input={"command": "git push"})
        await look_again(pilot)
        assert "Needs you: worktree badger is waiting: Bash git push" in screen_text(pilot.app)

        await press(pilot, "n")
        await until(pilot, lambda: pilot.app.root == side.root and pilot.app.started)


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"TERM_PROGRAM": "iTerm.app"}, "\x1b]9;shop: a, b\ufffd\x07"),
        ({"TERM": "foot"}, "\x1b]777;notify;shop;a, b\ufffd\x07"),
        ({"TERM": "xterm-kitty"}, "\x1b]99;;shop: a, b\ufffd\x1b\\"),
        ({"TMUX": "socket,1,0"}, "\x1bPtmux;\x1b\x1b]9;shop: a, b\ufffd\x07\x1b\\"),
    ],
)
def test_a_desktop_notice_cannot_be_ended_by_its_own_text(environ, expected):
    assert notice_sequence("shop", "a;\nb\x07", environ) == expected
