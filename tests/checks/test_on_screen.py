"""Standing checks in the app and on the board. The session is scripted."""

from plateau_bridge.board.listing import Checkout
from plateau_bridge.board.task_watch import ChecksWatch
from plateau_bridge.install.register import hooks_installed
from plateau_core.checks.approval import standing_checks
from tests.support.app import look_again, press, running, screen_text, see, type_code
from tests.support.checks import prompted, standing

COMMAND = "make test 'ONLY=a b'"


async def test_one_key_and_a_code_make_a_check_that_the_session_ran_hold_it(project):
    project.write("Makefile", "test:\n\t@test ! -e broken\n")
    agent = prompted(project)
    agent.shell('make test "ONLY=a b" 2>&1 | tail -3')
    async with running(project.root) as pilot:
        await see(pilot, "seen, not measured")
        await press(pilot, "H")
        await see(pilot, "altered copies")
        await type_code(pilot)
        await see(pilot, "Install the hooks?")
        await press(pilot, "y")
        await see(pilot, "0/1 standing")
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
