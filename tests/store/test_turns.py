"""The account of each turn, and what a transcript can take back."""

import json
import time

import pytest

from plateau_bridge.ingest.importer import catch_up, import_files
from plateau_bridge.ingest.recorder import record_live
from plateau_bridge.model.events import HOOK, Origin, Request, Window
from plateau_bridge.sessions.claims import claim_in
from plateau_bridge.sessions.cost import session_cost
from plateau_bridge.sessions.turns import all_turns, latest_checks
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session
from tests.support.store import curve_of_session
from tests.support.transcripts import Transcript

START = time.time() - 1000


@pytest.fixture
def log(project):
    return Transcript(project.root, "s1", start=START)


def turns_of(project):
    catch_up(project.root)
    with reading(project.root) as db:
        return all_turns(db, "s1")


def column(project, query):
    catch_up(project.root)
    with reading(project.root) as db:
        return [row[0] for row in db.execute(query)]


def test_a_turn_has_its_reply_files_checks_commits_stops_and_cost(project, log):
    log.model = "claude-haiku-4-5"
    log.prompt("Fix the tax")
    log.edit("tax.py", reason="Rounding is wrong.")
    log.bash("pytest -q | tail -1", "1 failed, 2 passed in 0.1s")
    log.prompt("Stop hook feedback:\nT1 fails", isMeta=True)
    log.bash("pytest -q", "3 passed in 0.1s")
    log.bash("git commit -am 'Fix the tax'", "[main 1a2b3c4] Fix the tax\n 1 file changed")
    log.bash("git commit -am again", "nothing to commit", failed=True)
    log.say("Fixed, with the key ghp_" + "a1B2" * 9)
    log.prompt("And the cart")
    log.model = "unheard-of"
    log.edit("cart.py")
    log.say("Done.")
    first, second = project.plateau_json("turns")
    assert first["reply"].startswith("Fixed") and "a1B2a1B2" not in first["reply"]
    assert first["files"] == ["tax.py"]
    checks = [(each["command"], each["outcome"]) for each in first["checks"]]
    assert checks == [("pytest -q", "fail"), ("pytest -q", "ok")]
    assert first["commits"] == [{"hash": "1a2b3c4", "subject": "Fix the tax"}]
    assert (first["refused_stops"], first["edited_since_check"]) == (1, False)
    # Six replies at $1 a million fresh tokens, $0.10 cached and $5 written.
    assert first["cost_usd"] == pytest.approx((60 + 80_940 * 0.1 + 300 * 5) / 1e6)
    assert (second["edited_since_check"], second["cost_usd"]) == (True, None)
    assert (first["unbacked_claim"], second["unbacked_claim"]) == (None, "done")
    assert 'said "done" with no passing check' in project.plateau("turns").stdout


def test_only_code_makes_a_check_old(project, log):
    log.prompt("Go")
    log.bash("pytest", "3 passed in 0.1s")
    for name in ("README.md", "/scratch/try.py", "cart.py"):
        log.edit(name)
    log.bash("ruff check .", "All checks passed!")
    checks = latest_checks(turns_of(project))
    assert [(each.kind, each.edited_since) for each in checks] == [
        ("lint", ()),
        ("test", ("cart.py",)),
    ]


def test_a_clean_lint_does_not_back_failing_tests(project, log):
    log.prompt("Go")
    log.edit("cart.py")
    log.bash("pytest", "1 failed in 0.1s", failed=True)
    log.bash("ruff check .", "All checks passed!")
    log.say("All tests pass.")
    assert turns_of(project)[0].unbacked_claim == "tests pass"


@pytest.mark.parametrize(
    ("reply", "claim"),
    [
        ("Done. Here is what changed:", "done"),
        ("## Phase 2 complete", "done"),
        ("I've implemented the exporter.", "done"),
        ("All 14 tests pass.", "tests pass"),
        ("The tests do not pass yet.", ""),
        ("Tell me when the migration is done.", ""),
        ("Is it done?", ""),
        ("It prints `done`", ""),
    ],
)
def test_a_claim_is_told_from_a_question_or_a_denial(reply, claim):
    assert claim_in(reply) == claim


def test_a_claim_is_flagged_once_after_an_edit_in_an_earlier_turn(project, log):
    log.prompt("Fix the tax")
    log.edit("tax.py")
    for request in ("and tell me when it is in", "is it?"):
        log.prompt(request)
        log.bash("git status")
        log.say("Done.")
    assert [turn.unbacked_claim for turn in turns_of(project)] == ["", "done", ""]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("perl -pi -e 's/a/b/' tax.py", ["tax.py"]),
        ("python3 - <<'E'\np='tax.py'\ns=open('a.py').read()\nopen(p,'w').write(s)\nE", ["tax.py"]),
        ("python -c \"Path('tax.py').write_text('')\"", ["tax.py"]),
        ("node -e \"fs.writeFileSync('tax.js', s)\"", ["tax.js"]),
        ("python -c \"sys.stdout.write(open('tax.py').read())\"", []),
        ("python -c \"open(out, 'w').write('')\"", []),
    ],
)
def test_a_file_that_an_inline_script_names_and_writes_is_an_edit(project, log, command, files):
    log.prompt("Fix the tax")
    log.bash(command)
    assert turns_of(project)[0].files == files


def test_a_rewind_puts_the_todos_back(project, log):
    log.prompt("Store the orders", parentUuid=None)
    log.call("TaskCreate", {"subject": "write them"}, "Task #1 created")
    log.prompt("Try another store", parentUuid="fork")
    log.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    log.call("TaskCreate", {"subject": "move to walrusdb"}, "Task #2 created")
    log.prompt("Add a header", parentUuid="fork")
    log.call("TaskCreate", {"subject": "header"}, "Task #3 created")
    for _ in range(2):  # the second time, it is read again from the top
        todos = column(project, "SELECT text || ' ' || status FROM todos ORDER BY rowid")
        assert todos == ["write them pending", "header pending"]
        log.path.write_text("\n" + log.path.read_text())


def test_a_rewound_turn_is_forgotten_and_its_calls_stay(project, log):
    log.prompt("Store the orders", parentUuid=None)
    log.say("DECISION: keep a CSV file", tokens=20_000)
    log.prompt("Try another store", parentUuid="fork")
    log.bash("rm orders.csv", reason="DECISION: move to walrusdb", tokens=90_000)
    catch_up(project.root)
    log.prompt("Add a header", parentUuid="fork")
    log.say("Added.", tokens=21_000)
    for _ in range(2):  # the second time, it is read again from the top
        assert [turn.rewound for turn in turns_of(project)] == [False, True, False]
        known = column(project, "SELECT text FROM knowledge ORDER BY time")
        assert known == ["Store the orders", "keep a CSV file", "Add a header"]
        assert column(project, "SELECT target FROM receipts") == ["rm orders.csv"]
        assert curve_of_session(project.root, "s1").points == (20_000, 21_000)
        log.path.write_text("\n" + log.path.read_text())
    assert len(project.plateau_json("turns")) == 2


@pytest.mark.parametrize(
    "fields", [{"isMeta": True}, {"origin": {"kind": "peer"}}, {"origin": {"kind": "cron"}}]
)
def test_a_prompt_that_nobody_typed_is_no_request_though_a_hook_took_it(project, log, fields):
    log.prompt("Watch the deploy")
    record_live(project.root, [Request(Origin("s1", HOOK), START + 2, "check it again")])
    log.prompt("check it again", **fields)
    log.bash("kubectl get pods")
    assert [(turn.text, turn.calls) for turn in turns_of(project)] == [("Watch the deploy", 1)]
    assert column(project, "SELECT text FROM knowledge") == ["Watch the deploy"]


def test_an_advisors_tokens_are_paid_for_and_are_no_context(project, log):
    rounds = [("message", 61_000), ("advisor_message", 61_500), ("message", 62_000)]
    usage = {
        "input_tokens": 123_000,
        "iterations": [{"type": kind, "input_tokens": tokens} for kind, tokens in rounds],
    }
    log.line("assistant", message={"id": "m", "model": "claude-haiku-4-5", "usage": usage})
    assert curve_of_session(project.root, "s1").points == (62_000,)
    with reading(project.root) as db:
        assert session_cost(db, "s1") == pytest.approx(0.1845)


def test_the_persons_title_outranks_the_hosts_and_the_first_real_request(project, log):
    def title():
        catch_up(project.root)
        with reading(project.root) as db:
            return get_session(db, "s1").title

    log.prompt("hi")
    log.prompt("have a look")
    assert title() == "have a look"
    log.line("ai-title", aiTitle="Look at the till")
    assert title() == "Look at the till"
    log.line("custom-title", customTitle="billing")
    log.line("ai-title", aiTitle="Something else")
    assert title() == "billing"


def test_a_session_on_windows_names_its_files_from_its_folder(project, tmp_path):
    log = Transcript("D:\\shop", "s1", start=START, path=tmp_path / "s1.jsonl")
    log.prompt("Go")
    log.call("Edit", {"file_path": "d:\\shop\\src\\tax.go", "new_string": "x"})
    log.bash("cd D:/shop/src && cat tax.go")
    log.bash("cd /d/shop/src && go test ./...", "ok  \tshop\t0.1s\r\n")
    import_files(project.root, [log.path])
    assert column(project, "SELECT file FROM receipts") == ["src/tax.go", "src/tax.go", None]
    assert column(project, "SELECT folder FROM checks") == ["src"]


@pytest.mark.parametrize(
    ("window", "settings", "threshold", "steps"),
    [
        (200_000, {}, 167_000, 11),
        (200_000, {"autoCompactWindow": 100_000}, 67_000, 1),
        (0, {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000"}}, 117_000, 6),
        (200_000, {"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}, 90_000, 4),
        (200_000, {"autoCompactEnabled": False}, 200_000, 15),
        (10_000_000, {}, 9_967_000, None),
    ],
)
def test_the_forecast_aims_at_the_compaction(project, log, window, settings, threshold, steps):
    project.write(".claude/settings.json", json.dumps(settings))
    for tokens in (30_000, 40_000, 50_000):
        log.say("On.", tokens=tokens)
    if window:
        record_live(project.root, [Window(Origin("s1", HOOK), START, window, log.model)])
    curve = curve_of_session(project.root, "s1")
    assert (curve.limit.tokens, curve.steps_left) == (threshold, steps)
