import json
import time

import pytest

from plateau_bridge.handoff.due import checkpoint_due
from plateau_bridge.hosts.claude_code.transcripts import version_at
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.curve import load_curve
from plateau_bridge.store.connection import reading
from plateau_core.checkpoint.freshness import freshness_of
from plateau_core.checkpoint.task_info import look_at
from plateau_core.clock import parse_time
from plateau_core.settings.load import load_settings
from plateau_core.tasks.blocker import CLASSES, block
from plateau_core.tasks.task import current_task
from tests.support.handoffs import half_done
from tests.support.hooks import Agent
from tests.support.plangate import PLAN, write_c3, write_task
from tests.support.plans import PERSON
from tests.support.transcripts import Transcript


def due(project, session="s1"):
    catch_up(project.root)
    task_info = look_at(current_task(project.root))
    with reading(project.root) as db:
        curve = load_curve(db, session, load_settings(project.root))
        found = checkpoint_due(db, task_info, freshness_of(task_info, time.time()), curve)
    return [f"{each.level}: {each.reason}" for each in found]


def change_model(work):
    work.transcript.model = "claude-other"
    work.transcript.say("hello")


def change_runtime(work):
    work.transcript.prompt("go on", version="2.1.1")
    work.transcript.prompt("and on", version="2.2.0")


def usage_limit(work):
    Agent(work.project).send("StopFailure", error="rate_limit")


def start_review(work):
    work.transcript.subagent("code-reviewer").read("export.py")


def outside_wait(work):
    block(work.task, PERSON, next(iter(CLASSES)), "no key")


def repair(work):
    for _ in range(4):
        work.transcript.edit("export.py")
        work.transcript.bash("pytest -q", "1 failed", failed=True)


def explore(work):
    for number in range(25):
        work.transcript.read(f"elsewhere/{number}.py", "x")


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (change_model, "required: the model changed from claude-test to claude-other"),
        (change_runtime, "required: the runtime changed from Claude Code 2.1.1 to 2.2.0"),
        (usage_limit, "required: the session stopped at a usage limit"),
        (start_review, "required: a reviewing subagent has started"),
        (outside_wait, "required: the work is blocked, and waits on something outside"),
        (repair, "advised: 3 rounds of repair on `pytest -q`"),
        (explore, "advised: 25 reads and searches in a row outside the plan's files"),
    ],
)
def test_each_reason_is_observed_and_a_checkpoint_settles_it(project, event, expected):
    work = half_done(project)
    work.checkpoint()
    assert due(project) == []
    event(work)
    assert due(project) == [expected]
    time.sleep(0.02)  # a file's time is coarser than the clock
    work.checkpoint()
    assert due(project) == []


def test_the_version_at_each_moment_is_found_among_rows_that_name_none(project):
    transcript = Transcript(project.root, "s1", start=1_000_000)
    for number in range(40):
        transcript.line("summary")
        transcript.prompt("x" * (number * 997 % 5000), version=f"2.{number}")
    rows = [json.loads(line) for line in transcript.path.read_text().splitlines()][1::2]
    found = [version_at(str(transcript.path), parse_time(row["timestamp"])) for row in rows]
    assert found == [row["version"] for row in rows]
    assert version_at(str(transcript.path), 0) == "2.0"


def test_work_that_passes_to_another_session_requires_one(project):
    half_done(project)
    Transcript(project.root, "s2").say("hello")
    assert due(project, "s2") == ["required: the work passed from session s1 to s2"]


def test_a_large_context_alone_is_no_reason_but_the_hosts_own_compaction_point_is(project):
    transcript = Transcript(project.root, "s1")
    for tokens in (880_000, 890_000, 900_000):
        transcript.say("working", tokens=tokens)
    assert due(project) == []
    transcript.compact()
    for tokens in (850_000, 860_000, 870_000):
        transcript.say("working", tokens=tokens)
    assert due(project) == ["advised: about 3 steps to where this model last compacted"]


def test_light_modes_make_it_optional_and_a_new_phase_is_advised(project):
    folder = write_task(project, approved=False, plan=PLAN.replace("standard", "light"))
    project.plateau("checkpoint")
    write_c3(folder)
    transcript = Transcript(project.root, "s1")
    transcript.say("one")
    transcript.model = "claude-other"
    transcript.say("two")
    assert due(project) == [
        "advised: the phase moved from plan to exec",
        "optional: the model changed from claude-test to claude-other",
    ]
