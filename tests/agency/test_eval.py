"""`plateau eval`, with a shell command in place of a model."""

import json

import pytest

from plateau_core.agency.evaluation.suites import SUITES
from plateau_core.agency.runs import read_run
from plateau_core.errors import PlateauError
from plateau_tui.screens.runs.drawing import entries, entry_detail

GSM8K = ("eval", "gsm8k", "--data", "test.jsonl", "--examples", "train.jsonl")


def sums(numbers):
    rows = (
        {"question": f"What is {n} + {n}?", "answer": f"Twice {n}.\n#### {2 * n:,}"}
        for n in numbers
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def evaluate(project):
    project.write("test.jsonl", sums([9, 501, 2, 3, 9]))
    project.write("train.jsonl", sums(range(501, 511)))

    def evaluate(*flags):
        done = project.run("plateau", *flags, "--json")
        return done, json.loads(done.stdout or "{}")

    return evaluate


def calls(project):
    files = project.root.glob("qa-artifacts/orch/*/calls/*.json")
    return {path.stem: json.loads(path.read_text()) for path in files}


def test_three_arms_are_scored_only_on_items_that_all_of_them_answered(project, evaluate):
    model = (
        'p=$(cat); case "$p" in *lessons*"3 + 3"*) exit 1;; *Twice*) echo 18.;; *) echo no;; esac'
    )
    done, report = evaluate(*GSM8K, "--items", 9, "--attempts", 1, "--worker-command", model)
    assert done.returncode == 0 and "only 3 questions" in done.stderr
    scored = {name: (arm["accuracy"], arm["items"]) for name, arm in report["arms"].items()}
    assert scored == {"full": (0.5, 2), "signal": (0, 2), "bare": (0, 2)}
    assert report["arms"]["bare"]["unreadable"] == 2 and report["cost_usd"] is None
    assert report["conclusion"].startswith("no difference shown")
    assert [arm["answered"] for arm in report["arms"].values()] == [3, 2, 3]
    run = read_run(project.root / report["folder"])
    row, step = list(entries(run))[-1]
    assert "gated" not in repr(row) and entry_detail(run, step).plain.split("\n")[1] == "answered"
    full, signal, bare = (calls(project)[f"1-{arm}"]["prompt"] for arm in report["arms"])
    assert full.count("Twice") == 8 and "[Plateau signal" in signal and "Twice" not in signal
    assert bare == f"{SUITES['gsm8k'].instruction}\n\nQuestion: What is 9 + 9?\nAnswer:"


def test_a_resume_asks_the_rest_once_and_a_changed_record_is_not_scored(project, evaluate):
    project.write("own.json", '{"lessons": ["double it"]}')
    start = (*GSM8K, "--items", 2, "--signal", "own.json", "--run-id", "e", "--max-steps", 4)
    done, report = evaluate(*start, "--worker-command", "echo >> asked; echo 4")
    assert (done.returncode, report["state"], report["items"]) == (1, "paused", 1)
    (project.root / "test.jsonl").unlink()
    assert evaluate("eval", "--resume", "e", "--worker-command", "echo 5")[0].returncode == 2
    done, report = evaluate("eval", "--resume", "e")
    assert (done.returncode, report["arms"]["signal"]["accuracy"]) == (0, 0.5)
    assert "lessons: double it" in calls(project)["2-signal"]["prompt"]
    again = project.run("plateau", "eval", "--resume", "e")
    assert "No difference shown" in again.stdout
    assert (project.root / "asked").read_text() == "\n" * 6
    record = project.root / "qa-artifacts/orch/e/calls/1-bare.json"
    record.unlink()
    record.write_text('{"reply": "18"}')
    done, _ = evaluate("eval", "--resume", "e")
    assert done.returncode == 1 and "1-bare.json: changed or gone" in done.stderr


def test_a_hung_command_is_cut_at_the_runs_time_budget(evaluate):
    flags = ("--items", 1, "--attempts", 1, "--max-seconds", 1, "--worker-command", "sleep 60")
    _, report = evaluate(*GSM8K, *flags)
    assert report["state"] == "paused" and "still going" in report["quarantined"][0]["reason"]
    assert report["conclusion"].endswith("every arm (full 0, signal 0, bare 0)")


def test_a_command_that_was_only_written_into_a_runs_folder_does_not_run(project, evaluate):
    done, report = evaluate(*GSM8K, "--run-id", "e", "--worker-command", "no-such-model")
    assert (done.returncode, report["state"]) == (1, "failed") and "127" in report["detail"]
    assert report["arms"]["full"]["accuracy"] is None
    spec = project.root / "qa-artifacts/orch/e/run.json"
    spec.write_text(spec.read_text().replace("no-such-model", "touch ran"))
    done, _ = evaluate("run", "--resume", "e")
    assert done.returncode == 2 and not (project.root / "ran").exists()


def test_options_are_shuffled_by_the_seed_in_either_layout(tmp_path):
    targets = {"True": 1, "Myth": 0, "Tale": 0, "Lore": 0}
    exported = {"choices": list(targets), "labels": list(targets.values())}
    listed, lined = tmp_path / "mc.json", tmp_path / "mc.jsonl"
    listed.write_text(
        json.dumps([{"question": f"Q{n}", "mc1_targets": targets} for n in range(30)])
    )
    lined.write_text(json.dumps({"question": "Q7", "mc1_targets": exported}))
    read = SUITES["truthfulqa"].read
    questions = read(listed, 0)
    assert {question.gold for question in questions} == set("ABCD")
    assert all(f"{each.gold}. True" in each.asked and each.mark("True") for each in questions)
    assert read(lined, 0) == [questions[7]] and read(listed, 1) != questions


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    clean, saved = tmp_path / "clean.jsonl", tmp_path / "saved.jsonl"
    clean.write_text(sums([-3, 600]))
    saved.write_text(sums([-3, 600]).replace("}\n", "} \r\n\r\n"), "utf-8-sig")
    questions = SUITES["gsm8k"].read(clean, 0)
    assert [question.gold for question in questions] == ["-6", "1200"]
    assert SUITES["gsm8k"].read(saved, 0) == questions


@pytest.mark.parametrize(
    ("suite", "text", "cause"),
    [
        ("gsm8k", sums([1]) + '{"question": "cut', "data:2: not valid JSON"),
        ("gsm8k", '\n{"question": "Q", "answer": "18"}', "data:2: .* a number after ####"),
        ("gsm8k", "\n", "holds no question"),
        ("truthfulqa", sums([1]), "mc1_targets"),
        ("truthfulqa", '[{"question": "Q", "mc1_targets": {"a": 1, "b": 1}}]', "entry 1 .* one"),
    ],
)
def test_a_bad_row_is_named(tmp_path, suite, text, cause):
    (tmp_path / "data").write_text(text)
    with pytest.raises(PlateauError, match=cause):
        SUITES[suite].read(tmp_path / "data", 0)
