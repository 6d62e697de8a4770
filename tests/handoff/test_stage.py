import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from plateau_bridge.handoff.model import Kind
from plateau_bridge.handoff.stage import read_staging, stage
from plateau_bridge.sessions.hook_log import read_log
from plateau_bridge.store.connection import transaction, writing
from plateau_core.authority.arming import read_arming
from plateau_core.tasks.actions import arm
from tests.support.handoffs import DEAD_END, GOAL, NEXT, half_done
from tests.support.hooks import Agent
from tests.support.plangate import write_task
from tests.support.plans import PERSON, as_person
from tests.support.transcripts import Transcript

OUR_HOST = {"CLAUDE_PID": str(os.getpid())}
OTHER_HOST = {"CLAUDE_PID": str(os.getppid())}


@pytest.fixture
def work(project):
    work = half_done(project)
    Agent(project, "s1", OUR_HOST).start()
    yield work
    assert read_log(project.root) == []


def staged(work, handoff=None, now=None):
    return stage(work.task, handoff or work.handoff(), PERSON, now or time.time())


def clear(work, old="s1", new="s2", host=OUR_HOST):
    Agent(work.project, old, host).end("clear")
    return Agent(work.project, new, host).start("clear")


def start(work, session, **env):
    return Agent(work.project, session, OTHER_HOST | env).start()


def test_the_clear_successor_gets_it_once_checked_then_and_followed_by_the_index(work):
    handoff = work.handoff()
    staged(work, handoff.without(next(e for e in handoff.lines if DEAD_END in e.text)))
    work.project.write("config.py", "changed")
    answer = clear(work)
    assert answer.context.startswith("<plateau_state") and len(answer.stdout) <= 9500
    for words in (GOAL, NEXT, "config.py changed", "</plateau_handoff>\n<plateau_index>"):
        assert words in answer.context
    assert DEAD_END not in answer.context
    assert read_staging(work.root).taken_by == "s2"
    assert GOAL not in clear(work, "s2", "s3").context


def test_a_side_session_its_clear_and_a_worker_never_take_it(work):
    staged(work)
    assert GOAL not in start(work, "side").context
    assert GOAL not in clear(work, "side", "side2", OTHER_HOST).context
    Agent(work.project, "s1", OUR_HOST).end("clear")
    assert GOAL not in start(work, "in-between").context
    assert start(work, "worker", PLATEAU_HOOKS="off").stdout == ""
    assert GOAL in Agent(work.project, "s2", OUR_HOST).start("clear").context


def test_once_the_session_has_ended_exactly_one_new_session_takes_it_and_the_arming(work):
    arm(work.task, "s1", PERSON)
    staged(work)
    Agent(work.project, "s1", OUR_HOST).end()
    assert GOAL not in Agent(work.project, "old", OTHER_HOST).start("resume").context
    with ThreadPoolExecutor(4) as pool:
        answers = {name: pool.submit(start, work, name) for name in "abcd"}
    (taker,) = [name for name, answer in answers.items() if GOAL in answer.result().context]
    assert read_arming(work.root).session == taker
    assert read_staging(work.root).took_arming


def test_a_session_whose_host_was_killed_has_ended(work):
    gone = subprocess.Popen([sys.executable, "-c", ""])
    gone.wait()
    Agent(work.project, "s1", {"CLAUDE_PID": str(gone.pid)}).prompt()
    staged(work)
    assert GOAL in start(work, "s2").context


def test_staging_after_a_clear_needs_one_more_clear(work):
    clear(work)
    staged(work)
    assert GOAL in clear(work, "s2", "s3").context


def test_a_damaged_store_costs_only_the_index(work):
    staged(work)
    Agent(work.project, "s1", OUR_HOST).end("clear")
    for path in work.root.glob(".plateau/receipts.sqlite*"):
        path.write_bytes(b"not a database" * 100)
    assert NEXT in Agent(work.project, "s2", OUR_HOST).start("clear").context


def test_a_review_brings_no_index(work):
    staged(work, work.handoff(Kind.REVIEW))
    context = clear(work).context
    assert "kind=review" in context and "<plateau_index>" not in context


def test_an_expired_or_withdrawn_one_reaches_nobody(work):
    staged(work, now=time.time() - 13 * 3600)
    assert GOAL not in clear(work).context
    staged(work)
    assert work.project.plateau("handoff", "--withdraw").returncode == 0
    assert work.project.plateau_json("handoff", "--withdraw") == {"withdrawn": False}
    assert GOAL not in clear(work, "s2", "s3").context


def test_only_a_person_stages_and_files_in_the_project_stage_nothing(work):
    assert work.project.plateau("handoff", "--stage").returncode == 2
    assert as_person(work.project, "handoff", "--stage", env={"CLAUDECODE": "1"}).returncode == 2
    work.project.plateau("handoff", "--write")
    assert GOAL not in clear(work).context
    assert "Handoff staged" in as_person(work.project, "handoff", "--stage").output
    assert work.project.plateau_json("handoff", "--list")["staged"]["waiting"]


def test_the_originals_variable_gives_that_sessions_handoff(work):
    assert NEXT in start(work, "s2", PLATEAU_RESUME_FROM="s1").context


def test_stop_gives_one_line_when_the_context_is_filling_and_only_once(work):
    agent = Agent(work.project)
    first = agent.stop()
    assert "context at 142k; handoff ready" in first.message
    assert "\n" not in first.message and list(first.output) == ["systemMessage"]
    work.transcript.say("More.", tokens=150_000)
    assert agent.stop(transcript_path=str(work.transcript.path)).stdout == ""


def test_with_the_store_busy_that_line_waits_quietly_for_the_next_stop(project):
    work, agent = half_done(project), Agent(project)
    with writing(work.root) as db, transaction(db):
        assert agent.stop().stdout == ""
    assert [entry.step for entry in read_log(work.root)] == ["lift"]
    assert "handoff ready" in agent.stop().message


def test_stop_is_silent_while_the_context_has_room(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("look at the readme")
    transcript.read("README.md")
    transcript.say("It is short.", tokens=20_000)
    assert Agent(project).stop(transcript_path=str(transcript.path)).stdout == ""


def test_a_session_and_its_subagents_each_keep_a_file(work):
    agent = Agent(work.project)
    agent.send("SubagentStop", agent_id="a/1", agent_type="Explore")
    agent.send("SubagentStop", agent_id="b2", agent_type="Plan")
    agent.send("SubagentStop", agent_id="summariser", agent_type="")
    agent.end()
    saved = {p.name: json.loads(p.read_text()) for p in work.root.glob(".plateau/handoff/*.json")}
    assert {name: (record["agent"], record["parent"]) for name, record in saved.items()} == {
        "s1.json": ("main", None),
        "s1.subagent-a_1.json": ("subagent:Explore", "s1"),
        "s1.subagent-b2.json": ("subagent:Plan", "s1"),
    }
    assert "agent: main" in work.project.plateau("handoff", "--last").stdout


def test_precompact_warns_of_a_missing_or_stale_checkpoint_but_never_nags(project):
    def warning():
        stdout = Agent(project).send("PreCompact", trigger="auto").stdout
        return stdout.partition("Plateau: the checkpoint")[2]

    assert warning() == ""
    folder = write_task(project, current_state=None, todo=None)
    assert "is missing" in warning()
    project.plateau("checkpoint", "--next", "go on")
    assert warning() == ""
    os.utime(folder / "current-state.md", (0, time.time() - 7200))
    assert "written 2h ago" in warning()
    project.write("new.py", "x")
    assert "is stale: files have changed" in warning()
