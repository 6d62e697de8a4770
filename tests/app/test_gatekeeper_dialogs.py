"""A person's say over the gatekeeper, checked against the real hook."""

import pytest

from plateau_bridge.install.register import hooks_installed, install_hooks
from tests.support.app import look_again, press, running, screen_text, see, toasts, type_text
from tests.support.hooks import Agent
from tests.support.plans import approved, armed, row

FAILING = row("T1", "test -f export.py")


def gatekeeper(project):
    return project.plateau_json("status")["gatekeeper"]


@pytest.fixture
def agent(project):
    install_hooks(project.root)
    agent = Agent(project, session="s1")
    agent.start()
    return agent


async def test_arming_the_live_session_holds_it_and_disarming_lets_it_go(project, agent):
    approved(project, FAILING)
    async with running(project.root) as pilot:
        await press(pilot, "A", "enter")
        assert "armed" in screen_text(pilot.app).splitlines()[0]
        assert agent.stop().refusal
        await press(pilot, "D", "enter", "n")
        assert gatekeeper(project)["armed"]
        await press(pilot, "D", "y")
    assert not agent.stop().refusal


async def test_letting_one_stop_pass(project, agent):
    armed(project, "s1", FAILING)
    async with running(project.root) as pilot:
        await press(pilot, "P", "y")
        assert "passes once" in screen_text(pilot.app)
    assert not agent.stop().refusal
    assert gatekeeper(project)["armed"]


async def test_arming_with_no_hooks_warns_and_offers_them(project):
    approved(project, FAILING)
    async with running(project.root) as pilot:
        await press(pilot, "A")
        assert "This worktree has no hooks" in screen_text(pilot.app)
        await press(pilot, "enter", "escape")
        assert "Needs you: armed, but with no hooks" in screen_text(pilot.app)
        await press(pilot, "n", "d")
        assert "settings.local.json" in screen_text(pilot.app)
        assert not hooks_installed(project.root)
        await press(pilot, "escape", "y")
        assert "Nothing needs you" in screen_text(pilot.app)
    assert hooks_installed(project.root)
    assert gatekeeper(project)["session"] == "next"


async def test_blocking_and_unblocking(project):
    approved(project, FAILING)
    async with running(project.root) as pilot:
        await press(pilot, "b", "right", "enter")
        for words in ("no key for the bucket", "asked ops", "put it in .env"):
            await type_text(pilot, words)
            await press(pilot, "enter")
        assert "BLOCKED: no key for the bucket" in screen_text(pilot.app)
        report = project.read(".plateau/control/BLOCKED.md")
        assert all(words in report for words in ("PERMISSION", "asked ops", "put it in .env"))
        await press(pilot, "u", "y")
        assert " EXECUTE " in screen_text(pilot.app)
    assert not (project.root / ".plateau/control/BLOCKED.md").exists()


async def test_the_agents_report_rings_and_waits_as_a_claim(project):
    approved(project, FAILING)
    async with running(project.root) as pilot:
        project.write(".plateau/control/BLOCKED.md", "class: EXTERNAL\n\nthe API is down\n")
        await look_again(pilot)
        assert "Needs you: BLOCKED" in screen_text(pilot.app) and toasts(pilot.app) == []
        await press(pilot, "n")
        assert "Reported by the agent" in screen_text(pilot.app)
        assert "the API is down" in screen_text(pilot.app)


async def test_a_stalled_agent_rings_and_shows_the_verdict(project, agent):
    armed(project, "s1", FAILING)
    async with running(project.root) as pilot:
        assert not all(agent.stop().refusal for _ in range(5))
        await look_again(pilot)
        assert "Needs you: STALLED" in screen_text(pilot.app)
        assert toasts(pilot.app) == []
        await press(pilot, "n")
        assert "STALLED · session s1" in screen_text(pilot.app)


async def test_closing_is_offered_at_done_and_leaves_no_plan(project):
    approved(project, row("T1", "test -f README.md"))
    async with running(project.root) as pilot:
        await press(pilot, "v", "d", "C", "y")
        assert "No tests have run yet" in screen_text(pilot.app)


async def test_closing_early_says_that_it_is_not_done(project):
    approved(project, FAILING)
    async with running(project.root) as pilot:
        await press(pilot, "C")
        assert "It is not DONE: 0 of 1 gate passing" in screen_text(pilot.app)


async def test_a_hook_failure_needs_the_person(project):
    project.run("plateau-hook", stdin="garbage")
    async with running(project.root) as pilot:
        assert "hook failed" in screen_text(pilot.app).splitlines()[1]
        await press(pilot, "n")
        assert "A hook that fails blocks nothing" in screen_text(pilot.app)

        await press(pilot, "d")
        assert "hook failed" not in screen_text(pilot.app)
        project.run("plateau-hook", stdin="garbage")
        pilot.app.look_again()
        await see(pilot, "hook failed")
