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
from plateau_bridge.handoff.story import read_story
from plateau_bridge.ingest.importer import catch_up, import_files
from plateau_bridge.sessions import standing_requests
from plateau_bridge.sessions.wording import forbids, says_something
from plateau_bridge.store.connection import writing
from plateau_core.changes.comments import add_comment, take_comments
from plateau_core.errors import PlateauError
from plateau_core.presence import Presence
from plateau_core.signal.store import inspect_signal, set_goal
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from plateau_tui.screens.signal.view import _parts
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


@pytest.mark.parametrize(
    ("words", "is_own"),
    [
        ("Task 8 is in. Waiting for Tasks 9 and 11...", True),
        ("Both reviewers are still running. I'll report when they end.", True),
        ("The plan is ready. Waiting for your approval.", False),
        ("Fixed: the worker was waiting for a lock.", False),
    ],
)
def test_waiting_for_its_own_work_is_not_waiting_for_the_person(project, session, words, is_own):
    session.say(words)
    action = next_action(handoff_of(project))
    assert ("work that it had started" in action, "was answered" in action) == (is_own, not is_own)


def test_a_report_does_not_hide_a_commit_that_failed(project, session):
    session.bash("git add -A && git commit -m x", "error: the hook refused", failed=True)
    session.say("All done.")
    assert "its last `git commit` failed" in next_action(handoff_of(project))
    session.bash("git commit -m x", "[main abc1234] x")
    session.say("All done.")
    assert "was answered" in next_action(handoff_of(project))


def test_a_mistyped_command_is_no_open_error_once_the_work_goes_on(project, session):
    session.bash("rtk bun run test", "error: unrecognized subcommand 'bun'", failed=True)
    session.bash("bun run lint:fix", "Found 1 error.", failed=True)
    session.bash("bun run lint", "Checked 9 files. No fixes applied.")
    assert "open error" not in handoff_of(project).text


def test_the_goal_moves_on_with_the_work_and_a_pasted_log_is_folded(project, session):
    session.prompt("now export the refunds as well")
    trace = "".join(f"    at run (/app/lib/page{n}.js:25:5)\n" for n in range(60))
    session.prompt(f"the login page is blank, mend it\n{trace}it began yesterday")
    session.edit("login.js")
    session.prompt("are you running all of the tests? that is slow")
    handoff = handoff_of(project)
    goal = 'goal: "the login page is blank, mend it [60 pasted lines] it began yesterday"'
    assert goal in handoff.text and f'first request: "{FIRST}"' in handoff.text
    goal_row, *others = _parts(read_story(project.root, "s1"))
    assert goal_row.text.startswith("the login page") and FIRST in [each.text for each in others]


def test_a_long_session_keeps_its_goal_its_bans_and_its_plan(project, session, monkeypatch):
    session.prompt(RULE)
    session.prompt("the login page is blank, mend it")
    session.read("docs/plans/login.md", "# Login")
    session.edit("docs/plans/login.md")
    session.bash("git commit -am 'Plan it'", "[main abc1234] Plan it")
    session.prompt("tell me more about the login page")
    session.bash("ls")
    for number in range(4):
        session.prompt("go on")
        session.edit(f"page{number}.js")
        session.bash("pytest -q", "1 passed in 0.1s")
    whole = handoff_of(project).text
    monkeypatch.setattr("plateau_bridge.handoff.story._RECENT_CALLS", 2)
    recent = handoff_of(project).text

    assert all(words in recent for words in ('goal: "the login', RULE, "plans/login.md"))
    (left_out,) = set(whole.splitlines()) - set(recent.splitlines())
    (said,) = set(recent.splitlines()) - set(whole.splitlines())
    assert "abc1234 Plan it" in left_out
    assert said.startswith("left out: any edit, commit or check in its first 8 calls")


@pytest.mark.parametrize("since", ["ls", "ruff check ."])
def test_an_old_edit_and_its_failed_check_outlive_many_other_calls(
    project, session, monkeypatch, since
):
    session.edit("export.py")
    session.bash("pytest -q", "1 failed in 0.1s", failed=True)
    for _ in range(4):
        session.prompt("go on")
        session.bash(since)
    whole = handoff_of(project).text
    monkeypatch.setattr("plateau_bridge.handoff.story._RECENT_CALLS", 2)

    assert "check: `pytest -q` failed" in whole and "request: export.py" in whole
    assert handoff_of(project).text == whole


def test_a_heading_that_every_phase_has_is_not_listed(project, session):
    phases = "".join(f"## Phase {number}\n### Overview\n" for number in (1, 2))
    session.call("ExitPlanMode", {"plan": f"# Refunds\n{phases}"})

    assert "the plan's sections: Phase 1; Phase 2\n" in handoff_of(project).text


def test_a_recent_call_that_was_recorded_early_is_still_recent(project, session, monkeypatch):
    for _ in range(4):
        session.bash("ls")
    session.prompt("now export the refunds as well")
    session.edit("refunds.py")
    catch_up(project.root)
    with writing(project.root) as db:
        db.execute("UPDATE receipts SET id = id + 100 WHERE kind != 'edit'")
    monkeypatch.setattr("plateau_bridge.handoff.story._RECENT_CALLS", 2)

    assert "edited for this request: refunds.py" in handoff_of(project).text


def test_what_the_person_says_through_a_call_is_kept(project, session):
    answers = {"Which separator?": "tabs, key ghp_" + "a1B2" * 9}
    session.call("AskUserQuestion", {}, response={"answers": answers})
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, "
    session.call("Bash", {"command": "npm i"}, f"{refusal}the user said:\nuse pnpm", failed=True)
    text = handoff_of(project).text
    assert 'latest request: "use pnpm"' in text and "a1B2a1B2" not in text
    assert 'answer: "tabs, key' in text and 'to "Which separator?"' in text
    session.line("attachment", attachment={"type": "queued_command", "prompt": "and add a header"})
    assert 'latest request: "and add a header"' in handoff_of(project).text


def test_a_remark_on_background_work_does_not_replace_the_report(project, session):
    session.say("The export quotes every cell. " * 20)
    session.prompt("<task-notification>done</task-notification>")
    session.read("task.output", "ok")
    session.say("That was only the old test run.")
    text = handoff_of(project).text
    assert text.index("> The export quotes") < text.index("> That was only")
    session.edit("export.py")
    session.say("Added the header.")
    assert "The export quotes" not in handoff_of(project).text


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
        standing_requests.pin(project.root, "s1", "word " * 200)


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
    standing_requests.drop(project.root, "s1", "use tabs in every file")
    given = Agent(project, "s1").start("compact").context
    assert RULE in given and "use tabs" not in given and "fix the login" not in given


def test_a_first_request_of_several_lines_is_not_repeated_as_a_title(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("Implement this:\n\n# Tree view\n\nShow the files as a tree")
    transcript.say("Done.")
    catch_up(project.root)
    assert build_handoff(current_task(project.root), "s1").text.count("Tree view") == 1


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


def test_review_comments_cross_until_the_person_has_moved_on(project):
    session = Transcript(project.root, "s1")
    session.prompt(FIRST)
    add_comment(project.root, "s1", "export.py", None, "quote the commas")
    add_comment(project.root, "s2", "cart.py", None, "for another session")
    take_comments(project.root, ["s1"], 1000)
    time.sleep(0.01)
    session.prompt("see my comment")
    text = handoff_of(project).text
    assert 'review comment on export.py: "quote the commas"' in text and "another" not in text
    assert "quote the commas" not in handoff_of(project, kind=Kind.REVIEW).text

    add_comment(project.root, "s1", "README.md", None, "never sent")
    for request in ("now write the importer", "and its tests"):
        session.prompt(request)
    text = handoff_of(project).text
    assert "never sent" in text and "quote the commas" not in text
