import json
import os
import shutil
import signal
import subprocess

import pytest

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import RunState
from plateau_core.agency.runs import list_runs
from tests.support.agency import TEST, shop, sleeping_claude
from tests.support.plans import approved, as_person, row
from tests.support.project import BIN
from tests.support.waiting import is_running, wait_for


def agency(project, *flags, **options):
    return project.run("plateau-agency", "--repo", project.root, *flags, **options)


def state(project):
    return list_runs(project.root)[0].state


def test_a_stub_run_says_so_everywhere_and_resumes_from_its_file(project):
    done = agency(shop(project), "--stub", "--run-id", "try", "--max-steps", 2, cwd="app")
    assert done.returncode == 0
    assert all(line.startswith("[STUB]") for line in done.stdout.splitlines())
    folder = project.root / "qa-artifacts/orch/try"
    for name in ("kpis.jsonl", "ledger.jsonl", "RESUME.json", "signal.json", "run.json"):
        assert '"stub": true' in (folder / name).read_text()
    assert "[STUB]" in (folder / "FINDINGS.md").read_text()
    assert "[STUB]" in project.plateau("run", "--list").stdout
    report = json.loads(agency(project, "--resume", folder / "RESUME.json", "--json").stdout)
    assert (report["state"], report["stub"], report["steps"]) == ("finished", True, 3)
    assert [tier["tier"] for tier in report["coverage"]] == ["sec", "core", "hardening"]
    assert "has ended" in agency(project, "--resume", "try").stderr


def test_a_missing_claude_is_an_error_before_anything_starts(project, tmp_path):
    approved(shop(project), row("T1", "false"))
    (tmp_path / "git").symlink_to(shutil.which("git"))
    env = {"PATH": str(tmp_path)}
    for done in (agency(project, env=env), project.plateau("run", env=env)):
        assert (done.returncode, done.stdout) == (2, "")
        assert "`claude` is not on PATH" in done.stderr
    (tmp_path / "codex").touch(0o755)
    assert "use --worker-host codex" in project.plateau("run", env=env).stderr
    assert not (project.root / "qa-artifacts").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--run-id", "../up"], "cannot name a run"),
        (["--max-usd", "0"], "above 0"),
        (["--jobs", "0"], "--jobs"),
        (["--config", "README.md"], "README.md:1: not valid JSON"),
        (["--config", "gone.json"], "gone.json: no such file"),
        (["--resume", "gone"], "no such run"),
        (["--mode", "write", "--test-command", TEST, "--base", "gone"], "has no branch gone"),
    ],
)
def test_bad_input_is_one_line_and_starts_nothing(project, flags, words):
    done = agency(shop(project), "--stub", *flags)
    assert done.returncode == 2 and words in done.stderr and done.stderr.count("\n") == 1
    assert list_runs(project.root) == []


def test_a_link_cannot_lead_a_run_outside_the_repository(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (shop(project).root / "qa-artifacts").symlink_to(tmp_path / "outside")
    assert "leads outside" in agency(project, "--stub").stderr
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_run_from_a_newer_version_is_refused(project):
    project.write("qa-artifacts/orch/next/run.json", '{"plateau_run": 2}')
    assert "newer plateau-tui" in agency(project, "--resume", "next").stderr
    assert "newer plateau-tui" in str(list_runs(project.root)[0].problems[0])


def test_a_resume_cannot_quietly_ignore_a_flag_that_limits_it(project):
    agency(shop(project), "--stub", "--run-id", "a", "--max-steps", 1)
    assert "stays as it was" in agency(project, "--resume", "a", "--mode", "write").stderr


@pytest.mark.parametrize("mode", ["audit", "write"])
def test_a_folder_of_the_repository_is_audited_alone(project, mode):
    project.write("apple/other.py", "x = 1\n")
    done = shop(project).run("plateau-agency", "--repo", "app", "--stub", "--mode", mode)
    assert "Only the files in app/ are audited" in done.stdout
    items = [point.item for point in list_runs(project.root)[0].points]
    assert items == ["module:app/auth.py", "module:app/cart.go"]


def test_a_resume_takes_the_flags_that_it_is_given_and_keeps_the_rest(project):
    first = ("--stub", "--mode", "write", "--test-command", "make", "--worker-model", "typo")
    agency(shop(project), *first, "--run-id", "a", "--max-steps", 1)
    assert "stays as it was" in agency(project, "--resume", "a", "--base", "next").stderr
    agency(project, "--resume", "a", "--pr-cap", 0, "--worker-model", "right")
    spec = list_runs(project.root)[0].spec
    assert (spec.model, spec.options["pr_cap"]) == ("right", 0)
    assert spec.options["config"]["test_command"] == "make"


def test_the_originals_run_is_continued_without_its_covered_items(project, reference_data):
    project.write("app/fresh.py", "x = 1\n")
    shop(project)
    resume = reference_data("original-run") / "RESUME.json"
    assert agency(project, "--stub", "--resume", resume).returncode == 0
    assert [point.item for point in list_runs(project.root)[0].points] == [
        "module:app/cart.go",
        "module:app/fresh.py",
        "module:tests/run.sh",
    ]


def test_only_a_person_can_allow_a_test_command(project, tmp_path):
    env = {"PATH": sleeping_claude(tmp_path)}
    flags = ("--mode", "write", "--dry-run-pr", "--test-command", TEST)
    assert (
        f"nobody has allowed `{TEST}`" in agency(shop(project), *flags, env=env, stdin="y\n").stderr
    )
    typed = {"script": "plateau-agency", "env": env | {"CLAUDECODE": "1"}}
    assert as_person(project, "--repo", ".", *flags, **typed).returncode == 2
    declined = as_person(
        project, "--repo", ".", *flags, **typed | {"env": env, "reply": lambda _: "n"}
    )
    assert declined.returncode == 1 and TEST in declined.output
    assert list_runs(project.root) == []


def test_a_signal_stops_the_run_and_its_worker(project, tmp_path):
    env = os.environ | {"PATH": sleeping_claude(tmp_path)}
    command = [BIN / "plateau-agency", "--repo", shop(project).root]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as driver:
        pid = wait_for(lambda: "".join(path.name[4:] for path in tmp_path.glob("pid-*")))
        driver.send_signal(signal.SIGTERM)
        assert "Continue with: plateau-agency" in driver.communicate(timeout=30)[0]
    assert state(project) is RunState.STOPPED and not is_running(pid)


def test_a_detached_run_outlives_its_command_and_can_be_stopped(project, tmp_path):
    approved(project, row("T1", "false"))
    env = {"PATH": sleeping_claude(tmp_path)}
    assert project.plateau("run", "--detach", "--run-id", "night", env=env).returncode == 0
    try:
        wait_for(lambda: list(tmp_path.glob("pid-*")))
        assert project.plateau_json("run", "--list")[0]["state"] == "running"
        assert "another driver" in project.plateau("run", "--resume", "night", env=env).stderr
    finally:
        assert project.plateau_json("run", "--stop", "night") == {"id": "night", "asked": "stop"}
    wait_for(lambda: not RunFolder.open(project.root, "night").alive)
    assert state(project) is RunState.STOPPED
    assert "is not running" in project.plateau("run", "--pause", "night").stderr


def test_proven_makes_a_run_under_green_gates_a_no(project, tmp_path):
    approved(project, row("T1", "true"))
    env = {"PATH": sleeping_claude(tmp_path)}
    plain, strict = (project.plateau("run", *flag, env=env) for flag in ([], ["--proven"]))
    assert (plain.returncode, strict.returncode) == (0, 1)
    assert "UNPROVEN" in strict.stdout
