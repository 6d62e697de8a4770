import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plateau_core
from plateau_core import Fact, Measurement, PlateauError, Signal, carry, emit, gate, measure
from plateau_core.signal import queues, store
from plateau_core.signal.bound import shorten_lesson
from plateau_core.signal.model import parse_signal
from plateau_core.signal.render import render_signal

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
texts = st.text(min_size=1, max_size=80)
facts = st.builds(Fact, texts, st.builds(Measurement, texts, texts))
signals = st.builds(
    Signal,
    st.lists(texts, max_size=5).map(tuple),
    texts,
    st.lists(texts, max_size=20).map(tuple),
    st.lists(texts, max_size=20).map(tuple),
    st.lists(facts, max_size=20, unique_by=lambda fact: fact.claim).map(tuple),
)


@pytest.fixture
def root(project):
    project.write("src/export.py", "DELIMITER = ','\n")
    return project.root


def live(root):
    return [fact.claim for fact in store.inspect_signal(root).signal.verified_facts]


def proposal(root, claim):
    grounding = measure("src/export.py", root)
    return {"claim": claim, "source": grounding.source, "value": grounding.value}


@seeded
@given(signals)
def test_a_signal_survives_its_stored_form(signal):
    assert parse_signal(emit(signal)) == signal
    assert emit(signal).isascii()


@seeded
@given(signals, st.integers(200, 2000))
def test_the_cap_holds_and_everything_evicted_is_named(signal, cap):
    carried = carry(signal, max_chars=cap)
    kept = carried.signal
    assert kept.size <= cap
    assert (kept.stance, kept.open_goals[-1:]) == (signal.stance, signal.open_goals[-1:])
    gone = [item.text for item in carried.evicted if item.part == "fact"]
    claims = [fact.claim for fact in kept.verified_facts]
    assert gone + claims == [fact.claim for fact in signal.verified_facts]
    assert carry(kept, max_chars=cap).evicted == ()


@seeded
@given(st.recursive(st.none() | st.integers() | texts, lambda inner: st.lists(inner, max_size=3)))
def test_any_json_is_read_or_refused_by_name(value):
    blob = json.dumps({"lessons": value, "verified_facts": [{"claim": value, "source": value}]})
    try:
        assert parse_signal(blob, "signal.json").verified_facts[0].claim == value
    except PlateauError as error:
        assert error.problem.file == "signal.json"


@pytest.mark.parametrize("claim", ["the writer uses commas", "区切り文字はカンマ", "запятые"])
def test_a_fact_is_live_until_its_file_changes(project, root, claim):
    assert store.add_fact(root, claim, "src/export.py").admitted
    assert live(root) == [claim]
    project.write("src/export.py", "DELIMITER = ';'\n")
    report = store.inspect_signal(root)
    assert (live(root), report.stale[0].reason) == ([], "src/export.py changed")
    assert f"{claim} (src/export.py changed)" in render_signal(report.grounded)
    store.add_fact(root, claim, "src/export.py")
    assert (live(root), store.inspect_signal(root).stale) == ([claim], ())


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("src/export.py exists", "only that the file exists"),
        ("export.py is now on disk, sha256:abcdef12", "only that the file exists"),
        ("T2 done", "gate passes"),
        ("**t2** is DONE.", "gate passes"),
        ("Ｔ２ do\u200bne", "gate passes"),
        ("word " * 100, "longer than"),
    ],
)
def test_claims_that_a_hash_cannot_carry_are_refused(root, claim, reason):
    assert reason in store.add_fact(root, claim, "src/export.py").refused[0].reason
    assert (live(root), store.inspect_signal(root).history[-1].event) == ([], "refused")


def test_a_done_claim_written_into_the_file_is_not_believed(project, root):
    forged = Signal(verified_facts=(Fact("T2 done", measure("src/export.py", root)),))
    project.write(".plateau/signal.json", emit(forged))
    assert live(root) == []


@pytest.mark.parametrize(
    ("kind", "report", "holds"),
    [
        ("exit_code", {"exit_code": 0}, True),
        ("exit_code", {"exit_code": 1}, False),
        ("exit_code", {"exit_code": False}, False),
        ("test_result", {"normalized_pass": True}, True),
        ("test_result", {"normalized_pass": 1}, False),
        ("operator", {"exit_code": 0}, False),
    ],
)
def test_kinds_of_measurement(project, kind, report, holds):
    project.write("out.json", json.dumps(report))
    fact = Fact("the suite passes", measure("out.json", project.root, kind))
    assert bool(gate([fact], project.root).admitted) is holds


def test_a_pipe_is_never_read(root):
    os.mkfifo(root / "pipe")
    with pytest.raises(PlateauError, match="pipe: cannot be measured"):
        store.add_fact(root, "it flows", "pipe")


def test_stale_facts_are_evicted_first_and_visibly(project, root):
    project.write(".plateau/config.toml", "signal.max_chars = 1200")
    store.add_fact(root, "oldest " + "a" * 350, "src/export.py")
    store.add_fact(root, "stale " + "b" * 350, "README.md")
    project.write("README.md", "changed")
    store.add_fact(root, "third " + "c" * 350, "src/export.py")
    change = store.add_fact(root, "fourth " + "d" * 350, "src/export.py")
    assert [item.text[:5] for item in change.evicted] == ["stale"]
    assert store.inspect_signal(root).history[-1].event == "evicted"


def test_lessons_are_short_distinct_and_the_newest_twelve():
    assert shorten_lesson("word, " * 60) == ("word, " * 46).rstrip(", ") + "…"
    lessons = [f"lesson {n}" for n in range(14)]
    assert carry(Signal(), lessons=[*lessons, "lesson  13", " "]).signal.lessons == (*lessons[2:],)


def test_a_malformed_entry_is_set_aside_and_the_rest_go_in(project, root):
    wrong = {**proposal(root, "uses tabs"), "value": "sha256:0"}
    entries = [proposal(root, "uses commas"), {"source": "x"}, wrong, 7]
    project.write(".plateau/pending_facts.json", json.dumps(entries).encode("utf-16"))
    project.write(".plateau/pending_carry.json", '["quote every field", null]')
    change = store.gate_queues(root)
    assert (live(root), change.lessons) == (["uses commas"], ("quote every field",))
    assert [item.fact.claim for item in change.refused] == ["uses tabs"]
    assert 'entry 2 has no "claim" text; entry 4 is not' in change.problems[0].message
    assert json.loads(project.read(change.problems[0].file)) == [{"source": "x"}, 7]
    assert len(store.inspect_signal(root).problems) == 2
    assert store.gate_queues(root) == store.SignalChange()


def test_a_half_written_queue_is_kept(project, root):
    project.write(".plateau/pending_facts.json", '[{"claim": "uses')
    (problem,) = store.gate_queues(root).problems
    assert project.read(problem.file) == '[{"claim": "uses'


def test_a_queue_taken_by_a_killed_process_is_not_lost(project, root):
    project.write(".plateau/pending_carry.json", '["first"]')
    queues.take(root)
    project.write(".plateau/pending_carry.json", '["second"]')
    assert store.gate_queues(root).lessons == ("first", "second")


def test_a_damaged_signal_is_named_and_never_overwritten(project, root):
    project.write(".plateau/signal.json", '{"lessons": ["precious"')
    project.write(".plateau/pending_carry.json", '["new"]')
    assert store.inspect_signal(root).problems[0].file == ".plateau/signal.json"
    with pytest.raises(PlateauError, match="not valid JSON"):
        store.gate_queues(root)
    assert "precious" in project.read(".plateau/signal.json")
    assert project.read(".plateau/pending_carry.json") == '["new"]'


def test_writers_at_once_lose_nothing(root):
    pointers = {f"docs/{n}.md" for n in range(16)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda pointer: store.add_pointer(root, pointer), pointers))
    assert set(store.load_signal(root).pointers) == pointers


def test_editing_and_dropping(root):
    store.set_goal(root, "ship the export")
    store.add_goal(root, "ship the import")
    store.add_goal(root, "ship CSV", replacing="ship the export")
    with pytest.raises(PlateauError, match="2 entries match"):
        store.drop(root, "ship")
    store.drop(root, "IMPORT")
    assert store.load_signal(root).open_goals == ("ship CSV",)


def test_secrets_reach_no_file(project, root):
    secret = "ghp" + "_" + "a1" * 15
    store.set_goal(root, f"rotate {secret}")
    project.write(".plateau/pending_carry.json", json.dumps([f"use {secret}", [secret]]))
    project.write(".plateau/pending_facts.json", json.dumps([{"claim": secret}]))
    store.gate_queues(root)
    written = [path for path in (root / ".plateau").rglob("*") if path.is_file()]
    assert not [path for path in written if secret in path.read_text()]


def test_an_empty_signal_renders_as_nothing_and_looking_writes_nothing(root):
    assert render_signal(store.inspect_signal(root).grounded) == ""
    assert not (root / ".plateau").exists()


def test_the_originals_signal_reads_and_is_written_back_the_same(reference_data):
    folder = reference_data("original-store")
    blob = (folder / ".plateau/signal.json").read_text()
    assert emit(parse_signal(blob)) == blob
    grounded = plateau_core.inflate(blob, folder / "project-files")
    assert len(grounded.signal.verified_facts) + len(grounded.stale) == 4


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/library.md").read_text()
    for name in plateau_core.__all__:
        assert getattr(plateau_core, name).__name__ == name
        assert f"`{name}" in manual


def test_the_bare_loop_stays_under_its_cap():
    example = Path(__file__).parents[2] / "examples/bare_loop.py"
    output = subprocess.check_output([sys.executable, example], text=True)
    assert "refused 'all tests pass': no measurement" in output
    assert "stale '2 squared is 4': part2.txt changed" in output
    assert int(output.split("steps: ")[1].split()[0]) <= 400


def test_pasted_colour_codes_leave_no_litter(root):
    store.set_goal(root, "\x1b[32mship it\x1b[0m")
    store.add_lesson(root, "\x1b[1mquote\x1b[0m commas")
    signal = store.load_signal(root)
    assert (signal.open_goals, signal.lessons) == (("ship it",), ("quote commas",))


def test_deleting_what_was_set_aside_ends_its_problem(project, root):
    project.write(".plateau/pending_facts.json", "[3,")
    store.gate_queues(root)
    [problem] = store.inspect_signal(root).problems
    (root / problem.file).unlink()
    assert store.inspect_signal(root).problems == ()
