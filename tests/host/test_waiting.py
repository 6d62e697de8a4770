"""Waiting, interrupts and the sandbox under the real Claude Code. The replies are scripted."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.sessions.registry import live_sessions
from plateau_core.authority.arming import read_arming
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.host_api import bash, call, say
from tests.support.plans import armed, row
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host

REFUSAL = "Plateau: not done"
HOLD = (
    "touch .plateau/up; until [ -e .plateau/go ]; do sleep 0.05; done; rm .plateau/up .plateau/go"
)


@pytest.fixture
def task(host, project):
    host.init()
    yield armed(project, "", row("T1", "test -f shipped"))
    assert hook_problems(project.root) == []


def test_plan_mode_is_not_held(host, task):
    run = host.run("plan it", say("I would add the file."), flags=("--permission-mode", "plan"))
    assert len(run.requests) == 1
    assert read_arming(task.root).verdict == "ALLOW_WAITING"


def test_a_question_is_refused_once(host, task):
    run = host.run("ship it", *[say("Which port should it ship from?")] * 2)
    assert [REFUSAL in request.news for request in run.requests] == [False, True]
    assert read_arming(task.root).question == "Which port should it ship from?"


def test_a_teammate_is_waited_for_only_while_it_works(host, project, task):
    host.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    pane = host.interactive("--teammate-mode", "in-process")
    host.api.script(*[bash(HOLD), say("I give up.")] * 2, cue="ship the order")
    spawn = call("Agent", description="Ship", prompt="ship the order", name="shipper")
    again = call("SendMessage", to="shipper", message="try again", summary="again")

    def waits_then_is_refused(*turns):
        wait_for((project.root / ".plateau/up").exists)
        wait_for(lambda: read_arming(task.root).verdict == "ALLOW_WAITING", lambda: pane.screen)
        earlier = len(host.sent())
        host.api.script(say("It is done."), *turns)
        project.write(".plateau/go", "")
        wait_for(lambda: not host.api.unplayed(), lambda: pane.screen)
        assert REFUSAL in host.sent()[earlier + 1].news

    pane.ask("delegate", spawn, say("Waiting."))
    waits_then_is_refused(again, say("Waiting again."))
    waits_then_is_refused(say("Done."))


def test_an_interrupt_is_heard_and_leaves_the_session_idle(host, project, task):
    pane = host.interactive()
    pane.ask("wait", bash(HOLD))
    wait_for((project.root / ".plateau/up").exists)
    pane.press("Escape")
    wait_for(lambda: [session.waiting for session in live_sessions(task.root)] == ["idle"])
    assert "Interrupt" in last_fired(task.root)


@pytest.mark.skipif(not (shutil.which("bwrap") and shutil.which("socat")), reason="no sandbox")
def test_a_sandboxed_command_changes_no_content(host, project, task):
    project.write("shipped", "")
    verify(task)
    before = task_status(task)
    settings = json.dumps({"sandbox": {"enabled": True, "enableWeakerNestedSandbox": True}})

    with ThreadPoolExecutor() as pool:
        run = pool.submit(host.run, "wait", bash(HOLD), flags=("--settings", settings))
        wait_for(lambda: (project.root / ".plateau/up").exists() or run.done())
        stood, during = (project.root / ".bashrc").exists(), task_status(task)
        project.write(".plateau/go", "")

    if not stood:
        pytest.skip(f"no sandbox started: {run.result().requests[-1].news[:200]}")
    assert (during.content, during.changes, during.state) == (before.content, (), "DONE")


@pytest.mark.skipif(not (shutil.which("bwrap") and shutil.which("socat")), reason="no sandbox")
def test_verify_in_the_sandbox_reports_and_the_stop_hook_records(host, task):
    settings = json.dumps({"sandbox": {"enabled": True, "enableWeakerNestedSandbox": True}})
    turns = bash("touch shipped; plateau verify; echo exit $?"), say("Shipped.")

    told = host.run("ship it", *turns, flags=("--settings", settings)).requests[1].news

    assert "T1 pass" in told and "The Stop hook takes the result" in told and "exit 0" in told
    assert task_status(task).state == "DONE"
