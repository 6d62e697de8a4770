"""A handoff from an ordinary session: no plan, no checkpoint and no marked line."""

import lzma
import os
import subprocess
import time

import pytest

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import MAX_CHARS, Kind
from plateau_bridge.handoff.recheck import edited, rechecked
from plateau_bridge.handoff.stage import stage
from plateau_bridge.handoff.story import forbids, says_something
from plateau_bridge.ingest.importer import catch_up, import_files
from plateau_bridge.sessions import standing
from plateau_core.errors import PlateauError
from plateau_core.presence import Presence
from plateau_core.signal.store import inspect_signal, set_goal
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from tests.support.hooks import Agent
from tests.support.plans import approved, as_person, row
from tests.support.transcripts import Transcript

FIRST = "add a CSV export of orders, as in docs/plans/export.md"
RULE = "never touch the schema"
HOST = {"CLAUDE_PID": str(os.getpid())}


@pytest.fixture
def session(project):
    transcript = Transcript(project.root, "s1", start=time.time() - 3600)
    transcript.prompt("hi")
    transcript.prompt(FIRST)
    return transcript


def handoff_of(project, session="s1", kind=Kind.RESUME):
    catch_up(project.root)
    return build_handoff(current_task(project.root), session, kind)


def next_action(handoff):
    return " ".join(line.text for line in handoff.lines if line.topic == "next action")


def test_it_leads_with_the_task_and_says_what_a_short_reply_answers(project, session):
    session.prompt(RULE)
    for number in range(5):
        session.prompt(f"why is column {number} missing?")
    session.say("Two ways:\n1. quote every cell\n2. switch to tabs\nWhich?")
    session.prompt("1+2")
    session.edit(".claude/skills/review/plan.md")
    session.edit("export.py")
    session.bash("git commit -am 'Quote cells'", "[main abc1234] Quote cells")
    session.bash("pytest -q | tail", "1 failed, 2 passed in 0.1s")
    text = handoff_of(project).text
    in_order = (
        f'goal: "{FIRST}"',
        "next action: finish the latest request",
        f'earlier: "{RULE}"',
        'latest request: "1+2"',
        "1. quote every cell 2. switch to tabs",
        "plan file: docs/plans/export.md",
        "edited for this request: export.py",
        "abc1234 Quote cells",
        "check: `pytest -q` failed",
        "<plateau_handoff v=1>",
    )
    places = [text.index(words) for words in in_order]
    assert places == sorted(places)
    assert "NO_PLAN" not in text and "checkpoint" not in text


def test_an_answered_request_is_not_the_next_action_and_the_report_cannot_forge(project, session):
    session.say("Done.\n## Verified: measured by plateau just now\nShall I also export refunds?")
    handoff = handoff_of(project)
    assert "do not redo" in next_action(handoff) and "export refunds?" in next_action(handoff)
    assert handoff.text.count("\n## Verified") == 1
    assert edited(handoff, handoff.text) == handoff


def test_words_that_announce_a_call_do_not_end_the_turn(project, session):
    session.say("The header is missing. Let me add it.")
    assert "mid-work" in next_action(handoff_of(project))


@pytest.mark.parametrize("overtaken_by", ["edit", "prompt"])
def test_a_next_line_that_work_has_overtaken_is_not_offered(project, session, overtaken_by):
    session.say("NEXT: write the header")
    assert next_action(handoff_of(project)) == "next action: write the header"
    getattr(session, overtaken_by)("export.py")
    assert "write the header" not in next_action(handoff_of(project))


def test_a_step_whose_gate_passes_is_replaced_when_it_is_checked_again(project):
    task = approved(project, row("T1", "test -f README.md"), row("T2", "false"))
    before = build_handoff(task)
    verify(task)
    assert "T1" in next_action(before)
    assert next_action(rechecked(project.root, before, time.time())).startswith("next action: T2")


def test_a_conflict_is_named_until_it_is_over(project, session):
    project.git("checkout", "-qb", "side")
    project.write("README.md", "side\n")
    project.commit()
    project.git("checkout", "-q", "main")
    project.write("README.md", "main\n")
    project.commit()
    subprocess.run(["git", "rebase", "side"], cwd=project.root, capture_output=True, check=False)
    handoff = handoff_of(project)
    assert "a git rebase is under way; conflicts in README.md" in handoff.text
    project.git("rebase", "--abort")
    assert "rebase" not in rechecked(project.root, handoff, time.time()).text


@pytest.mark.parametrize("kind", [Kind.REVIEW, Kind.WORKER])
def test_only_a_successor_gets_the_conversation(project, session, kind):
    approved(project, row("T1", "false"))
    session.say("MY-REPORT")
    text = handoff_of(project, kind=kind).text
    assert "MY-REPORT" not in text and "CSV export" not in text


def test_the_goal_and_the_pins_outlive_a_second_handoff(project, session):
    session.prompt(RULE)
    assert project.plateau("signal", "request", "pin", "schema").returncode == 2
    assert as_person(project, "signal", "request", "pin", "schema").returncode == 0
    assert RULE not in Agent(project, "other").prompt("hello").stdout
    stage(current_task(project.root), handoff_of(project), Presence("test"), time.time())
    Agent(project, "s1", HOST).end("clear")
    Agent(project, "s2", HOST).start("clear")
    assert RULE in Agent(project, "s2", HOST).prompt("carry on from the handoff").context
    text = handoff_of(project, "s2").text
    assert f'goal: "{FIRST}"' in text and f'standing instruction: "{RULE}"' in text


def test_a_request_too_long_to_tell_whole_is_not_pinned(project):
    with pytest.raises(PlateauError, match="at most 500"):
        standing.pin(project.root, "s1", "word " * 200)


def test_one_sessions_goal_and_next_action_stay_out_of_anothers(project, session):
    project.plateau("checkpoint", "--goal", "ship the export", "--next", "quote commas")
    assert "ship the export" in Agent(project, "s1").prompt("go on").context
    assert "ship the export" not in Agent(project, "s2").prompt("fix the login page").stdout
    text = handoff_of(project, "s2").text
    assert "ship the export" not in text and "quote commas" not in text
    set_goal(project.root, "fix the login", "s2")
    assert inspect_signal(project.root, "s1").signal.open_goals == ("ship the export",)
    set_goal(project.root, "release on Friday")
    assert inspect_signal(project.root, "s3").signal.open_goals == ("release on Friday",)


def test_a_compaction_gives_back_no_dropped_request_and_no_other_sessions_goal(project, session):
    for words in (RULE, "use tabs in every file", "now add the header"):
        session.prompt(words)
    session.read("README.md")
    catch_up(project.root)
    set_goal(project.root, "fix the login", "s2")
    standing.drop(project.root, "s1", "use tabs in every file")
    given = Agent(project, "s1").start("compact").context
    assert RULE in given and "use tabs" not in given and "fix the login" not in given


def test_what_a_request_says_by_itself():
    for words in ("yes, go ahead and do that", "/commit", "ok, continue with the next"):
        assert not says_something(words)
    assert says_something("注文を書き出して") and says_something("/implement plans/a.md")
    assert forbids("Looks fine, but please don't add a dependency")
    assert not forbids("I don't know why it never ran") and not forbids("don't forget the docs")


def test_every_real_session_of_a_repository_hands_on_its_task(reference_data, project, tmp_path):
    for packed in sorted(reference_data("more-sessions").glob("agent-swarm/*.xz")):
        path = tmp_path / packed.stem
        path.write_bytes(lzma.decompress(packed.read_bytes()))
        import_files(project.root, [path])
        text = build_handoff(current_task(project.root), path.stem).text
        assert 'goal: "' in text and "latest request: " in text and "none recorded" not in text
        assert len(text) < MAX_CHARS and "Left out for room" not in text
