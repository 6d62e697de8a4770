import json
import os
import random
import tracemalloc

import pytest

from plateau_bridge.hosts import json_lines
from plateau_bridge.hosts.claude_code.transcript_files import folder_name
from plateau_bridge.ingest import batches, import_run
from plateau_bridge.ingest.importer import Importer, catch_up
from plateau_bridge.sessions.turns import list_turns
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import receipt_detail
from plateau_bridge.store.sessions import model_changes
from plateau_core.files import hash_file
from tests.support.project import Project
from tests.support.store import curve_of_session, imported, session_of, stored
from tests.support.transcripts import Transcript


@pytest.fixture
def log(project):
    return Transcript(project.root)


def work(log):
    log.prompt("Fix the tax")
    log.read("tax.py", "RATE = 1\n", reason="See the rate.")
    log.bash("pytest -q", "KeyError: 'rate'", failed=True, reason="直しましょう")
    log.say("Done.")


WORK = [
    ("read", "tax.py", "ok", "See the rate."),
    ("test", "pytest -q", "fail", "直しましょう"),
]


def brief(receipts):
    return [(each.kind, each.target, each.outcome, each.reason) for each in receipts]


def test_each_call_is_a_receipt_and_each_reply_a_point(project, log):
    work(log)
    assert brief(imported(project.root)) == WORK
    assert curve_of_session(project.root, log.session).points == (11_000, 12_000, 13_000)
    with reading(project.root) as db:
        assert receipt_detail(db, 2).request == "Fix the tax"
        (turn,) = list_turns(db, log.session)
    assert (turn.text, turn.calls) == ("Fix the tax", len(WORK))


def test_a_transcript_read_in_any_pieces_gives_the_same_store(project, log):
    work(log)
    data, draw = log.path.read_bytes(), random.Random(1)
    for end in sorted([*draw.sample(range(len(data)), 40), len(data)]):
        log.path.write_bytes(data[:end])
        assert catch_up(project.root).problems == []
    assert brief(stored(project.root)) == WORK
    assert len(curve_of_session(project.root, log.session).points) == 3


def test_only_new_bytes_are_read(project, log, monkeypatch):
    for _ in range(20):
        work(log)
    catch_up(project.root)
    log.bash("ls")
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text: parsed.append(text) or loads(text))
    assert catch_up(project.root).receipts == 1
    assert len(parsed) < 8


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
    ],
)
@pytest.mark.parametrize("read_before", [False, True])
def test_a_resaved_transcript_reads_the_same(project, log, resave, read_before):
    work(log)
    if read_before:
        catch_up(project.root)
    log.path.write_bytes(resave(log.path.read_bytes()))
    assert brief(imported(project.root)) == WORK
    assert len(curve_of_session(project.root, log.session).points) == 3


@pytest.mark.parametrize(
    ("encoding", "end", "cause"), [("utf-16", "\n", "UTF-16"), ("utf-8", "\r", "CR alone")]
)
def test_a_form_that_cannot_be_streamed_is_named(project, log, encoding, end, cause):
    work(log)
    log.path.write_bytes(log.path.read_text().replace("\n", end).encode(encoding))
    (problem,) = catch_up(project.root).problems
    assert problem.file == str(log.path) and cause in problem.message


def test_a_truncated_transcript_is_read_again_and_nothing_is_lost(project, log):
    work(log)
    catch_up(project.root)
    log.path.write_text("")
    log.bash("make")
    assert [each.target for each in imported(project.root)] == ["tax.py", "pytest -q", "make"]


def test_broken_lines_are_named_and_the_rest_is_read(project, log):
    log.prompt("go")
    with log.path.open("a") as file:
        file.write('{"type": "assistant", "mess\n' + "[" * 100_000 + "\n")
    work(log)
    (problem,) = catch_up(project.root).problems
    assert (problem.line, problem.message) == (2, "not a JSON object; skipped 2 lines")
    assert brief(stored(project.root)) == WORK


def test_fields_of_any_type_do_no_harm(project, log):
    work(log)
    log.compact()
    rows, draw = [json.loads(line) for line in log.path.read_text().splitlines()], random.Random(2)
    odd = [None, True, -1, 1e400, 10**30, "", "\ud800\0", [], [1, {}], {}, {"type": []}]

    def mangled(value):
        if draw.random() < 0.08:
            return draw.choice(odd)
        if isinstance(value, dict):
            return {key: mangled(inner) for key, inner in value.items()}
        return [mangled(inner) for inner in value] if isinstance(value, list) else value

    with log.path.open("a") as file:
        file.writelines(json.dumps(mangled(row)) + "\n" for row in rows * 400)
    catch_up(project.root)
    assert {"tax.py", "pytest -q"} <= {each.target for each in stored(project.root)}


def test_a_50_megabyte_line_is_a_receipt_in_little_memory(project, log):
    log.read("big.json", '{"a": "b\\\\é"}\n' * 1_100_000)
    log.bash("ls")
    assert log.path.stat().st_size > 50e6
    tracemalloc.start()
    receipts = imported(project.root)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [each.target for each in receipts] == ["big.json", "ls"]
    assert peak < 20e6


def test_a_long_string_is_never_cut_inside_an_escape(tmp_path, monkeypatch):
    for name, size in (("LONG_LINE_BYTES", 20), ("KEPT_STRING_BYTES", 30), ("_BLOCK_BYTES", 7)):
        monkeypatch.setattr(json_lines, name, size)
    draw = random.Random(3)
    texts = ["".join(draw.choices('a"\\\né', k=draw.randrange(60))) for _ in range(500)]
    path = tmp_path / "t.jsonl"
    path.write_text("".join(json.dumps({"text": text, "end": 1}) + "\n" for text in texts))
    for text, line in zip(texts, json_lines.read_lines(str(path)), strict=True):
        assert line.row["end"] == 1 and text.startswith(line.row["text"])


def test_sessions_in_subfolders_count_and_neighbours_do_not(project):
    nested = Project.create(project.root / "vendor" / "lib")
    Transcript(project.root / "api").read("a.py")
    Transcript(project.root.with_name("shop-api")).read("b.py")
    Transcript(nested.root).read("c.py")
    assert [each.target for each in imported(project.root)] == ["api/a.py"]


def test_a_path_with_spaces_and_other_scripts(tmp_path):
    root = Project.create(tmp_path / "私の shop #1? 100%").root
    assert folder_name("/a b/店😀") == "-a-b----"
    work(Transcript(root))
    assert brief(imported(root)) == WORK


def test_subagents_sit_under_their_parent_in_order_of_time(project, log):
    log.prompt("Review")
    child = log.subagent("Explore")
    child.read("a.py", tokens=99_000)
    log.bash("ls")
    spawn, read, _ = imported(project.root)
    assert (read.agent, read.session, read.target) == ("subagent:Explore", log.session, "a.py")
    assert curve_of_session(project.root, log.session).points == (11_000, 12_000)
    with reading(project.root) as db:
        detail = receipt_detail(db, read.id)
    assert (detail.spawned_by, detail.request) == (spawn, "Review")


def test_only_what_a_person_typed_is_a_request(project, log):
    log.prompt("<task-notification>done</task-notification>")
    log.prompt("Stop hook feedback: no", isMeta=True)
    log.prompt("<command-name>/compact</command-name>")
    log.prompt([{"type": "text", "text": "[Request interrupted by user]"}])
    log.compact("Summary")
    log.prompt(
        "<command-message>fix</command-message><command-name>/fix</command-name>"
        "<command-args>tax</command-args>"
    )
    log.prompt("<ide_opened_file>a.py</ide_opened_file>\nexplain")
    log.line("attachment", attachment={"type": "queued_command", "prompt": "also docs"})
    catch_up(project.root)
    with reading(project.root) as db:
        texts = [turn.text for turn in list_turns(db, log.session)]
    assert texts == ["/fix tax", "explain", "also docs"]


def test_a_call_that_never_ended_is_a_failure_once_the_session_moves_on(project, log):
    log.begin("Bash", {"command": "sleep 999"})
    assert imported(project.root) == []
    log.prompt("again")
    (receipt,) = imported(project.root)
    assert (receipt.outcome, receipt.detail) == ("fail", "ended without a result")


def test_a_fork_does_not_repeat_its_parents_calls(project, log):
    work(log)
    catch_up(project.root)
    fork = Transcript(project.root)
    fork.path.write_bytes(log.path.read_bytes())
    fork.bash("make")
    assert [each.session for each in imported(project.root)] == [*[log.session] * 2, fork.session]


def test_a_parent_that_worked_on_after_a_fork_keeps_its_calls_and_both_know_the_files(project):
    parent = Transcript(project.root, start=1_900_000_000)
    work(parent)
    fork = Transcript(project.root)
    opening = {"type": "queue-operation", "timestamp": "2031-01-01T00:00:00Z"}
    fork.path.write_text(json.dumps(opening) + "\n" + parent.path.read_text())
    os.utime(fork.path, (1, 1))

    assert [each.session for each in imported(project.root)] == [parent.session] * 2
    with reading(project.root) as db:
        knowing = db.execute("SELECT session FROM sightings WHERE path = 'tax.py'").fetchall()
    assert sorted(knowing) == sorted([(parent.session,), (fork.session,)])


def test_a_hash_is_taken_later_only_if_the_file_has_not_changed_since(project, log):
    same = project.write("same.py", "a")
    project.write("changed.py", "a")
    Transcript(project.root, start=1_700_000_000).read("changed.py")
    log.read("same.py")
    assert [each.hash for each in imported(project.root)] == [None, hash_file(same)]


def test_plans_limits_and_models_are_kept(project, log):
    log.call("ExitPlanMode", {"plan": "# Plan\n1. tax"}, "approved")
    log.call("ExitPlanMode", {"plan": "# Worse"}, "rejected", failed=True)
    log.line("assistant", isApiErrorMessage=True, error="rate_limit", message={})
    catch_up(project.root)
    session = session_of(project.root, log.session)
    assert session.plan == "# Plan\n1. tax" and session.limited == session.updated
    log.model = "claude-other"
    log.say("Back.")
    catch_up(project.root)
    assert session_of(project.root, log.session).limited is None
    with reading(project.root) as db:
        assert [change.after for change in model_changes(db, log.session)] == ["claude-other"]


def test_a_cancelled_import_carries_on_later(project, log, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_EVENTS", 3)
    for _ in range(5):
        work(log)
    follower, seen = Importer(project.root), []
    first = follower.catch_up(lambda *bytes_: seen.append(bytes_), lambda: len(seen) == 4)
    assert first.cancelled and 0 < first.receipts < 10
    assert seen == sorted(seen) and seen[-1][0] < seen[-1][1] == log.path.stat().st_size
    assert first.receipts + follower.catch_up().receipts == 10
    assert brief(stored(project.root)) == WORK * 5


def test_two_imports_at_once_store_each_call_once(project, log, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_EVENTS", 3)
    for _ in range(5):
        work(log)
    inner = []
    outer = catch_up(project.root, lambda *_: inner or inner.append(catch_up(project.root)))
    assert outer.receipts + inner[0].receipts == 10
    assert brief(stored(project.root)) == WORK * 5


def test_with_nothing_new_the_store_is_neither_made_nor_opened(project, log, monkeypatch):
    follower = Importer(project.root)
    follower.catch_up()
    assert not (project.root / ".plateau").exists()
    work(log)
    assert follower.catch_up().receipts == 2
    monkeypatch.setattr(import_run, "writing", None)
    assert follower.catch_up().sessions == []
