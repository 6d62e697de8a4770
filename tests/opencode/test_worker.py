"""What OpenCode is started with, and what its output means. The real one is in tests/host/."""

import json
import threading
import time

import pytest

from plateau_bridge.hosts.opencode import launching
from plateau_core.agency.worker import Access, Assignment, Fault
from plateau_core.errors import PlateauError

LOGGED = 'level=ERROR message="stream error" modelID=m small=false agent=a error.error="{}"'


@pytest.fixture
def program(tmp_path, monkeypatch):
    file = tmp_path / "opencode"
    file.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return file


@pytest.fixture
def work(program, project):
    def work(script):
        program.write_text(f"#!/bin/sh\n{script}\n")
        worker = launching.make_worker(project.root, "")
        return worker.work(Assignment("audit", project.root), threading.Event())

    return work


@pytest.mark.parametrize(
    ("run", "fault", "denied"),
    [
        (0, None, ("write", "bash", "read")),
        (1, Fault.NO_ANSWER, ("bash",)),  # it exits 0
        (2, Fault.LOGIN, ()),
        (3, Fault.LOGIN, ()),  # no credit, which no wait brings
    ],
)
def test_the_recorded_runs(work, reference_data, run, fault, denied):
    reply = work(f"cat {reference_data('host-captures/opencode/07-worker')}/stdout-{run}.jsonl")

    assert (reply.fault, reply.denied) == (fault, denied)
    assert (reply.cost_usd > 0) is (run < 2)


def test_one_that_sleeps_through_a_usage_limit_is_ended(work):
    line = LOGGED.format("AI_APICallError: Usage limit reached. It will reset in 2 hours")

    reply = work(f"echo '{line}' >&2; sleep 30")

    assert reply.fault is Fault.USAGE_LIMIT
    assert reply.resets_at == pytest.approx(time.time() + 7200, abs=100)


def test_one_that_cannot_start_stops_the_run(work):
    reply = work("echo 'Configuration is invalid' >&2; exit 1")

    assert reply.fault is Fault.BROKEN and "Configuration is invalid" in reply.detail


def test_a_retry_that_gets_through_is_no_fault(work):
    events = ({"type": "step_start"}, {"type": "text", "part": {"text": "fine"}})
    lines = [LOGGED.format("Overloaded"), *map(json.dumps, events)]

    reply = work("".join(f"echo '{line}'\n" for line in lines))

    assert (reply.fault, reply.answer) == (None, {"text": "fine"})


def test_what_the_settings_withhold_stays_withheld(program, project):
    rules = '"secrets/*": "ask", "docs/*": "allow", "{file:~/.netrc}": "deny",'
    project.write("opencode.jsonc", f'// ours\n{{"permission": {{"read": {{{rules}}}}}}}')
    assignment = Assignment("audit", project.root, Access.READ)

    env = launching.make_worker(project.root, "").command(assignment, project.root).env

    (agent,) = json.loads(env["OPENCODE_CONFIG_CONTENT"])["agent"].values()
    assert list(agent["permission"]) == ["*", "read", "grep", "glob"]
    assert list(agent["permission"]["read"].items())[-1] == ("secrets/*", "deny")


def test_a_launch_speaks_its_flags(program):
    flags = ["--model", "p/m", "--permission-mode", "plan", "--output-format", "stream-json"]

    assert launching.session_command(flags, True, "")[1:] == [
        *("run", "--model", "p/m", "--agent", "plan", "--format", "json")
    ]
    with pytest.raises(PlateauError, match="no permission mode"):
        launching.session_command(["--permission-mode", "acceptEdits"], False, "")


@pytest.mark.parametrize(
    ("place", "is_free"),
    [("src/b.py", True), (".git", False), ("{root}/src/../.Plateau/b.py", False), ("../b", False)],
)
def test_one_whose_patch_moves_a_file_where_it_may_not_edit_is_ended(work, project, place, is_free):
    move = f"*** Update File: a.py *** Move to: {place.format(root=project.root)}"
    state = {"status": "completed", "input": {"patchText": move.replace(" ***", "\n***")}}
    events = (
        {"type": "tool_use", "part": {"tool": "apply_patch", "state": state}},
        {"type": "step_start"},
        {"type": "text", "part": {"text": "moved"}},
    )

    reply = work("".join(f"printf '%s\\n' '{json.dumps(each)}'\n" for each in events))

    assert (reply.fault is None) is is_free
    assert is_free or "may not edit" in reply.detail
