"""`plateau sessions`, and the survey behind it. The transcripts are scripted unless said."""

import json
import lzma
import os
import time
from pathlib import Path

import pytest

from plateau_bridge.board.digest import _closing_words
from plateau_bridge.board.project import every_session
from plateau_bridge.board.survey import Survey
from plateau_bridge.ingest.importer import import_files
from plateau_bridge.sessions.cost import session_cost
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session
from plateau_core.root import authority_home
from plateau_core.tasks.blocker import CLASSES, block
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approved, row
from tests.support.project import Project
from tests.support.transcripts import Transcript

QUESTION = {"questions": [{"question": "Tabs or commas?"}]}


def asked(root, session="s1", request="mend the till", **options):
    transcript = Transcript(root, session, **options)
    transcript.prompt(request)
    return transcript


def silent_for(transcript, seconds):
    os.utime(transcript.path, (time.time() - seconds,) * 2)


def only():
    [session] = every_session(None)[0]
    return session


def files_under(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


def test_the_json_of_a_session_in_a_worktree_seen_from_the_main_checkout(project):
    project.git("worktree", "add", "-q", ".claude/worktrees/badger")
    side = project.root / ".claude/worktrees/badger"
    transcript = asked(side, model="claude-sonnet-4-5")
    transcript.bash("pytest -q", "1 failed", failed=True)
    transcript.begin("AskUserQuestion", QUESTION, tokens=142_000)
    asked(project.root.parent / "shop-old", "another repository")

    [listed] = project.plateau_json("sessions")

    assert (
        listed.items()
        >= {
            "id": "s1",
            "host": "claude",
            "title": "mend the till",
            "root": str(side),
            "worktree": "badger",
            "state": "waiting",
            "waiting_for": "Tabs or commas?",
            "context": 142_000,
        }.items()
    )
    assert listed["checks"] == [{"command": "pytest -q", "outcome": "fail"}]
    assert listed["cost_usd"] == pytest.approx(0.0474, abs=1e-3)
    assert len(project.plateau_json("sessions", "--all")) == 2
    assert f"mend the till  in {side}" in project.plateau("receipts").stdout


@pytest.mark.parametrize(
    ("end", "silence", "state", "waiting_for"),
    [
        (lambda t: None, 5, "working", ""),
        (lambda t: None, 600, "idle", ""),
        (lambda t: t.say("Done."), 5, "idle", ""),
        (lambda t: t.say("Done."), 7200, "ended", ""),
        (lambda t: t.begin("Bash", {"command": "git push"}), 5, "working", ""),
        (lambda t: t.begin("Bash", {"command": "git push"}), 600, "waiting", "git push"),
        (lambda t: t.begin("Edit", {"file_path": f"{t.cwd}/a.py"}), 30, "waiting", "Edit a.py"),
        (lambda t: t.begin("Agent", {"description": "look"}), 600, "working", ""),
        (lambda t: t.begin("AskUserQuestion", QUESTION), 7200, "waiting", "Tabs or commas?"),
        (lambda t: t.begin("AskUserQuestion", QUESTION), 86400, "ended", ""),
        (lambda t: t.call("AskUserQuestion", QUESTION, "Commas"), 5, "working", ""),
    ],
)
def test_the_state_from_a_transcript_alone(project, end, silence, state, waiting_for):
    transcript = asked(project.root)
    end(transcript)
    silent_for(transcript, silence)

    assert (only().activity.state, only().waiting_for) == (state, waiting_for)


def test_the_hosts_own_list_outranks_silence(project, home):
    transcript = asked(project.root)
    transcript.begin("Bash", {"command": "make"})
    silent_for(transcript, 3 * 86400)
    status = home / f".claude/sessions/{os.getpid()}.json"
    for stated, state in (("busy", "working"), ("waiting", "waiting")):
        project.write(status, json.dumps({"sessionId": "s1", "status": stated}))
        assert only().activity.state == state

    status.unlink()
    silent_for(transcript, 100)
    assert only().activity.state == "ended"


def test_hooks_tell_of_a_wait_and_of_an_end(project):
    asked(project.root).begin("Bash", {"command": "git push"})
    agent = Agent(project, env={"CLAUDE_PID": str(os.getpid())})

    agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "git push"})
    assert (only().waiting_for, only().activity.is_guess) == ("git push", False)

    agent.end()
    assert only().activity.state == "ended"


def test_whoever_needs_a_person_comes_first_and_listing_writes_nothing(project, tmp_path):
    other = Project.create(tmp_path.resolve() / "other")
    block(approved(other, row("T1", "true")), PERSON, CLASSES[0], "no key for the API", "", "")
    asked(other.root, "blocked").say("I cannot go on.")
    silent_for(asked(project.root, "old"), 86400)
    silent_for(asked(project.root, "forgotten"), 40 * 86400)
    asked(project.root, "asks").begin("AskUserQuestion", QUESTION)
    asked(project.root, "works")
    before = files_under(project.root), files_under(other.root)

    sessions, _ = every_session(None)

    assert [each.id for each in sessions] == ["asks", "blocked", "works", "old"]
    assert sessions[1].waiting_for.startswith("BLOCKED")
    assert (files_under(project.root), files_under(other.root)) == before


def test_a_transcript_is_followed_without_counting_anything_twice(project):
    transcript, survey = asked(project.root, model="claude-sonnet-4-5"), Survey()

    def now():
        survey.look()
        survey.work()
        survey.complete()
        return survey.sessions()[0]

    transcript.bash("pytest -q", "1 passed")
    assert now().check_outcome == "ok"
    call = transcript.begin("Edit", {"file_path": str(project.root / "cart.py")})
    now()
    transcript.result(call, "updated")
    assert (now().check_outcome, now().cost) == ("stale", only().cost)

    transcript.path.write_text("\n" + transcript.path.read_text())
    assert now().cost == only().cost


def test_what_is_kept_between_runs_is_masked_private_and_dispensable(project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    asked(project.root, request=f"use {secret}").begin("Bash", {"command": f"gh auth {secret}"})
    first, kept = only(), Path(authority_home(), "board.json")

    assert secret not in kept.read_text() + repr(first)
    assert kept.stat().st_mode & 0o077 == 0
    assert only() == first
    kept.write_text("[")
    assert only() == first


def test_an_unreadable_transcript_is_named_and_hides_no_other(project):
    bad = asked(project.root, "bad").path
    bad.write_bytes(bad.read_text().encode("utf-16"))
    asked(project.root)

    sessions, problems = every_session(None)

    assert ([each.id for each in sessions], [p.file for p in problems]) == (["s1"], [str(bad)])


def test_a_real_session_has_the_figures_that_the_store_gives_it(project, home, reference_data):
    [packed] = reference_data("more-sessions").glob("context-evaluator/598cc9c4*.xz")
    file = home / ".claude/projects/elsewhere" / packed.stem
    file.parent.mkdir(parents=True)
    file.write_bytes(lzma.decompress(packed.read_bytes()))
    import_files(project.root, [file])

    listed = only()

    with reading(project.root) as db:
        assert listed.cost == pytest.approx(session_cost(db, listed.id))
        assert listed.context == get_session(db, listed.id).context
    assert listed.checkout.is_gone
    assert [each.id for each in every_session(project.root)[0]] == [listed.id]


def test_last_words_lose_a_tables_rule():
    assert _closing_words("Done:\n| | |\n|---|---|\n| a | b |") == "Done: | a | b |"


@pytest.mark.parametrize("asker", ["main", "subagent"])
def test_a_question_shows_wherever_the_reading_of_its_transcript_paused(project, asker):
    transcript, survey = asked(project.root), Survey()
    child = transcript.subagent()
    (child if asker == "subagent" else transcript).begin("AskUserQuestion", QUESTION)
    for _ in range(3):
        (transcript if asker == "subagent" else child).bash("ls", "cart.py")

    survey.look()
    while survey.unread:
        survey.work(seconds=0)  # a line at a time

    assert survey.sessions()[0].activity.subject == "Tabs or commas?"
