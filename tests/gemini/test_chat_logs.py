"""Gemini CLI's chat logs, read with no set-up. All but the captures are scripted."""

import json
import os
import shutil

import pytest

from plateau_bridge.hosts.reading import named_transcripts, project_transcripts, transcript_events
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.model import events as kinds
from tests.support.gemini_chat import SHELL, Chat, shell_result

TRANSCRIPTS = host_named("gemini").transcripts


@pytest.fixture
def chat(project):
    chat = Chat(project.root)
    chat.prompt("fix the cart")
    return chat


def read(path, kind):
    problems = []
    found = [event for event in transcript_events(path, problems) if type(event) is kind]
    assert problems == []
    return found


def texts(path, kind=kinds.Request):
    return [event.text for event in read(path, kind)]


OLD_SHELL = (
    "Command: make\nDirectory: (root)\n{}\nError: (none)\nExit Code: {}\nSignal: {}\n"
    "Background PIDs: (none)\nProcess Group PGID: 9"
)


@pytest.mark.parametrize(
    ("result", "shown", "expected"),
    [
        (shell_result("fine"), "fine", ("fine", 0, False)),
        (shell_result("(empty)", 3), "", ("", 3, True)),
        (shell_result("log\nExit Code: 1"), "log\nExit Code: 1", ("log\nExit Code: 1", 0, False)),
        (shell_result("no", 1) + "\n\n<hook_context>x</hook_context>", "no", ("no", 1, True)),
        (OLD_SHELL.format("Output: no", 2, "(none)"), "no", ("no", 2, True)),
        (OLD_SHELL.format("Stdout: a\nStderr: (empty)", 0, "(none)"), "", ("a", 0, False)),
        (OLD_SHELL.format("Output: a", "(none)", 9), "", ("a", None, True)),
    ],
)
def test_a_commands_status_is_read_from_the_end_of_its_result(chat, result, shown, expected):
    chat.end(chat.begin(SHELL, command="make"), result, resultDisplay=shown)

    (call,) = read(chat.path, kinds.Call)

    assert (call.output, call.exit_status, call.failed) == expected


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ("Tool execution blocked: not that", "error"),
        ("[Operation Cancelled] Reason: User denied execution.", "cancelled"),
        ("Command was cancelled by user before it could complete.", "success"),
    ],
)
def test_a_test_run_that_was_stopped_has_no_outcome(chat, result, status):
    chat.call(SHELL, result, status, command="pytest -q")

    (call,) = read(chat.path, kinds.Call)

    assert call.failed and call.was_stopped and call.checks[0].outcome == ""


def test_reads_searches_and_to_dos_are_understood(chat, project):
    found = 'Found 1 match for pattern "total":\n---\nFile: cart.py\nL4: def total():\n---'
    todos = [{"description": "sum", "status": "completed"}, {"status": "cancelled"}]
    chat.call("grep_search", found, text="Looking.", pattern="total", dir_path="src")
    chat.call("read_file", "File not found: x.py", "error", absolute_path="/x.py")
    chat.call("write_todos", "Updated.", todos=todos)
    chat.call(SHELL, shell_result("x = 1"), command="cat a.py", dir_path="src")

    search, missing, listed, shown = read(chat.path, kinds.Call)

    assert (search.output, search.reason) == ("src/cart.py:4:def total():", "Looking.")
    assert (missing.kind, missing.failed, missing.detail) == ("read", True, "File not found: x.py")
    assert [(todo.text, todo.status) for todo in listed.todos.items] == [("sum", "completed")]
    assert shown.files == (str(project.root / "src/a.py"),)
    assert texts(chat.path, kinds.Text) == ["Looking."]


def test_only_what_a_person_typed_is_a_request(chat):
    attached = [{"text": "see @a.py"}, {"text": "\n--- Content from referenced files ---\nx = 1"}]
    chat.prompt("<hook_context>from a start hook</hook_context>")
    chat.message("warning", "Agent execution blocked: Lint first.")
    chat.prompt("Lint first.")
    chat.prompt("System: Potential loop detected.")
    chat.message("user", [*attached, {"text": "<hook_context>a signal</hook_context>"}])
    chat.prompt("A long, expanded command.", displayContent=[{"text": "/review a.py"}])
    chat.message("a kind from a later release", {"x": 1})

    assert texts(chat.path) == ["fix the cart", "see @a.py", "/review a.py"]
    assert [stop.reason for stop in read(chat.path, kinds.RefusedStop)] == ["Lint first."]


def test_answers_and_a_verdict_on_a_plan_are_the_persons_words(chat, project):
    plan = project.write("plan.md", "# Sum the prices\n")
    chat.call("ask_user", '{"answers":{"0":"cents"}}', questions=[{"question": "Which unit?"}])
    chat.call("exit_plan_mode", "Plan rejected. User feedback: add tests\n\nThe plan is stored")
    chat.call("exit_plan_mode", f"Plan approved.\n\nThe approved plan is stored at: {plan}\nGo.")

    assert texts(chat.path, kinds.Answer) == ["cents"]
    assert texts(chat.path) == ["fix the cart", "add tests"]
    assert texts(chat.path, kinds.PlanAccepted) == ["# Sum the prices\n"]


def test_a_compression_is_marked_and_what_it_keeps_counts_once(chat, project):
    chat.say("Working.", context=600_000)
    chat.compress(kept=["fix the cart"])
    chat.prompt("what is in a <state_snapshot> tag?")
    chat.say("Done.", context=20_000)

    curve = project.plateau_json("curve")

    assert (curve["points"], curve["compactions"]) == ([600_000, 20_000], [1])
    assert texts(chat.path) == ["fix the cart", "what is in a <state_snapshot> tag?"]
    assert texts(chat.path, kinds.Text) == ["Working.", "Done."]


def test_a_history_that_is_written_again_adds_only_its_compression(chat):
    said = chat.say("Working.")
    mark = chat.record("user", [{"text": "<state_snapshot>so far</state_snapshot>"}])
    history = {"$set": {"messages": [said, mark, chat.record("user", "fix the cart")]}}
    chat.write(history, history)
    chat.prompt("go on")

    assert len(read(chat.path, kinds.Compaction)) == len(read(chat.path, kinds.ModelStep)) == 1
    assert texts(chat.path) == ["fix the cart", "go on"]


def test_a_history_that_is_copied_under_new_ids_counts_once(chat):
    chat.say("Working.")
    chat.compress("so far")
    for text in ("<session_context>", "<state_snapshot>so far</state_snapshot>", "fix the cart"):
        chat.prompt(text)
    chat.message("gemini", [{"text": "Working."}])
    chat.write({"$patch": {"removeIds": []}})
    chat.prompt("User steering update:\n<user_input>\nuse cents\n</user_input>\nInternal")

    assert texts(chat.path) == ["fix the cart", "use cents"]
    assert texts(chat.path, kinds.Text) == ["Working."]
    assert len(read(chat.path, kinds.Compaction)) == 1


def test_an_imported_sessions_calls_stay_with_the_one_that_made_them(chat, project):
    chat.shell("pytest -q", "1 passed")
    _, _, _, *rows = chat.path.read_text().splitlines(keepends=True)
    header = chat.header | {"sessionId": "a-fork", "startTime": chat.now()}
    notice = chat.record("info", "Imported session") | {"id": "import-1"}
    fork = chat.path.with_name("session-1-a-fork.jsonl")
    fork.write_text("".join([json.dumps(header), "\n", json.dumps(notice), "\n", *rows]))
    os.utime(fork, (1, 1))

    assert catch_up(project.root).receipts == 1
    assert len(project.plateau_json("receipts", "--session", chat.session)) == 1


def test_a_rewound_turn_is_dropped_and_a_limit_and_a_title_are_seen(chat, project):
    wrong = chat.prompt("delete it all")
    chat.say("Deleting.")
    chat.write({"$rewindTo": wrong["id"]}, {"$set": {"summary": "The cart's total"}})
    chat.prompt("keep it")
    chat.message("error", "[API Error: You have exhausted your daily quota on this model.]")

    (session,) = project.plateau_json("sessions")

    assert [turn["request"] for turn in project.plateau_json("turns")] == [
        "fix the cart",
        "keep it",
    ]
    assert (session["host"], session["title"]) == ("gemini", "The cart's total")
    assert len(read(chat.path, kinds.UsageLimit)) == 1


def test_a_turn_that_was_cut_short_is_over(chat, project):
    assert project.plateau_json("sessions")[0]["state"] == "working"

    chat.message("info", "Request cancelled.")

    assert project.plateau_json("sessions")[0]["state"] == "idle"


def test_a_subagents_calls_and_cost_are_its_parents(chat, project):
    delegation = chat.begin("invoke_agent", agent_name="scout", prompt="Find the total.\nQuickly.")
    child = Chat(project.root, parent=chat)
    child.prompt("Find the total.")
    child.shell("cat cart.py", "x = 1")
    chat.end(delegation, "Found.", agentId=child.session)

    receipts = [(each["agent"], each["target"]) for each in project.plateau_json("receipts")]
    (turn,) = project.plateau_json("turns")

    assert sorted(receipts) == [("main", "Find the total."), ("subagent:scout", "cat cart.py")]
    assert turn["cost_usd"] > 0 and project.plateau_json("curve")["points"] == [13_000]


def test_any_line_can_be_the_last_of_a_reading(chat, project):
    chat.shell("pytest -q", "1 failed", status=1, text="Testing.")
    chat.compress(kept=["fix the cart"])
    chat.begin(SHELL, command="sleep 9")
    chat.prompt("never mind")
    lines, bookmark, events, waiting = chat.path.read_text().splitlines(True), None, [], []

    def facts(events):
        return [(type(event), vars(event).get("call_id"), event.time) for event in events]

    whole = facts(transcript_events(chat.path, []))
    for count in range(1, len(lines) + 1):
        chat.path.write_text("".join(lines[:count]))
        reader = TRANSCRIPTS.open_reader(str(chat.path), chat.session, bookmark)
        (passage,) = reader.passages()
        bookmark, events = passage.bookmark(), events + passage.events
        waiting += [call.command for call in reader.unfinished()]

    assert facts(events) == whole and waiting == ["pytest -q", "sleep 9"]
    assert [call.was_stopped for call in events if isinstance(call, kinds.Call)] == [False, True]
    assert "cart" not in bookmark


def test_the_older_layout_is_found_by_its_digest_and_read_as_it_grows(chat, project, home):
    chat.shell("pytest -q", "1 failed", status=1, text="Testing.")
    chat.call("read_file", "x = 1", absolute_path=str(project.root / "cart.py"))
    rows = map(json.loads, chat.path.read_text().splitlines())
    messages = list({row["id"]: row for row in rows if "id" in row}.values())
    shutil.rmtree(home / ".gemini")
    path = home / ".gemini/tmp" / chat.header["projectHash"] / "chats/session-old.json"
    path.parent.mkdir(parents=True)

    def write(messages):
        path.write_text(json.dumps(chat.header | {"messages": messages}, indent=2))
        return catch_up(project.root).receipts

    without_calls = {key: value for key, value in messages[2].items() if key != "toolCalls"}
    assert [write([*messages[:2], without_calls]), write(messages[:3]), write(messages)] == [
        0,
        1,
        1,
    ]
    assert TRANSCRIPTS.read_heading(str(path)).cwd == str(project.root)
    assert project.plateau_json("curve")["points"] == [13_000, 13_000]

    converted = path.with_suffix(".jsonl")
    converted.write_text("".join(json.dumps(row) + "\n" for row in (chat.header, *messages)))
    assert project_transcripts(project.root) == [str(converted)]
    assert catch_up(project.root).receipts == 0


def test_a_damaged_document_is_named(chat, project):
    path = chat.path.with_name("session-cut.json")
    path.write_text(json.dumps(chat.header)[:-1] + ', "messages": [{')
    os.utime(path, (1, 1))

    (problem,) = catch_up(project.root).problems

    assert problem.file == str(path) and "not valid JSON" in problem.message


def test_another_projects_log_and_a_workers_are_left_alone(chat, project, tmp_path):
    Chat(tmp_path / "elsewhere").prompt("something else")
    shutil.copy(chat.path, chat.path.with_name("session-2026-01-01T00-00-plw_0a1b.jsonl"))

    assert project_transcripts(project.root) == [str(chat.path)]
    assert len(TRANSCRIPTS.every_transcript()) == 2


@pytest.mark.parametrize(
    ("capture", "requests", "refusals", "compactions"),
    [
        ("01-fix-test", ["Fix the failing test.", "Go on."], 1, 0),
        ("03-compact", ["Fix the failing test."], 4, 1),
        ("04-interactive", ["After clear", "Interrupt me", "First prompt", "After compress"], 2, 1),
    ],
)
def test_the_captures_tell_prompts_from_refusals(
    reference_data, capture, requests, refusals, compactions
):
    headings = named_transcripts([reference_data(f"host-captures/gemini/{capture}/home")])

    def every(kind):
        return [event for heading in headings for event in read(heading.path, kind)]

    assert {heading.cwd for heading in headings} == {"/home/dev/demo-app"}
    assert [request.text for request in every(kinds.Request)] == requests
    assert (len(every(kinds.RefusedStop)), len(every(kinds.Compaction))) == (refusals, compactions)
