"""A waiting agent, and a plan from plan mode, as the app shows them."""

import json
import os

import pytest

from plateau_bridge.sessions.attention import live_agents
from plateau_core.tasks.actions import close
from plateau_core.tasks.task import control_task
from tests.support.app import look_again, press, running, screen_text, toasts, type_code
from tests.support.hooks import Agent
from tests.support.plans import PERSON
from tests.support.transcripts import Transcript

PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
STEPS = "# CSV export\n\n1. Add `export.py`\n2. Quote commas, checked by `pytest -q -k comma`\n"


@pytest.fixture
def agent(project):
    agent = Agent(project, env={"CLAUDE_PID": str(os.getpid())})
    agent.start()
    return agent


def waits(project):
    return [each.describe() for each in live_agents(project.root) if each.awaits]


async def test_a_request_for_permission_is_shown_until_the_agent_goes_on(project, agent):
    async with running(project.root) as pilot:
        assert agent.send("PermissionRequest", **PUSH).stdout == ""
        agent.send("Notification", notification_type="permission_prompt")
        await look_again(pilot)
        assert "the agent is waiting for permission: Bash git push" in screen_text(pilot.app)
        await press(pilot, "@")
        assert "Go to the agent's terminal" in toasts(pilot.app)[-1]

        agent.send("PostToolUse", **PUSH, tool_use_id="t1")
        await look_again(pilot)
        assert not pilot.app.feed.needs


def test_each_kind_of_wait_and_its_end(project, agent):
    agent.send("PermissionRequest", tool_name="AskUserQuestion")
    assert waits(project) == ["is waiting for your answer"]
    agent.send("Notification", notification_type="idle_prompt")
    agent.send("Notification", notification_type="auth_success")
    assert waits(project) == ["is waiting for input"]
    agent.prompt()
    assert waits(project) == []
    agent.send("PermissionRequest", **PUSH)
    agent.end()
    assert waits(project) == []


def test_nobody_can_answer_a_headless_session(project):
    Agent(project, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}).send("PermissionRequest", **PUSH)
    assert waits(project) == []


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"status": "busy"}, []),
        ({"status": "idle"}, []),
        ({"status": "idle", "promptedAt": 1}, ["is waiting for input"]),
        ({"status": "waiting", "waitingFor": "input needed"}, ["is waiting for your answer"]),
        ({"status": "busy", "sessionId": "other"}, ["is waiting for permission: Bash git push"]),
        ({"status": ["new"]}, ["is waiting for permission: Bash git push"]),
    ],
)
def test_the_hosts_own_status_comes_first(project, agent, home, stated, expected):
    agent.send("PermissionRequest", **PUSH)
    file = home / f".claude/sessions/{os.getpid()}.json"
    project.write(file, json.dumps({"sessionId": "s1", **stated}))
    assert waits(project) == expected


def test_a_pane_of_another_tmux_is_not_ours_to_select(project, monkeypatch):
    Agent(project, env={"TMUX": "/one,10,0", "TMUX_PANE": "%3"}).start()
    for ours, pane in (("/one,10,4", "%3"), ("/two,11,0", ""), ("", "")):
        monkeypatch.setenv("TMUX", ours)
        assert [each.pane for each in live_agents(project.root)] == [pane]


async def test_a_plan_accepted_in_plan_mode_becomes_a_plan_with_gates(project):
    Agent(project).send("PostToolUse", tool_name="ExitPlanMode", tool_input={"plan": STEPS})
    async with running(project.root) as pilot:
        assert "add gates to the plan you accepted: CSV export" in screen_text(pilot.app)
        await press(pilot, "n", "enter")
        await type_code(pilot)
        await press(pilot, "escape", "escape")
        status = project.plateau_json("status")
        assert [gate["command"] for gate in status["gates"]] == ["pytest -q -k comma"]
        assert [step["action"] for step in status["steps"]] == ["Add `export.py`"]

        close(control_task(project.root), PERSON)
        await look_again(pilot)
        assert not pilot.app.feed.needs


async def test_a_rejected_plan_is_not_offered(project):
    Transcript(project.root).call("ExitPlanMode", {"plan": STEPS}, "rejected", failed=True)
    async with running(project.root) as pilot:
        await press(pilot, "a")
        assert "Write one yourself" in screen_text(pilot.app)
        assert "plan mode" not in screen_text(pilot.app)
