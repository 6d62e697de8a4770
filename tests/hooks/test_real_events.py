"""Payloads and commands that the real host produced. These skip without the reference data."""

import json
import os

import pytest

from plateau_bridge.hooks.guard import guard
from plateau_bridge.hooks.main import run_steps
from plateau_bridge.hosts.claude_code.hooks import EVENTS, read_event
from plateau_bridge.hosts.reading import transcript_events
from plateau_bridge.model.events import Call
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.sessions.registry import tracked_sessions
from tests.support.plans import armed, row


@pytest.mark.parametrize("name", ["01-fix-test", "02-subagents", "03-resume-compact"])
def test_captured_events_run_without_a_failure_or_a_refusal(project, reference_data, name):
    lines = reference_data(f"claude-code-captures/{name}/hooks.jsonl").read_text().splitlines()
    environ = {"CLAUDE_PROJECT_DIR": str(project.root)}
    events = [read_event(json.loads(line), environ) for line in lines]

    refusals = [run_steps(event).refusal for event in events if event.name in EVENTS]

    assert refusals and not any(refusals)
    assert hook_problems(project.root) == []
    assert {s.id for s in tracked_sessions(project.root)} == {event.session for event in events}


def test_the_guard_denies_nothing_in_real_work(project, reference_data):
    armed(project, "s1", row("T1", "false"))
    paths = reference_data("real-sessions").rglob("*.jsonl")
    calls = [
        event for path in paths for event in transcript_events(path, []) if isinstance(event, Call)
    ]
    place = {"session_id": "s1", "cwd": str(project.root)}

    inputs = [(c.tool, {"command": c.command, "file_path": c.target}) for c in calls]
    events = [read_event({**place, "tool_name": t, "tool_input": i}, os.environ) for t, i in inputs]

    assert sum(bool(event.shell_command) for event in events) > 20
    assert [event.payload for event in events if guard(event)] == []
