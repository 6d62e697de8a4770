import json
import shutil
from pathlib import Path

import pytest

from plateau_bridge.ledger.ledger import current_ledger, read_ledger, save_team_rows
from plateau_bridge.ledger.row import AfterCompaction, model_label, parse_row, version_label
from plateau_core.errors import PlateauError
from plateau_core.settings.load import in_share
from tests.support.hooks import Agent
from tests.support.ledgers import simulate
from tests.support.plans import armed, row
from tests.support.transcripts import Transcript


def imported(project):
    assert project.plateau("import").returncode == 0
    return read_ledger(project.root).own


def files(project):
    return {path: path.read_bytes() for path in project.root.glob(".plateau/lab/ledger/*")}


def prune_all(project):
    assert project.plateau("prune", "--days", "0").returncode == 0
    assert project.plateau_json("receipts") == []


def compact_with_hooks(project, session):
    agent = Agent(project, session.session)
    session.compact()
    return agent.send("SessionStart", source="compact", transcript_path=str(session.path))


def test_an_import_writes_a_row_for_each_agent(project, worked):
    main, helper = imported(project)

    assert (main.agent, main.turns, main.steps, main.receipts) == ("main", 2, 9, 9)
    assert (main.tokens_in, main.tokens_out) == (50_000 + 65_000, 450)
    assert (main.tests_passed, main.tests_failed) == (1, 1)
    assert (main.rederivations, main.compactions) == (2, (AfterCompaction("none", 0, 5, 2),))
    assert (main.role, main.bridge_version, main.model) == ("unhooked", "none", "claude-test")
    assert (helper.agent, helper.session, helper.tokens) == ("subagent", main.session, 11_050)


def test_the_end_of_a_session_writes_the_same_rows_every_time(project, worked):
    agent = Agent(project)
    agent.send("SessionEnd", reason="other", transcript_path=str(worked.path))
    first = files(project)
    agent.send("SessionEnd", reason="logout", transcript_path=str(worked.path))
    project.plateau("import")
    project.plateau("report")

    assert files(project) == first
    assert [(r.role, r.receipts) for r in read_ledger(project.root).own] == [
        ("incumbent", 9),
        ("incumbent", 1),
    ]


def test_rows_outlive_a_prune_and_go_on_from_there(project, worked):
    project.plateau("lookup", "cart")  # fills the store, but writes no row
    prune_all(project)
    assert [each.receipts for each in read_ledger(project.root).own] == [9, 1]

    worked.prompt("one more thing")
    worked.bash("ls")
    main, _ = imported(project)
    assert (main.turns, main.receipts, len(main.compactions)) == (3, 10, 1)

    for store in project.root.glob(".plateau/receipts.sqlite*"):
        store.unlink()
    again, _ = imported(project)
    assert (again.turns, again.receipts, again.tokens) == (3, 10, main.tokens)


def test_the_holdout_is_recorded_for_each_compaction_and_outlives_the_store(project):
    session = Transcript(project.root, "s1")
    session.prompt("work")
    session.read("cart.py", "def add_item(): pass\n")
    compact_with_hooks(project, session)
    project.write("bridge.toml", "[lab]\nholdout_rate = 0.5\n")
    given = []
    for _ in range(5):
        session.read("cart.py", "def add_item(): pass\n")
        given.append(bool(compact_with_hooks(project, session).context))
    session.say("Done.")

    (main,) = imported(project)
    assert set(given) == {True, False}
    assert [(each.index, each.holdout_percent) for each in main.compactions] == [
        ("given", 0),
        *(("given" if each else "withheld", 50) for each in given),
    ]
    assert (main.injections, main.rederivations) == (1 + sum(given), 5)
    for store in project.root.glob(".plateau/receipts.sqlite*"):
        store.unlink()
    assert imported(project) == (main,)


def test_the_canary_is_drawn_for_each_session_that_had_hooks(project):
    project.write("bridge.toml", "[lab]\ncanary_share = 0.5\n")
    project.write("bridge.canary.toml", 'version = "wide"\n')
    names = [f"s{number}" for number in range(6)]
    for name in names:
        Agent(project, name).send("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    unhooked = next(name for name in map(str, range(99)) if in_share(name, 0.5))
    Transcript(project.root, unhooked).bash("ls")

    arms = {r["session_id"]: r["bridge_version"] for r in project.plateau_json("report")["rows"]}

    assert arms == {n: "wide" if in_share(n, 0.5) else "3.0" for n in names} | {unhooked: "none"}
    assert set(arms.values()) == {"wide", "3.0", "none"}


def test_gate_outcomes_and_lookups_belong_to_their_session(project, worked):
    armed(project, "s1", row("T1", "test -f done.txt"))
    Transcript(project.root, "s2").bash("ls")
    agent = Agent(project)
    assert agent.stop().refusal
    project.write("done.txt", "")
    assert not agent.stop_again().refusal
    agent.stop(last_assistant_message="Anything else?")
    for words in ("cart", "nonesuch"):
        project.plateau("lookup", words, env={"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"})

    report = project.plateau_json("report")

    counts = {
        r["session_id"]: (r["stops_refused"], r["stops_done"], r["lookups"], r["lookup_hits"])
        for r in report["rows"]
        if r["agent"] == "main"
    }
    assert counts == {"s1": (1, 1, 2, 1), "s2": (0, 0, 0, 0)}
    assert "refused 1 early stop in 1 session; 1 went on" in " ".join(report["answer"])


def test_a_fork_is_not_charged_for_what_it_copied(project, worked):
    imported(project)
    fork = Transcript(project.root, "s2", start=1_790_001_000)
    fork.path.write_text(worked.path.read_text().replace('"s1"', '"s2"'))
    fork.prompt("another way")
    fork.say("Yes.", tokens=7000)

    own = imported(project)

    assert sum(each.turns for each in own) == 3
    assert sum(each.tokens_in for each in own) == 115_000 + 11_000 + 7000
    assert sum(len(each.compactions) for each in own) == 1


def test_the_summarisers_tokens_are_counted_once(project, worked):
    came = {"requestId": "r1", "usage": {"input_tokens": 900, "output_tokens": 100}}
    line = json.dumps({"type": "attachment", "attachment": {"source": "compact", "came": came}})
    record = worked.path.with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    record.parent.mkdir()
    record.write_text(f"{line}\n{line}\n")
    assert imported(project)[0].compaction_tokens == 1000


def test_a_row_that_travels_holds_nothing_of_the_session(project, worked):
    for each in imported(project):
        text = json.dumps(each.as_json())
        assert parse_row(json.loads(text)) == each
        assert not any(word in text for word in ("cart", "shop", "s1", "Explore", "pytest", "/"))
    assert model_label("arn:aws:bedrock:x:123:profile/us.claude-opus-4-v1:0") == "claude-opus-4-v1"
    assert "acme" not in model_label("acme-private") + version_label("for /srv/acme")


@pytest.mark.parametrize(
    "change",
    [
        {"model": "read /etc/passwd"},
        {"turns": -1},
        {"turns": "3"},
        {"turns": True},
        {"turns": 10**400},
        {"probes": [{"kind": "read"}]},
        {"compactions": [7]},
        {"version": 2},
    ],
)
def test_a_bad_row_is_refused(change):
    with pytest.raises(PlateauError, match="theirs"):
        parse_row(simulate(0, 1)[0].as_json() | change, "theirs.json")


def test_teammates_rows_count_once_and_can_be_left_out(project, worked):
    save_team_rows(project.root, [*imported(project), *simulate(0, 6)])
    assert project.plateau_json("report")["totals"]["sessions"] == 7
    assert project.plateau_json("report", "--mine")["totals"]["sessions"] == 1


def test_a_damaged_file_is_rebuilt_and_a_newer_one_is_left_alone(project, worked):
    rows = imported(project)
    (path,) = files(project)
    path.write_text("{")
    assert current_ledger(project.root).own == rows

    path.write_text('{"version": 9}')
    done = project.plateau("report")
    assert (done.returncode, path.read_text()) == (0, '{"version": 9}')
    assert f"{path.name}: written by a newer" in done.stderr


def test_an_empty_project_gets_an_answer_and_no_files(project):
    assert "Not enough data" in project.plateau("report").stdout
    assert not (project.root / ".plateau").exists()


def test_real_sessions_give_a_report_on_day_one(project, reference_data):
    sessions = reference_data("real-sessions")
    project.plateau("import", sessions)
    shutil.rmtree(sessions)

    report = project.plateau_json("report")

    mains = [each for each in report["rows"] if each["agent"] == "main"]
    assert sorted((r["steps"], r["receipts"]) for r in mains) == [(152, 186), (217, 242)]
    assert all(r["compaction_tokens"] > 100_000 and len(r["compactions"]) == 1 for r in mains)
    assert report["groups"][0]["tokens_per_turn"]["interval"] is None
    assert report["answer"][0].startswith("Not yet")


def test_tokens_add_up_to_the_hosts_own_count(project, reference_data):
    capture = reference_data("claude-code-captures/03-resume-compact")
    transcript = next(capture.glob("projects/*/*/subagents")).parent.with_suffix(".jsonl")
    lines = map(json.loads, transcript.read_text().splitlines())
    (usage,) = [each for each in lines if each["type"] == "cost-state"][-1]["modelUsage"].values()
    kinds = ("input", "output", "cacheReadInput", "cacheCreationInput")

    project.plateau("import", transcript)

    tokens = project.plateau_json("report")["totals"]["tokens"]
    assert tokens == sum(usage[f"{kind}Tokens"] for kind in kinds)


def test_a_ledger_of_the_first_format_still_opens(project):
    shutil.copytree(Path(__file__).parent / "ledger_v1", project.root / ".plateau/lab/ledger")
    report = project.plateau_json("report")
    assert (report["totals"]["tokens"], report["totals"]["indexed"]) == (116_450, 1)
    assert report["probes_by_age"][1]["fuzzy"] == 1
