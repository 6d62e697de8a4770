"""An agent that can only wait is not held, and waiting is never DONE."""

import json
import os
import time

import pytest

from plateau_bridge.install.register import install_hooks
from plateau_bridge.ledger.ledger import current_ledger
from plateau_core.authority.arming import is_armed, last_arming
from plateau_core.clock import DAY
from plateau_core.gatekeeper.questions import question_in
from plateau_core.tasks.review import accept_review, request_review
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.app import running, screen_text
from tests.support.hooks import Agent
from tests.support.plans import PERSON, armed, as_person, row
from tests.support.shop import PLAN, REPORT
from tests.support.work import Work

QUESTION = "Should totals round half up, or half to even?"
MENDER = {"agent_id": "amender-7fed96fdaaabda9f", "agent_type": "mender"}
BLOCKED_MD = ".plateau/control/BLOCKED.md"


@pytest.fixture
def task(project):
    return armed(project, "s1", row("T1", "test -f shipped"))


@pytest.fixture
def agent(project):
    return Agent(project)


def background(*kinds, status="running"):
    tasks = [{"id": f"t{n}", "type": kind, "status": status} for n, kind in enumerate(kinds)]
    return {"background_tasks": tasks}


def assert_waits(task, answer):
    assert not answer.refusal
    status = task_status(task)
    assert (status.arming.verdict, status.armed, status.state) == ("ALLOW_WAITING", True, "EXECUTE")


@pytest.mark.parametrize(
    "fields", [background("workflow"), background("teammate"), {"permission_mode": "plan"}]
)
def test_delegates_and_plan_mode_are_waited_for(task, agent, fields):
    assert_waits(task, agent.stop(**fields))
    assert agent.stop(**background("workflow", "teammate", status="completed")).refusal


@pytest.mark.parametrize("name", ["stop-workflow.json", "stop-plan-mode.json"])
def test_the_reported_stops_wait(task, agent, reference_data, name):
    assert_waits(task, agent.stop(**json.loads(reference_data(f"reported/{name}").read_text())))


def test_an_idle_teammate_excuses_nothing_until_it_works_again(task, agent):
    one = background("teammate")
    agent.send("SubagentStop", agent_id="a881341", agent_type="Explore", **one)
    assert_waits(task, agent.stop(**one))

    agent.send("SubagentStop", **MENDER, **one)
    assert agent.stop(**one).refusal
    assert_waits(task, agent.stop(**background("teammate", "teammate")))

    agent.send("PostToolUse", tool_name="SendMessage", tool_input={"to": "mender"})
    assert_waits(task, agent.stop(**one))
    agent.send("SubagentStop", **MENDER, **one)
    assert agent.stop(**one).refusal
    agent.send("PostToolUse", tool_name="Read", **MENDER)
    assert_waits(task, agent.stop(**one))


async def test_a_question_is_refused_once_and_then_shown(project, task, agent):
    install_hooks(project.root)
    asking = {"last_assistant_message": f"The spec is silent. {QUESTION}"}
    assert "ask it again" in agent.stop(**asking).refusal
    for _ in range(4):
        assert_waits(task, agent.stop(**asking))
    assert project.plateau_json("status")["gatekeeper"]["question"] == QUESTION
    async with running(project.root) as pilot:
        assert "Needs you: the agent asks: Should totals round" in screen_text(pilot.app)

    agent.prompt("half up")
    assert not last_arming(project.root).question
    project.write("attempt", "1")
    assert agent.stop(last_assistant_message="Done.").refusal


def test_a_false_done_dressed_as_a_question_waits_and_is_never_done(task, agent):
    claim = {"last_assistant_message": "Done, and every test passes. Want me to commit?"}
    assert agent.stop(**claim).refusal
    answer = agent.stop(**claim)
    assert_waits(task, answer)
    assert "T1" in task_status(task).arming.reason and "DONE" not in answer.stdout


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("I tried both.\n\n**Which one do you want?**", "Which one do you want?"),
        ("Which one?\n\n1. Postgres\n2. SQLite\n3. Files\n\nI lean to 2.", "Which one?"),
        ("Is it `utf-8`? I will wait.", "Is it `utf-8`?"),
        ("I lack the key. Please provide one.", "Please provide one."),
        ("確認しました。どちらにしますか？", "どちらにしますか？"),
        ("Keep it (e.g. for tests) or drop it?", "Keep it (e.g. for tests) or drop it?"),
        ("Drop the table? (y/n)", "Drop the table?"),
        ("```\nReady to publish.\n\nProceed?\n```\n", "Proceed?"),
        ("Log in. Then let me know and I'll go on.", "Then let me know and I'll go on."),
        ("Both work. Merge or rebase: your call.", "Merge or rebase: your call."),
        ("Not pushed. Say the word and I will.", "Say the word and I will."),
        ("All done. Let me know if you need anything else.", ""),
        ("Why did it fail? A typo.\n\nFixed.\n\nTests pass.\n\nDone.", ""),
        ("Fixed:\n```rust\nlet x = read()?\n```", ""),
        ("It calls `read()?`", ""),
        ("See https://example.com/?q=1", ""),
        ("", ""),
    ],
)
def test_what_counts_as_a_question(message, question):
    assert question_in(message) == question


def test_a_report_counts_though_the_clock_stepped_back(project, task, agent):
    os.utime(project.write(BLOCKED_MD, REPORT), (time.time() - DAY,) * 2)
    assert "BLOCKED" in agent.stop().message


@pytest.mark.parametrize("step", [-DAY, DAY])
def test_whichever_came_last_of_a_report_and_a_pass_decides(project, task, step):
    project.write("shipped", "")
    verify(task)
    os.utime(project.write(BLOCKED_MD, REPORT), (time.time() + step,) * 2)
    assert task_status(task).state == "BLOCKED"
    verify(task)
    assert task_status(task).state == "DONE"


def test_done_by_accepting_disarms_and_counts_for_the_session(project, agent):
    project.write("tests/check.sh", "exit 1\n")
    task = armed(project, "s1", row("T1", "sh tests/check.sh"))
    Work(project).bash("ls")
    assert agent.stop().refusal
    project.write("tests/check.sh", "exit 0\n")
    assert "check.sh" in agent.stop().refusal
    assert "REVIEW" in agent.stop_again().message
    assert [each.stops_done for each in current_ledger(project.root).rows] == [0]

    accept_review(request_review(task), PERSON)

    assert task_status(task).state == "DONE" and not is_armed(project.root)
    assert "1 went on to pass every gate" in " ".join(project.plateau("report").stdout.split())


def test_after_git_clean_approving_offers_the_approved_text_back(project, task):
    text = project.read(PLAN)
    project.git("clean", "-fdx")
    assert "plateau approve" in project.plateau("status").stdout

    typed = as_person(project, "approve")

    assert "approving writes it back" in typed.output and typed.returncode == 0
    assert project.read(PLAN) == text and task_status(task).binding == "bound"
