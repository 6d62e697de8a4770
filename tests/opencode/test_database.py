"""Reading OpenCode's database with no set-up. The sessions are scripted, but for the captures."""

import os
import sqlite3
import threading
from contextlib import closing

import pytest

from plateau_bridge.board.survey import Survey
from plateau_bridge.hosts.opencode import transcripts
from plateau_bridge.hosts.opencode.database import WORKER_TITLE, opened
from plateau_bridge.hosts.reading import transcript_events
from plateau_bridge.ingest.importer import Importer, catch_up
from plateau_bridge.model import events
from plateau_core.errors import PlateauError
from plateau_tui.runtime.section import Trigger
from plateau_tui.runtime.watched import state_folders
from plateau_tui.runtime.watcher import Watcher
from tests.hosts.opencode import unpacked
from tests.support.opencode import StoredSession, bash_part, text_part, tool_part
from tests.support.waiting import wait_for

PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-old\n+new\n"
    "*** Delete File: c.py\n*** End Patch"
)


@pytest.fixture
def session(project):
    session = StoredSession(project.root)
    session.prompt("fix the cart")
    return session


def read(session, kind):
    return [each for each in transcript_events(session.path, []) if isinstance(each, kind)]


def call_of(session, part):
    session.reply(part)
    return read(session, events.Call)[-1]


def board(survey=None):
    survey = survey or Survey()
    survey.look()
    survey.work()
    survey.complete()
    return survey.sessions()


def test_a_turn_has_its_request_reply_check_context_and_recorded_cost(project, session):
    session.reply({"type": "reasoning", "text": "private"}, bash_part("pytest | tail", "1 failed"))
    session.reply(text_part("It fails."), context=14_000)

    (turn,) = project.plateau_json("turns")

    assert (turn["request"], turn["reply"], turn["cost_usd"]) == ("fix the cart", "It fails.", 0.5)
    assert turn["checks"][0]["outcome"] == "fail"
    assert project.plateau_json("curve")["points"] == [12_000, 14_000]
    assert b"private" not in (project.root / ".plateau/receipts.sqlite").read_bytes()


def test_a_step_recorded_as_free_is_priced_from_the_list(session):
    session.reply(text_part("Done."), cost=0, modelID="gpt-5")

    assert 0 < board()[0].cost < 0.25


def test_a_reply_is_followed_while_it_is_written(project, session):
    importer, survey = Importer(project.root), Survey(project.root)
    reply = session.reply(bash_part("ls"), is_over=False)
    running = session.part(reply, bash_part("pytest", status="running", call_id="a"))
    session.prompt("and the docs")  # queued

    assert importer.catch_up().receipts == 1
    assert (board(survey)[0].activity.state, board(survey)[0].activity.subject) == (
        "working",
        "pytest",
    )
    session.part(reply, bash_part("pytest", "1 passed", call_id="a"), running)
    assert importer.catch_up().receipts == 1
    session.complete(reply)
    session.reply(text_part("Done."))
    assert importer.catch_up().receipts == 0

    (listed,) = board(survey)
    assert (listed.activity.state, listed.last_words, listed.cost) == ("idle", "Done.", 0.5)
    assert catch_up(project.root).sessions == []
    assert [turn["request"] for turn in project.plateau_json("turns")] == [
        "fix the cart",
        "and the docs",
    ]


def test_a_prompt_whose_text_is_still_to_come_is_not_passed_over(project, session):
    late = session.message({"role": "user"})
    catch_up(project.root)
    session.part(late, text_part("and the docs"))

    assert len(project.plateau_json("turns")) == 2


def test_an_open_question_waits_for_the_person(session):
    asked = tool_part("question", status="running", questions=[{"question": "Which currency?"}])
    session.reply(asked, is_over=False)

    activity = board()[0].activity
    assert (activity.state, activity.subject) == ("waiting", "Which currency?")


def test_a_reply_left_by_a_killed_host_holds_nothing_back(session):
    session.reply(bash_part("pytest", status="running"), is_over=False)
    session.prompt("go on")
    session.reply(bash_part("ls"))

    killed, listed = read(session, events.Call)
    assert killed.was_stopped and killed.checks[0].outcome == "" and not listed.failed


def test_calls_that_share_an_id_are_a_receipt_each(project, session):
    for each in (session, session, StoredSession(project.root)):
        each.reply(bash_part("pytest", call_id="call_0"))

    assert catch_up(project.root).receipts == 3


def test_a_fork_repeats_no_receipt_and_no_cost(project, session):
    session.reply(bash_part("pytest", call_id="call_0"))
    fork = session.fork()
    fork.prompt("another way")
    fork.reply(bash_part("ls"))

    assert catch_up(project.root).receipts == 2
    assert {each.id: each.cost for each in board()} == {session.id: 0.25, fork.id: 0.25}
    assert len(project.plateau_json("curve", "--session", fork.id)["points"]) == 2
    assert "~$0.01" not in project.plateau("turns", "--session", fork.id).stdout


def test_subagents_at_any_depth_belong_to_their_session(project, session):
    child = StoredSession(project.root, parent=session)
    child.prompt("not a person's request")
    StoredSession(project.root, parent=child).reply(bash_part("ls"), context=99_000)
    session.reply(tool_part("task", metadata={"sessionId": child.id}, subagent_type="explore"))

    receipts = project.plateau_json("receipts")

    assert [(each["session"], each["agent"]) for each in receipts] == [
        (session.id, "subagent:explore"),
        (session.id, "main"),
    ]
    assert len(project.plateau_json("turns")) == 1
    assert [(each.context, each.cost) for each in board()] == [(12_000, 0.5)]


def test_only_a_compaction_that_ended_counts_and_its_summary_is_no_reply(project, session):
    session.reply(text_part("Working."), context=190_000)
    for error in ({"error": {"name": "MessageAbortedError"}}, {}):
        asked = session.message({"role": "user"}, {"type": "compaction", "auto": True})
        session.reply(text_part("The summary."), summary=True, parentID=asked, **error)
    session.prompt("Continue", synthetic=True)
    session.reply(bash_part("ls"), context=20_000)

    (turn,), curve = project.plateau_json("turns"), project.plateau_json("curve")

    assert (turn["reply"], turn["cost_usd"]) == ("Working.", 1.0)
    assert (curve["points"], len(curve["compactions"])) == ([190_000, 20_000], 1)
    assert [each.trigger for each in read(session, events.Compaction)] == ["auto"]


def test_an_undone_turn_is_taken_back(project, session):
    session.reply(text_part("Done."))
    undone = (session.prompt("a mistake"), session.reply(text_part("Oh."), context=50_000))
    catch_up(project.root)
    session.execute("DELETE FROM message WHERE id IN (?, ?)", *undone)
    session.prompt("what I meant")
    session.reply(text_part("Right."), context=13_000)

    assert project.plateau_json("curve")["points"] == [12_000, 13_000]


def test_our_refusal_is_no_request_and_a_usage_limit_is_seen(session):
    session.prompt("Plateau: not done.", metadata={"plateau": "refusal"})
    session.reply(tokens={}, error={"name": "APIError", "data": {"statusCode": 429}})

    kinds = [type(each) for each in read(session, events.Event)]
    assert kinds[-3:] == [events.Request, events.RefusedStop, events.UsageLimit]


def test_what_the_person_says_through_a_call_is_kept(session):
    answered = {"answers": [["euros", "cents"]]}
    refusal = "The user rejected permission to use it with the following feedback: use uv"
    session.reply(tool_part("question", metadata=answered, questions=[{"question": "Which?"}]))
    session.reply(tool_part("bash", refusal, "error", command="pip install ."))

    assert [each.text for each in read(session, events.Answer)] == ["euros, cents"]
    assert read(session, events.Request)[-1].text == "use uv"


@pytest.mark.parametrize(
    ("metadata", "output", "failed", "outcome"),
    [
        ({"exit": 0}, "(no output)", False, "ok"),
        ({"exit": 2}, "boom", True, "fail"),
        ({"exit": None}, "..\n\n<shell_metadata>\nUser aborted the command\n</…>", True, ""),
        ({}, "run with `!`, which records no status", False, ""),
    ],
)
def test_a_check_has_only_the_outcome_that_was_seen(session, metadata, output, failed, outcome):
    call = call_of(session, tool_part("bash", output, metadata=metadata, command="pytest"))

    assert (call.failed, call.checks[0].outcome) == (failed, outcome)


@pytest.mark.parametrize(
    "shown",
    [
        "<path>a.py</path>\n<type>file</type>\n<content>\n1: a = 1\n2: \n\n(End)\n</content>",
        "<file>\n00001| a = 1\n00002| \n\n(End)\n</file>",
    ],
)
def test_a_read_gives_the_files_own_text(session, shown):
    assert call_of(session, tool_part("read", shown, filePath="a.py")).output == "a = 1\n"


def test_patches_searches_folders_and_todos(project, session):
    patch = call_of(session, tool_part("apply_patch", patchText=PATCH))
    found = "Found 1 matches\n/a/b.py:\n  Line 3: x = 1"
    search = call_of(session, tool_part("grep", found, pattern="x"))
    moved = call_of(session, bash_part("cat a.py", workdir="lib"))
    todos = [{"content": "a", "status": "pending"}, {"content": "b", "status": "cancelled"}]

    assert patch.files == tuple(str(project.root / name) for name in ("a.py", "b.py", "c.py"))
    assert (patch.kind, patch.replaced, patch.written) == (events.EDIT, "old", "new")
    assert (search.output, search.detail) == ("/a/b.py:3:x = 1", "1 line")
    assert moved.files == (str(project.root / "lib/a.py"),)
    assert len(call_of(session, tool_part("todowrite", todos=todos)).todos.items) == 1


def test_other_projects_and_our_workers_are_left_out(project, session, tmp_path):
    inner = StoredSession(project.root / "lib")
    StoredSession(f"{project.root}-old")
    StoredSession(project.root, WORKER_TITLE)

    assert transcripts.candidates(project.root) == [session.path, inner.path]


@pytest.mark.parametrize("wrong", [None, 7, ["x"], {"x": 1}, "\ud800\x00", 1e300], ids=ascii)
def test_unknown_and_damaged_rows_cost_only_themselves(project, session, wrong):
    keys = ("input", "metadata", "time", "output", "status")
    states = [{"status": "completed", key: wrong} for key in keys]
    inputs = dict.fromkeys(("command", "filePath", "patchText", "questions", "todos"), wrong)
    tools = ("bash", "read", "apply_patch", "question", "todowrite", "task", "grep", wrong)
    parts = [{"type": "tool", "tool": "bash", "state": state} for state in (*states, wrong)]
    parts += [tool_part(tool, **inputs) for tool in tools]
    fields = dict.fromkeys(("tokens", "cost", "path", "error", "modelID", "summary"), wrong)
    session.reply(*parts, {"type": "hologram"}, text_part(wrong), wrong, **fields)
    session.message({"role": wrong})
    session.message(wrong)
    session.reply(bash_part("echo last"))

    catch_up(project.root)

    assert project.plateau_json("receipts")[-1]["target"] == "echo last"


def test_it_leaves_the_database_as_it_was_and_can_read_no_other_table(project, session):
    session.reply(bash_part("ls"))
    before = session.database.read_bytes()

    assert catch_up(project.root).receipts == 1
    assert os.listdir(session.database.parent) == ["opencode.db"]
    assert session.database.read_bytes() == before
    with pytest.raises(PlateauError, match="prohibited"), opened(str(session.database)) as db:
        db.execute("SELECT * FROM credential")


def test_what_a_running_host_has_only_logged_is_read(project, session):
    with closing(sqlite3.connect(session.database)) as host:
        host.execute("SELECT * FROM session").fetchall()
        session.reply(bash_part("ls"))
        host.execute("BEGIN IMMEDIATE")

        assert catch_up(project.root).receipts == 1


def test_the_watcher_notices_a_write_to_the_log(project, session):
    woken, stopping = [], threading.Event()
    watcher = Watcher(project.root, state_folders, woken.append, stopping, step_ms=10)
    with closing(sqlite3.connect(session.database)) as host:
        host.execute("SELECT * FROM session").fetchall()
        watcher.start()
        watcher.ready.wait()
        woken.clear()
        session.reply(bash_part("ls"))
        try:
            wait_for(lambda: any(Trigger.TRANSCRIPTS in each for each in woken))
        finally:
            stopping.set()
            watcher.join()


def test_a_session_in_a_newer_layout_is_reported(project):
    session = StoredSession(project.root)
    session.execute("ALTER TABLE session ADD COLUMN tokens_input DEFAULT 900")

    assert "newer layout" in catch_up(project.root).problems[0].message


def test_a_damaged_database_is_named_and_stops_nothing(project, session):
    session.database.write_bytes(b"not a database" * 100)

    done = project.plateau("receipts")

    assert done.returncode == 0 and "opencode.db: cannot read OpenCode's sessions" in done.stderr
    assert board() == ()


def test_a_database_or_one_session_of_it_can_be_named(project, tmp_path):
    first, second = StoredSession(tmp_path), StoredSession(tmp_path)
    first.reply(bash_part("ls"))
    second.reply(bash_part("ls"), context=30_000)
    copy = first.database.rename(tmp_path / "from #2 laptop.sqlite")

    assert project.plateau_json("curve", copy)["points"] == [30_000]
    assert project.plateau_json("curve", f"{copy}#{first.id}")["points"] == [12_000]
    assert "no such session" in project.plateau("import", f"{copy}#ses_other").stderr
    assert "1 " in project.plateau("import", f"{copy}#{first.id}").stdout
    assert project.plateau("import", copy).returncode == 0
    assert project.plateau_json("receipts", "--session", second.id)


def test_the_recorded_subagent_compaction_and_fork(project, reference_data, tmp_path):
    folder = unpacked(reference_data("host-captures/opencode/02-subagents"), tmp_path)
    first, fork = "ses_d52f36822ffeyNyh23dfHb1B5Y", "ses_d52f21490ffemOiBEeHtcGhkyW"
    assert project.plateau("import", folder).returncode == 0

    curve = project.plateau_json("curve", "--session", first)
    costs = [
        sum(turn["cost_usd"] for turn in project.plateau_json("turns", "--session", each))
        for each in (first, fork)
    ]

    assert curve["points"] == [13_000, 191_000, 193_000, 16_000, 16_500]
    assert len(curve["compactions"]) == 1
    assert costs == pytest.approx([1.111905 + 0.015255, 0.0087], abs=1e-3)
    assert len(project.plateau_json("receipts", "--session", first)) == 5
