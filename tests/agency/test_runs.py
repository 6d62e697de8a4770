import json
import os
import shutil

import pytest

from plateau_core.agency.model import RunState
from plateau_core.agency.rows import Coverage
from plateau_core.agency.runs import list_runs, read_run
from plateau_core.agency.siblings import other_worktrees
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, row
from tests.support.project import Project

METER = [
    {
        "step": 1,
        "item": "a",
        "outcome": "found",
        "orch_signal_tokens": 50,
        "worker_input_tokens": 900,
        "worker_output_tokens": 100,
    },
    {
        "step": "2",
        "item": "b",
        "orch_signal_tokens": "100",
        "worker_prompt_tokens": 500,
        "worker_input_tokens": None,
    },
]
TEXT = "".join(json.dumps(line) + "\n" for line in METER)


def test_the_originals_run(reference_data):
    run = read_run(reference_data("original-run"))
    assert (run.stub, run.state, run.resumable, run.problems) == (True, RunState.PAUSED, False, ())
    assert run.coverage == (Coverage("sec", 4, 4), Coverage("core", 4, 4), Coverage("ux", 4, 7))
    assert (len(run.points), len(run.findings)) == (12, 12)
    assert (run.findings[0].item, run.findings[0].tier) == ("module:app/auth.py", 1)


def test_all_four_places_are_searched(project):
    installed = ".venv/lib/python3.11/site-packages/plateau/agency/runs"
    for name in (
        "qa-artifacts/orch/a/meter.jsonl",
        "qa-artifacts/plateau/b/kpis.jsonl",
        ".plateau-agency/meters/c.jsonl",
    ):
        project.write(name, TEXT)
    project.write(".plateau-agency/meters/c.status", "waiting for review\n")
    for name, repo in (("d", project.root), ("elsewhere", "/another/repo")):
        project.write(
            f"{installed}/{name}/signal.json", json.dumps({"pointers": {"repo": str(repo)}})
        )
    project.write("qa-artifacts/orch/not-a-run/notes.txt", "")
    runs = {run.id: run for run in list_runs(project.root)}
    assert sorted(runs) == ["a", "b", "c", "d"]
    assert [runs[name].ratio for name in "abc"] == [15, 15, 15]
    assert runs["c"].detail == "waiting for review"
    assert not any(run.state.live for run in runs.values())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_meter_saved_on_windows(project, encoding):
    meter = project.write(
        "qa-artifacts/orch/a/meter.jsonl", TEXT.replace("\n", "\r\n\r\n").encode(encoding)
    )
    run = read_run(meter.parent)
    assert ([point.item for point in run.points], run.problems) == (["a", "b"], ())


def test_what_a_model_got_wrong_is_a_problem_and_the_rest_is_shown(project):
    odd = (
        '{"step": [], "orch_signal_tokens": NaN, "worker_usage": 3, "coverage_by_tier": {"sec": 1}}'
    )
    folder = project.write(
        "qa-artifacts/orch/a/meter.jsonl", f'{TEXT}{{"step": 3, "it\n[1]\n{odd}\n'
    ).parent
    project.write(
        "qa-artifacts/orch/a/coverage.json",
        '[{"tier": "sec", "status": "covered"}, 7, {"tier": []}]',
    )
    project.write(
        "qa-artifacts/orch/a/FINDINGS.md", "# Found\n\n## SQL injection in search\nprose\n"
    )
    os.mkfifo(folder / "ledger.jsonl")
    run = read_run(folder)
    assert [point.step for point in run.points] == [1, 2, 3]
    assert [(os.path.basename(p.file), p.line) for p in run.problems] == [
        ("meter.jsonl", 3),
        ("ledger.jsonl", None),
    ]
    assert (run.covered, run.total, run.findings[0].text) == (1, 2, "SQL injection in search")


def test_the_order_of_keys_and_the_spelling_of_spaces_change_nothing(project):
    tiers = {"ux": {"total": 2}, "sec": {"total": 1, "covered": 1}}
    meter = json.dumps({"outcome": " Found", "coverage_by_tier": tiers})
    project.write("qa-artifacts/orch/a/FINDINGS.md", "## x\n-\xa0`a.py:1`\xa0— code\n")
    run = read_run(project.write("qa-artifacts/orch/a/kpis.jsonl", meter).parent)
    assert run.coverage == (Coverage("sec", 1, 1), Coverage("ux", 0, 2))
    assert (run.points[0].outcome, run.findings[0].evidence[0].observed) == ("found", "code")


def test_a_failed_preflight(project):
    project.write("qa-artifacts/plateau/a/PREFLIGHT-FAIL.txt", "no test runner\n")
    assert [(run.state, run.detail) for run in list_runs(project.root)] == [
        (RunState.FAILED, "no test runner")
    ]


def test_other_worktrees_each_have_their_own_state(project, tmp_path):
    for name in ("done", "gone"):
        project.git("worktree", "add", "-q", "-b", name, str(tmp_path / name))
    verify(approved(Project(tmp_path.resolve() / "done"), row("T1", "true")))
    shutil.rmtree(tmp_path / "gone")
    done, gone = other_worktrees(project.root)
    assert (done.branch, done.state.value, done.passing, done.gates) == ("done", "DONE", 1, 1)
    assert (gone.state, gone.reason) == (None, "its folder is gone")
