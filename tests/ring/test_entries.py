import time

import pytest

from plateau_bridge.ring.candidates import candidates
from plateau_bridge.ring.contradictions import contradictions
from plateau_bridge.ring.entry import SharedEntry
from plateau_bridge.ring.recall import recall, remembered
from plateau_core.clock import DAY
from plateau_core.errors import PlateauError
from plateau_core.tasks.verify import verify
from tests.support.hooks import Agent
from tests.support.plans import approved, as_person, row
from tests.support.ring import promoted, synced, worked


def checks(clone):
    return {each.entry.text: each.check.state for each in remembered(clone.root, time.time())}


def test_a_session_offers_its_fix_decision_and_procedure(ada):
    worked(ada)
    assert [(each.kind, each.text, each.files) for each in candidates(ada.root, time.time())] == [
        ("fix", "edit export.py (Quote fields that hold a comma)", ("export.py",)),
        ("decision", "write the export with the csv module", ("export.py",)),
        ("procedure", "run make fixtures", ()),
    ]


def test_only_a_person_promotes_and_a_teammate_then_finds_it(team, ada, bob):
    worked(ada)
    fix = ada.plateau_json("sync", "candidates")[0]["id"]
    assert ada.plateau("sync", "promote", fix).returncode == 2
    assert as_person(ada, "sync", "promote", fix, reply=lambda _: "n").returncode == 1
    synced(ada)
    assert team.lines("entries.jsonl") == []
    assert as_person(ada, "sync", "promote", fix).returncode == 0
    assert fix not in ada.plateau("sync", "candidates").stdout
    synced(ada), synced(bob)
    (line,) = team.lines("entries.jsonl")
    assert (line["owner"], line["visibility"]) == ("Ada", "team")
    assert line["commit"] == ada.git("rev-parse", "HEAD") and len(line["evidence"]) == 2
    found = bob.plateau("lookup", "unquoted comma")
    assert found.returncode == 0
    for label in ("from Ada (ring ", "[stale: export.py changed]", "not run: pytest -q"):
        assert label in found.stdout
    assert bob.plateau_json("lookup", "unquoted")[0]["shared"] is True


@pytest.mark.parametrize("verb", ["promote c1", "withdraw s1", "settle s1"])
def test_the_guard_stops_an_agent_first(ada, verb):
    command = {"command": f"plateau sync {verb}"}
    answer = Agent(ada).send("PreToolUse", tool_name="Bash", tool_input=command)
    assert "only a person may run `plateau sync" in answer.refusal


def test_shared_memory_reaches_no_signal_status_or_index(ada, bob):
    task = approved(ada, row("T1", "test -f shipped"))
    ada.write("shipped", "")
    verify(task)
    promoted(ada, "the zebra export is done", gate="T1")
    approved(bob, row("T1", "true"))
    before = bob.plateau_json("status")
    synced(ada), synced(bob)
    assert len(recall(bob.root, "zebra", time.time())) == 1
    assert bob.plateau_json("status") == before
    assert "zebra" not in worked(bob).compact() + bob.plateau("signal").stdout


def test_a_completion_claim_needs_a_gate_that_passes_now(ada):
    task = approved(ada, row("T1", "test -f shipped", action="add the export"))
    ada.write("shipped", "")
    with pytest.raises(PlateauError, match="needs a passed gate"):
        promoted(ada, "the export is finished")
    with pytest.raises(PlateauError, match="has not passed"):
        promoted(ada, "the export is finished", gate="T1")
    verify(task)
    assert candidates(ada.root, time.time())[0].text == "done: add the export"
    assert promoted(ada, "the export is finished", gate="T1").gate == "T1: test -f shipped"
    ada.write("export.py", "changed\n")
    with pytest.raises(PlateauError, match="has not passed"):
        promoted(ada, "all tests pass", gate="T1")
    assert promoted(ada, "merge only when the tests pass").gate == ""


@pytest.mark.parametrize(
    "text",
    [
        "Migration completed successfully",
        "T3 is DONE",
        "CSV export shipped",
        "The importer works now",
        "We finished the migration",
        "I have implemented the exporter",
        "Fixed the quoting",
        "Finished migrating the orders",
        "Feature complete, merged to main",
        "the bug has been resolved in export.py",
        "the export is done and uses commas",
        "all 42 tests passed",
        "done: the export",
    ],
)
def test_what_reads_as_a_completion_claim(text):
    assert SharedEntry("decision", text).claims_completion


@pytest.mark.parametrize(
    "text",
    [
        "use fixed-width columns",
        "Amounts are fixed point",
        "Completed jobs go to the archive table",
        "Complete the form by hand",
        "prices are verified by the server",
        "keep the done flag in the jobs table",
        "run make until it is done",
    ],
)
def test_what_only_shares_a_word_with_one(text):
    assert not SharedEntry("decision", text).claims_completion


def test_secrets_addresses_and_ignored_files_stay_behind(ada):
    entry = promoted(ada, f"ask ada@example.com for {'sk-' + 'A1' * 15} in {ada.root}/docs")
    assert entry.text == "ask [email] for [redacted] in docs"
    ada.write(".gitignore", ".env\n"), ada.write(".env", "A=1\n")
    with pytest.raises(PlateauError, match="git ignores it"):
        promoted(ada, "set A", files=[".env"])


def test_each_entry_is_checked_again_against_this_clone(ada, bob):
    promoted(ada, "separator", files=["export.py"])
    promoted(ada, "opinion")
    ada.commit("never pushed")
    promoted(ada, "unpushed")
    synced(ada), synced(bob)
    expected = {"separator": "unchanged", "opinion": "asserted", "unpushed": "unverifiable"}
    assert checks(bob) == expected
    bob.write("export.py", "changed\n")
    assert checks(bob)["separator"] == "stale"
    (bob.root / "export.py").unlink()
    assert checks(bob)["separator"] == "unverifiable"


def test_a_contradiction_outlasts_syncs_until_a_person_rules(team, ada, bob):
    tabs = promoted(ada, "use tabs in the export file")
    commas = promoted(bob, "use commas in the export file")
    synced(ada), synced(bob), synced(ada)
    assert set(bob.plateau_json("sync")["contradicting"]) == {tabs.id, commas.id}
    assert len(recall(bob.root, "tabs", time.time())) == 2
    assert bob.plateau("sync", "settle", commas.id).returncode == 2
    assert as_person(bob, "sync", "settle", commas.id).returncode == 0
    synced(bob), synced(ada)
    rulings = {each.entry.id: each.overruled_by for each in remembered(bob.root, time.time())}
    assert rulings == {tabs.id: commas.id, commas.id: ""}
    assert all(each.rivals for each in remembered(ada.root, time.time()))
    assert "only Ada can" in as_person(bob, "sync", "withdraw", tabs.id).output
    assert as_person(ada, "sync", "withdraw", tabs.id).returncode == 0
    assert synced(ada).sent.summary == "1 removal"
    assert [line["owner"] for line in team.lines("entries.jsonl")] == ["Bob"]


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ("use the csv module", "do not use the csv module", True),
        ("use the csv module because it quotes", "Never use the CSV module.", True),
        ("use polars instead of pandas", "use pandas for reports", True),
        ("dead end: caching the parser", "caching the parser is the plan", True),
        ("retry uploads 3 times", "retry uploads 5 times", True),
        ("Use tabs for indentation", "use spaces for indentation because of YAML", True),
        ("use the csv module for the export", "prefer pandas for exports", True),
        ("enable caching", "disable caching", True),
        ("use pytest for tests", "use ruff for linting", False),
        ("use pytest for tests", "do not use nose for tests", False),
        ("use the csv module", "Use the csv module.", False),
        ("use the csv module", "use the json module", False),
        ("never log tokens", "do not log tokens", False),
        ("prices are whole cents", "dates are in UTC", False),
    ],
)
def test_what_reads_as_a_contradiction(one, other, clash):
    entries = [SharedEntry("decision", one, id="a"), SharedEntry("decision", other, id="b")]
    assert contradictions(entries) == ({("a", "b")} if clash else set())


def test_two_answers_to_one_error_are_flagged():
    fixes = [
        SharedEntry("fix", text, "KeyError: sku", id=text) for text in ("edit a.py", "edit b.py")
    ]
    assert len(contradictions(fixes)) == 1


def test_an_unused_entry_ages_out_and_a_teammates_use_keeps_one(team, ada, bob):
    start = time.time()
    promoted(ada, "prices are whole cents"), promoted(ada, "dates are in UTC")
    synced(ada), synced(bob)
    recall(bob.root, "cents", start + 60 * DAY)
    synced(bob, start + 60 * DAY)
    assert list(synced(ada, start + 100 * DAY).sent.removed.values()) == ["dates are in UTC"]
    assert [line["text"] for line in team.lines("entries.jsonl")] == ["prices are whole cents"]
    assert len(remembered(bob.root, start + 100 * DAY)) == 1
    assert remembered(bob.root, start + 151 * DAY) == []
