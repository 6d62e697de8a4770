import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.turns import list_turns
from plateau_bridge.store.connection import reading, store_path
from plateau_bridge.store.receipts import receipt_detail
from plateau_core.files import hash_file
from tests.support.hooks import Agent
from tests.support.store import curve_of_session, imported, report_call, session_of, stored
from tests.support.transcripts import Transcript

KEY = "sk-" + "ant-api03-" + "Zq7" * 12


@pytest.fixture
def agent(project):
    return Agent(project)


def holding(root, text):
    files = (path for path in (root / ".plateau").rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


def test_the_hook_has_the_hash_and_the_transcript_the_reason(project, agent):
    source, log = project.write("tax.py", "RATE = 1\n"), Transcript(project.root, "s1")
    then = hash_file(source)
    agent.prompt("Fix the tax")
    log.prompt("Fix the tax")
    assert report_call(agent, "c1", "Read", {"file_path": str(source)}).stdout == ""
    log.read("tax.py", call_id="c1", reason="See the rate.")
    log.bash("rm -rf build", failed=True)
    source.write_text("RATE = 2\n")
    read, missed = imported(project.root)
    assert (read.target, read.hash, read.reason) == ("tax.py", then, "See the rate.")
    assert missed.outcome == "fail"
    with reading(project.root) as db:
        assert [turn.text for turn in list_turns(db, "s1")] == ["Fix the tax"]
        assert receipt_detail(db, read.id).request == "Fix the tax"
    session = session_of(project.root, "s1")
    assert (session.receipts, session.failures) == (2, 1)


def test_a_hook_after_the_transcript_or_twice_adds_nothing(project, agent):
    Transcript(project.root, "s1").bash("ls", call_id="c1")
    catch_up(project.root)
    report_call(agent, "c1")
    report_call(agent, "c1")
    assert len(stored(project.root)) == 1


def test_a_subagents_failure(project, agent):
    report_call(agent, "c1", error="Exit code 2\nls: no", agent_id="a1", agent_type="Explore")
    (receipt,) = stored(project.root)
    assert (receipt.agent, receipt.outcome, receipt.detail) == (
        "subagent:Explore",
        "fail",
        "ls: no",
    )


def test_sixteen_hooks_on_a_new_store_lose_nothing(project, agent):
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda number: report_call(agent, f"c{number}"), range(32)))
    assert {answer.stdout for answer in answers} == {""}
    assert {each.call_id for each in imported(project.root)} == {f"c{n}" for n in range(32)}


def test_a_locked_store_loses_nothing_and_leaks_nothing(project, agent):
    report_call(agent, "c1")
    source = project.write("a.py", "x")
    with closing(sqlite3.connect(store_path(project.root))) as other:
        other.execute("BEGIN IMMEDIATE")
        command = {"command": f"API_KEY={KEY} cat a.py"}
        assert report_call(agent, "c2", "Bash", command, {"stdout": "raw output"}).stdout == ""
        assert len(list((project.root / ".plateau/spool").iterdir())) == 1
    assert holding(project.root, KEY) == holding(project.root, "raw output") == []
    (project.root / ".plateau/spool/0-0.json").write_text("[1]")
    report_call(agent, "c3")
    receipts = stored(project.root)
    assert [each.call_id for each in receipts] == ["c1", "c2", "c3"]
    assert (receipts[1].file, receipts[1].hash) == ("a.py", hash_file(source))
    assert not list((project.root / ".plateau/spool").glob("*.json"))


def test_no_secret_thinking_or_raw_output_is_stored(project, agent):
    log = Transcript(project.root, "s1")
    agent.prompt(f"use {KEY}")
    log.prompt(f"use {KEY}")
    log.reply({"type": "thinking", "thinking": "private musings here"})
    report_call(agent, "c1", "Bash", {"command": "x" * 480 + f" {KEY}"}, error=f"bad key {KEY}")
    log.bash("git push https://bob:" + "Zq7Zq7Zq7" + "@example.com/r", reason=f"With {KEY}.")
    log.bash("./report", "a very ordinary line of output")
    log.call("Grep", {"pattern": KEY, "description": KEY})
    log.call("ExitPlanMode", {"plan": f"export TOKEN={KEY}"})
    log.begin("Bash", {"command": f"echo {KEY}"}, reason=KEY)
    log.compact("private musings here")
    assert len(imported(project.root)) == 5
    for text in ("Zq7", "zq7", "private musings", "ordinary line of output"):
        assert holding(project.root, text) == []


def test_the_stated_window_reaches_the_forecast(project, agent):
    Transcript(project.root, "s1").say("hi")
    report_call(agent, "c1", model="claude-test[1m]", context_window={"context_window_size": 10**6})
    limit = curve_of_session(project.root, "s1").limit
    assert (limit.window, limit.tokens, limit.source) == (1_000_000, 967_000, "window")


def test_the_end_of_a_session_reads_what_no_stop_did(project, agent):
    log = Transcript(project.root, "s1")
    log.bash("make")
    agent.send("SessionEnd", transcript_path=str(log.path))
    assert [each.target for each in stored(project.root)] == ["make"]


def test_recording_can_be_turned_off(project, agent):
    project.write("bridge.toml", "[bridge]\nenabled = false\n")
    Transcript(project.root).bash("ls")
    report_call(agent, "c1")
    assert imported(project.root) == []


def test_the_hook_loads_nothing_heavy(project, agent):
    payload = agent.payload("PostToolUse", tool_name="Bash", tool_input={"command": "pytest"})
    done = project.run("plateau-hook", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    after_start = done.stderr.partition("| site\n")[2]
    loaded = {line.rpartition("|")[2].strip() for line in after_start.splitlines()}
    assert "plateau_bridge.ingest.recorder" in loaded
    assert not loaded & {"dataclasses", "pathlib", "typing", "subprocess", "typer", "textual"}
