"""`claude --worktree`, for real. The model's replies are scripted."""

import pytest

from plateau_bridge.board.project import every_session
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.authority.arming import last_arming
from tests.support.host_api import bash, say
from tests.support.plans import armed, row
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host


def test_the_next_session_is_held_in_its_worktree_and_found_from_the_board(host, project):
    host.init()
    armed(project, "", row("T1", "test -f mended"))
    worktree = project.root / ".claude/worktrees/badger"
    agent = host.pane(host.binary, "--worktree", "badger", "--permission-mode", "default")
    agent.wait_for("holds this session")
    board = agent.split("plateau-tui", "--all", width=60)

    requests = agent.ask("mend the till", say("Done."), bash("touch mended"))
    assert "Gate T1" in requests[1].news
    board.wait_for("allow? touch mended")
    assert "shop › badger" in board.screen

    board.press("@")
    wait_for(lambda: agent.tmux("display-message", "-p", "#D").strip() == "%0")
    host.api.script(say("Mended."))
    agent.press("Enter")
    wait_for(lambda: last_arming(worktree).verdict == "ALLOW_DONE", lambda: agent.screen)
    wait_for(lambda: every_session(project.root)[0][0].activity.state == "idle")
    assert hook_problems(worktree) == []
