"""Pages, the curve and their verbs."""

import pytest

from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.context_limit import context_now
from plateau_bridge.sessions.curve import load_curve
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, count_receipts, page_after, page_before
from plateau_core.settings.load import load_settings
from tests.support.store import curve_of_session
from tests.support.transcripts import Transcript


@pytest.fixture
def log(project):
    log = Transcript(project.root, "first")
    log.prompt("Fix the tax")
    log.read("big.json", "x" * 9000, tokens=20_000)
    log.bash("pytest -k 100%", "KeyError: 1", failed=True, tokens=50_000)
    log.subagent("Explore", tokens=51_000).read("tax.py")
    return log


@pytest.mark.parametrize(
    ("only", "ids"),
    [
        (Filter(), [1, 2, 3, 4]),
        (Filter("other"), []),
        (Filter("first", failures=True), [2]),
        (Filter(subagents=True), [4]),
        (Filter(agent="Explore"), [4]),
        (Filter(file="tax.py"), [4]),
        (Filter(words="keyerror PYTEST"), [2]),
        (Filter(words="%"), [2]),
        (Filter(words="' OR 1 --"), []),
    ],
)
def test_filters(project, log, only, ids):
    catch_up(project.root)
    with reading(project.root) as db:
        assert [each.id for each in page_after(db, only)] == ids
        assert [each.id for each in page_before(db, only, limit=2)] == ids[-2:]
        assert [each.id for each in page_before(db, only, 3)] == [n for n in ids if n < 3]
        assert count_receipts(db, only) == len(ids)


def test_with_no_limit_known_there_is_no_forecast(project, log):
    curve = project.plateau_json("curve")
    assert (curve["points"], curve["slope"]) == ([20_000, 50_000, 51_000], 15_500)
    assert (curve["window"], curve["steps_left"], curve["compactions"]) == (None, None, [])
    assert curve["largest"][0] == {"step": 1, "added": 30_000, "receipt": 1, "target": "big.json"}


def test_the_forecast_starts_again_at_a_compaction(project, log):
    log.compact()
    assert curve_of_session(project.root, "first").steps_left is None
    log.say("a")
    log.say("b")
    curve = curve_of_session(project.root, "first")
    assert (curve.compactions, curve.slope, curve.steps_left) == ((3,), 1000, 39)
    assert (curve.limit.tokens, curve.limit.source) == (51_000, "compaction")
    project.write("bridge.toml", "[context]\nlimit = 20000\n")
    curve = curve_of_session(project.root, "first")
    assert (curve.limit.source, curve.steps_left) == ("setting", 8)


@pytest.mark.parametrize(
    ("model", "trigger", "limit"),
    [
        ("claude-test", "auto", 51_000),
        ("claude-other", "auto", None),
        ("claude-test", "manual", None),
    ],
)
def test_only_this_models_own_compaction_is_a_limit(project, log, model, trigger, limit):
    log.compact(trigger=trigger)
    Transcript(project.root, "second", model=model).say("hi")
    assert project.plateau_json("curve")["window"] == limit


def test_a_refreshed_curve_equals_one_loaded_afresh(project, log):
    curve, settings = None, load_settings(project.root)
    for number in range(30):
        log.bash("ls", tokens=log.tokens + number * 7919 % 5000 + 1)
        if number == 20:
            log.compact()
        catch_up(project.root)
        with reading(project.root) as db:
            curve = load_curve(db, "first", settings, curve)
            assert curve == load_curve(db, "first", settings)
            tokens, limit, compactions = context_now(db, "first", settings)
        assert (tokens, compactions) == (curve.current or 0, len(curve.compactions))
        assert limit == curve.limit or not tokens


def test_the_curve_of_a_file_stores_nothing(project, log):
    assert project.plateau_json("curve", log.path)["points"] == [20_000, 50_000, 51_000]
    project.write("kpis.jsonl", '{"context_tokens": 5}\n{"context_tokens": 9}\n')
    assert project.plateau_json("curve", "kpis.jsonl")["slope"] == 4
    assert not (project.root / ".plateau").exists()


def test_the_verbs_catch_up_by_themselves(project, log):
    assert len(project.plateau_json("receipts")) == 4
    log.bash("echo \x1b[2J[bold]")
    (last,) = project.plateau_json("receipts", "--last", "1", "--session", "fi")
    assert (last["id"], last["agent"], last["tool"], last["outcome"]) == (5, "main", "Bash", "ok")
    shown = project.plateau("receipts").stdout
    assert "↳ KeyError: 1" in shown and "[Explore] tax.py" in shown and "\x1b" not in shown
    assert "+30k   r1 read big.json" in project.plateau("curve").stdout
    assert project.plateau_json("receipts", "--sessions")[0]["title"] == "Fix the tax"
    assert "Nothing new" in project.plateau("import").stdout


def test_an_empty_project(project):
    assert project.plateau_json("receipts") == project.plateau_json("curve")["points"] == []
    assert "Run claude, " in project.plateau("receipts").stdout
    assert "Nothing to prune" in project.plateau("prune").stdout
    assert not (project.root / ".plateau").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("import", "nothing.jsonl"), "nothing.jsonl: no such file"),
        (("import", "README.md"), "README.md: not a transcript of Claude Code, "),
        (("import", "."), "holds no transcript of Claude Code, "),
        (("curve", "nothing.jsonl"), "nothing.jsonl: no such file"),
        (("receipts", "--session", "zz"), "no session begins with 'zz'"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(project, arguments, cause):
    done = project.plateau(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
    assert not (project.root / ".plateau").exists()


def test_a_meter_that_a_model_wrote_is_plotted_without_its_broken_rows(project):
    counts = ("10", '"1,020"', "null", "3", "2030")
    rows = [f'{{"worker_prompt_tokens": {count}}}' for count in counts]
    rows[3] = rows[3][:-1]
    project.write("meter.jsonl", "\n".join(rows) + "\n")

    assert project.plateau_json("curve", "meter.jsonl")["points"] == [10, 1020, 2030]
    assert project.plateau("curve", "meter.jsonl").stderr.splitlines() == [
        "plateau: meter.jsonl:3: no count in worker_prompt_tokens; skipped",
        "plateau: meter.jsonl:4: not valid JSON; skipped",
    ]
    assert project.plateau("compare", "meter.jsonl", "meter.jsonl").returncode == 2
