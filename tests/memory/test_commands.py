import pytest

from plateau_bridge.memory import history
from plateau_bridge.memory.lookup import search_project
from plateau_bridge.store.connection import reading
from tests.support.transcripts import Transcript
from tests.support.work import Work, line_with


@pytest.fixture
def session(work):
    work.prompt("fix the export")
    work.read("export.py", "def write_rows(rows):\n    return quote_field(rows)\n")
    work.say("DECISION: write_rows retries with the csv module\nFACT: Цена включает 消費税")
    work.edit("export.py", "return", "yield", "Switching over.")
    work.bash("pytest -q", "ValueError: 100% unquoted comma", failed=True)
    work.stop()
    return work


def test_why_lists_ancestors_nearest_first(session, project):
    found = project.plateau_json("why", "r3")["ancestors"]

    assert [(each["kind"], each["depth"]) for each in found] == [
        ("action", 1),
        ("request", 1),
        ("decision", 2),
        ("symbol", 3),
        ("action", 4),
    ]
    assert found[2]["text"] == "write_rows retries with the csv module"
    assert [each["arrow"]["inferred"] for each in found[:2]] == [True, False]
    assert found[3]["freshness"] == "stale"


def test_why_prints_the_stated_reason_and_what_came_of_the_call(session, project):
    output = project.plateau("why", "2").stdout

    assert "said: Switching over." in output
    assert line_with(output, "decision write_rows", "applies this decision, inferred")
    assert "pytest -q [fail]" in output.partition("led to:")[2]
    assert "raise --limit" in project.plateau("why", "r3", "--limit", "1").stdout


@pytest.mark.parametrize("key", ["r99", "zebra", "r0", "r" + "9" * 30])
def test_why_refuses_what_is_not_a_receipt(project, key):
    done = project.plateau("why", key)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert key in done.stderr and not (project.root / ".plateau").exists()


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("CSV modules", "write_rows retries with the csv module"),
        ("quote_field", "export.py: quote_field"),
        ("100% commas", "ValueError: 100% unquoted comma"),
        ("цена", "Цена включает 消費税"),
        ("消費", "Цена включает 消費税"),
        ("switching", "Edit export.py wrote 1 line Switching over."),
    ],
)
def test_lookup_finds_any_word_in_any_case_and_script(session, project, words, first):
    assert search_project(project.root, words)[0].text == first


@pytest.mark.parametrize("words", ["zebra", "write%rows", "w_ite", "the zebra", 'foo-bar OR "x'])
def test_lookup_says_plainly_that_nothing_matches(session, project, words):
    session.bash("plateau lookup zebra")

    done = project.plateau("lookup", words)

    assert (done.returncode, done.stdout) == (1, f"No match for: {words}\n")


def test_lookup_labels_partial_matches_keeps_to_a_session_and_is_recorded(session, project):
    Work(project, "other").read("tax.py", "def tax_for(): ...\n")
    asker = {"CLAUDE_CODE_SESSION_ID": "s1"}

    partial = project.plateau("lookup", "tax_for", "zebra", env=asker).stdout

    assert partial.startswith("Nothing holds all those words") and "tax_for" in partial
    assert project.plateau_json("lookup", "tax_for", "--session", "s1") == []
    with reading(project.root) as db:
        assert [(each.words, each.hits) for each in history.lookups(db, "s1")] == [
            ("tax_for zebra", 2)
        ]


def test_lookup_reads_transcripts_that_no_hook_has_seen(project):
    Transcript(project.root).say("DECISION: keep the zebra")

    assert project.plateau("lookup", "zebra").stdout == "k1 decision keep the zebra\n"


@pytest.fixture
def compacted(project):
    transcript = Transcript(project.root, start=1_700_000_000)
    transcript.prompt("work")
    transcript.read("pkg/cart.go", "func AddItem() {}\nfunc DropItem() {}\nfunc KeptName() {}")
    transcript.subagent().read("pkg/tax.go", "func TaxFor() {}")
    transcript.compact("We looked at KeptName and tax.go.")
    transcript.bash("grep -rn 'AddItem\\|KeptName\\|TaxFor\\|NeverSeen' .")
    transcript.read("pkg/cart.go", "func LaterName() {}")
    transcript.bash("rg LaterName")
    for _ in range(27):
        transcript.bash("true")
    transcript.bash("rg DropItem")
    return transcript


def test_replay_counts_what_was_known_dropped_and_sought_within_thirty_calls(compacted, project):
    result = project.plateau_json("replay", "--show")

    (trial,) = result["trials"]
    assert [each["name"] for each in trial["names"]] == ["AddItem", "TaxFor", "pkg/cart.go"]
    assert result["index"] == {"placed": 3, "share": 1.0}
    assert (result["baseline"]["placed"], result["file_list"]["placed"]) == (1, 3)
    assert "LaterName" not in trial["block"]
    assert not (project.root / ".plateau").exists()


def test_replay_takes_other_settings_and_refuses_bad_ones(compacted, project):
    def replay(change):
        return project.plateau("replay", compacted.path, "--set", change)

    assert line_with(replay("nodes.read_facts=false").stdout, "the index", "33%")
    assert "no setting 'colour'" in replay("colour=1").stderr
    assert "must be a whole number" in replay("budget.compaction_chars=big").stderr


def test_replay_names_a_damaged_line(compacted, project):
    compacted.path.write_text("{torn\n" + compacted.path.read_text())

    done = project.plateau("replay", compacted.path)

    assert f"{compacted.path}:1" in done.stderr and "100%" in done.stdout


def test_replay_says_when_there_is_nothing_to_measure_or_no_transcript(project):
    assert "No compaction" in project.plateau("replay").stdout
    for name in ("README.md", "missing.jsonl"):
        done = project.plateau("replay", name)
        assert done.returncode == 2 and name in done.stderr


def test_on_real_sessions_the_index_reaches_its_target_and_beats_the_baseline(
    project, reference_data
):
    result = project.plateau_json("replay", reference_data("real-sessions"))

    assert result["compactions"] == 2
    assert result["index"]["share"] >= 0.65 > result["baseline"]["share"]
    assert all(trial["chars"] <= 8000 for trial in result["trials"])
