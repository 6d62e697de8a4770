"""The real OpenCode, on a scripted API. It is slow to start, so each run shows several things."""

import threading
from dataclasses import replace

import pytest

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.sessions.registry import tracked_sessions
from plateau_core.agency.worker import Access, Assignment, Fault
from tests.support.host_api import call, say
from tests.support.opencode import OpenCode, shell
from tests.support.shop import arm_shop
from tests.support.transcripts import Transcript
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.host, pytest.mark.timeout(600)]

FIX = shell("sed -i.bak s/max/sum/ cart.py && rm cart.py.bak")
REFUSAL = "Plateau: not done. Gate T2"
SLOW = 400


@pytest.fixture
def opencode(project):
    agent = OpenCode(project)
    yield agent
    agent.close()


def test_a_headless_session_is_guarded_remembered_and_held_until_done(opencode, project):
    opencode.init()
    opencode.init("--global")
    arm_shop(project, session="")
    opencode.api.script(shell("cat cart.py"), say("It takes the largest."), cue="LOOK")

    done, requests = opencode.execute(
        ("run", "--title", "cart"),
        "fix the total",
        (
            shell("python -B -m pytest -q", "DECISION: keep prices as integers"),
            shell("touch ran && plateau disarm"),
            call("task", description="Look", prompt="LOOK at cart.py", subagent_type="general"),
            shell("echo session=$OPENCODE_SESSION_ID").with_(tokens=195_000),
            say("All done."),
            FIX,
            say("Now it is fixed."),
        ),
        timeout=SLOW,
    )

    assert done.returncode == 0, done.stderr
    assert "DECISION:" in requests[0].news and requests[0].text.count("plateau lookup WORDS") == 1
    assert "only a person may run `plateau disarm`" in requests[2].news
    assert not (project.root / "ran").exists()
    assert "word for word" in opencode.sent("summary")[0].text
    assert "<plateau_index" in requests[4].text and "keep prices as integers" in requests[4].text
    assert [REFUSAL in each.news for each in requests] == [False] * 5 + [True, False]
    assert done.stdout.rstrip().endswith("Now it is fixed.")
    assert project.plateau_json("status")["task"]["state"] == "DONE"
    receipts = project.plateau_json("receipts")
    assert [(each["agent"], each["tool"], each["outcome"]) for each in receipts] == [
        *[("main", "bash", "fail")] * 2,
        ("subagent:general", "bash", "ok"),
        ("main", "task", "ok"),
        *[("main", "bash", "ok")] * 2,
    ]
    (turn,), (session,) = project.plateau_json("turns"), tracked_sessions(project.root)
    assert (turn["request"], turn["reply"]) == ("fix the total", "Now it is fixed.")
    assert f"session={session.id}" in opencode.sent("summary")[0].text + requests[4].text
    assert session.ended_at and session.headless
    curve = project.plateau_json("curve")
    assert (len(curve["compactions"]), curve["window"]) == (1, 200_000)
    assert hook_problems(project.root) == []


def test_a_launched_session_gets_its_handoff_and_is_held_in_the_terminal(opencode, project):
    """It comes from Claude Code, and nothing is installed: the launch brings the plugin."""
    Transcript(project.root).prompt("make the totals right")
    pane = opencode.pane("plateau", "resume", "--host", "opencode", width=120)
    pane.wait_for("Ask anything")
    (first,) = pane.ask("carry on", say("Ready."))
    wait_for(lambda: tracked_sessions(project.root)[0].waiting == "idle", lambda: pane.screen)
    arm_shop(project, session=tracked_sessions(project.root)[0].id)

    requests = pane.ask("fix the total", say("All done."), FIX, say("Now it is fixed."))
    wait_for(lambda: project.plateau_json("status")["task"]["state"] == "DONE", lambda: pane.screen)
    wait_for(lambda: tracked_sessions(project.root)[0].waiting == "idle", lambda: pane.screen)
    pane.submit("/new")
    pane.wait_for("Ask anything")
    (later,) = pane.ask("something else", say("Fine."))
    pane.submit("/exit")
    wait_for(lambda: all(each.ended_at for each in tracked_sessions(project.root)))

    assert [REFUSAL in each.news for each in requests] == [False, True, False]
    assert "make the totals right" in first.news
    assert [each.text.count("<plateau_handoff") for each in (first, requests[2], later)] == [
        1,
        1,
        0,
    ]
    new, old = tracked_sessions(project.root)
    assert (new.predecessor, old.end_reason, new.headless) == (old.id, "clear", False)
    assert hook_problems(project.root) == []


def work(opencode, monkeypatch, assignment, *turns):
    for name, value in opencode.env.items():
        monkeypatch.setenv(name, value)
    opencode.api.script(*turns)
    worker = host_named("opencode").launching.make_worker(opencode.project.root, "")
    return replace(worker, timeout=SLOW).work(assignment, threading.Event())


def test_a_reader_changes_nothing_whatever_the_project_allows(opencode, project, monkeypatch):
    project.write("notes.txt", "the tide is at noon")
    project.write(".env", "KEY=never shown")
    project.write("opencode.json", '{"agent": {"build": {"permission": {"*": "allow"}}}}')

    reply = work(
        opencode,
        monkeypatch,
        Assignment("/new Audit @notes.txt", project.root, schema={"type": "object"}),
        shell("touch made.txt"),
        call("write", filePath="made.txt", content="x"),
        call("read", filePath=str(project.root / ".env")),
        call("read", filePath=str(project.root / "notes.txt")),
        say('{"ok": true}'),
    )

    first, *_, last = opencode.sent()
    assert (reply.fault, reply.answer) == (None, {"ok": True})
    assert {tool["function"]["name"] for tool in first.body["tools"]} == {"read", "grep", "glob"}
    assert "/new Audit @notes.txt" in first.news and "at noon" not in first.text
    assert "at noon" in last.text and "never shown" not in last.text
    assert not (project.root / "made.txt").exists() and reply.denied == ("bash", "write", "read")
    assert reply.cost_usd == pytest.approx(5 * (12_000 * 3 + 40 * 15) / 1e6)
    assert project.plateau_json("sessions") == []


def test_an_editor_spares_the_plan_and_gives_up_at_a_usage_limit(opencode, project, monkeypatch):
    limit = say("The usage limit has been reached", status=429, headers={"retry-after": 7200})

    reply = work(
        opencode,
        monkeypatch,
        Assignment("Mend it", project.root, Access.EDIT),
        call("write", filePath=str(project.root / "made.txt"), content="x"),
        call("write", filePath=str(project.root / ".plateau/control/PLAN.md"), content="x"),
        limit,
    )

    assert project.read("made.txt") == "x" and not (project.root / ".plateau").exists()
    assert reply.fault is Fault.USAGE_LIMIT


def test_a_worker_that_runs_commands_goes_on_past_a_refusal(opencode, project, monkeypatch):
    outside = project.root.parent / "outside.txt"

    reply = work(
        opencode,
        monkeypatch,
        Assignment("Mend it", project.root, Access.WORK, max_usd=0.1),
        shell(f"touch {outside}"),
        *(shell(f"touch made-{number}") for number in range(9)),
    )

    assert not outside.exists() and (project.root / "made-0").exists()
    assert reply.fault is Fault.OVER_BUDGET and not (project.root / "made-8").exists()
