import os
import threading

import pytest

from plateau_core.agency import publish
from plateau_core.agency.allowance import allow
from plateau_core.agency.config import AuditConfig
from plateau_core.agency.fix import FixJob
from plateau_core.agency.jobs import serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget, RunSpec, RunState
from plateau_core.agency.objections import ran_no_tests
from plateau_core.agency.runs import read_run
from plateau_core.errors import PlateauError
from plateau_core.files import read_json
from tests.support.agency import AUTH, FIXED, TEST, Forge, Scripted, audit, fix, rows, shop
from tests.support.plans import PERSON, approved, row

BRANCH = "fix/module-app-auth-py-1"


@pytest.fixture
def forge(project, tmp_path, monkeypatch):
    forge = Forge.create(shop(project), tmp_path)
    monkeypatch.setenv("PATH", forge.on(os.environ["PATH"]))
    allow(project.root, PERSON, TEST, "")
    return forge


def write(project, *replies, **options):
    return audit(project, Scripted(*replies), RunSpec("write", Budget(steps=1)), **options)


def test_a_fix_becomes_a_pull_request_and_the_users_checkout_is_untouched(project, forge):
    project.write("unpushed.txt", "mine")
    project.commit()
    project.write("app/auth.py", "# my own unfinished work\n")
    project.git("add", "app/auth.py")
    hook = project.write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch {project.root}/hooked\n")
    hook.chmod(0o755)
    index, head = (project.root / ".git/index").read_bytes(), project.git("rev-parse", "HEAD")
    files = {"app/auth.py": FIXED, "tests/test_new.py": "assert 1\n", "stray.txt": "undeclared"}
    run = write(project, fix(files, declared=["./app/auth.py", "tests/test_new.py", "."]))
    assert forge.branches == [BRANCH, "main"]
    changed = forge.remote.git("diff", "--name-only", "main", BRANCH).split()
    assert changed == ["app/auth.py", "tests/test_new.py"]
    assert [call[:6] for call in forge.calls] == [
        ["pr", "create", "--base", "main", "--head", BRANCH]
    ]
    assert read_run(run.path).pull_requests[0].url == "https://forge.invalid/shop/pull/1"
    assert "UNPROVEN: the tests pass, but app/auth.py:1" in (run.path / "1/pr_body.md").read_text()
    result = read_json(run.path / "1/result.json")
    assert (result["files_changed"], result["loc_changed"], result["exit_code"]) == (2, 3, 0)
    assert (project.root / ".git/index").read_bytes() == index
    assert project.git("rev-parse", "HEAD") == head
    assert project.git("status", "--porcelain") == "M  app/auth.py"
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_workers_side_by_side_each_get_a_worktree_and_share_the_cap(project, forge):
    together = threading.Barrier(3, timeout=60)

    def work(task):
        together.wait()
        return fix()(task) | {"pattern_key": task.file}

    worker = Scripted(work)
    run = read_run(audit(project, worker, RunSpec("write", jobs=3), pr_cap=2).path)
    assert len({assignment.folder for assignment in worker.assignments}) == 3
    assert (len(run.pull_requests), len(forge.calls), len(forge.branches)) == (3, 2, 3)


@pytest.mark.parametrize("options", [{"dry_run": True}, {"pr_cap": 0}])
def test_a_dry_run_or_the_cap_stops_at_the_commit(project, forge, options):
    run = write(project, fix(), **options)
    assert project.git("show", f"{BRANCH}:app/auth.py") == FIXED.strip()
    assert (forge.branches, forge.calls) == (["main"], [])
    assert "committed locally" in read_run(run.path).pull_requests[0].note
    assert "1 fix with no PR" in project.plateau("run", "--list").stdout


@pytest.mark.parametrize(
    ("files", "outcome", "reason"),
    [
        ({"app/auth.py": AUTH + "x = 1\n"}, "rejected", "the tests failed"),
        ({"app/auth.py": AUTH}, "rejected", "none of its edited_files changed"),
        ({"app/auth.py": AUTH + "# fixed\n"}, "trivial", "only comments"),
        ({"app/auth.py": FIXED + "k = 'ghp_" + "a1" * 18 + "'\n"}, "rejected", "secret"),
        (
            {"app/auth.py": FIXED, "a.sql": "create policy p USING\n  (TRUE);\n"},
            "rejected",
            "denies",
        ),
        ({"app/auth.py": FIXED, "a.bin": "\0"}, "rejected", "binary"),
        ({"app/auth.py": FIXED, ".env.local": "A=1\n"}, "quarantined", ".env.local"),
        (
            {"app/auth.py": FIXED + "def b(c):\n    raise NotImplementedError\n"},
            "needs_review",
            "proof found",
        ),
        ({"tests/run.sh": "true\n"}, "needs_review", "tests/run.sh"),
        ({"app/auth.py": FIXED, "conftest.py": "x = 1\n"}, "needs_review", "conftest.py"),
        ({"app/auth.py": FIXED, ".github/workflows/a.yml": "a: 1\n"}, "needs_review", ".github"),
    ],
)
def test_a_change_that_fails_a_check_goes_nowhere(project, forge, files, outcome, reason):
    (entry,) = rows(write(project, fix(files)), "ledger.jsonl")
    assert entry["outcome"] == outcome and reason in entry["reason"]
    assert (project.git("branch", "--list", "fix/*"), forge.calls) == ("", [])
    assert project.read("app/auth.py") == AUTH


def test_a_defect_whose_fix_never_passes_is_still_reported_once(project, forge):
    worker = Scripted(fix({"app/auth.py": AUTH + "x = 1\n"}))
    run = read_run(audit(project, worker, RunSpec("write", Budget(steps=3))).path)
    assert [point.outcome for point in run.points] == ["rejected", "rejected", "quarantined"]
    (found,) = run.findings
    assert found.text.startswith("any password is accepted (Not fixed: the tests failed")


def test_removed_lines_and_the_configs_denylist_are_checked(project, forge):
    project.write("app/views.py", "@login_required\ndef view(): ...\n")
    project.commit()
    files = {"app/auth.py": FIXED, "app/views.py": "# @login_required\ndef view(): ...\n"}
    assert (
        "removes a safeguard"
        in rows(write(project, fix(files), dry_run=True), "ledger.jsonl")[0]["reason"]
    )
    run = write(project, fix(), config=AuditConfig(denylist=("User.Password",)))
    assert "denies" in rows(run, "ledger.jsonl")[0]["reason"]


def test_the_tests_see_only_what_is_committed(project, forge):
    allow(project.root, PERSON, "test -f helper.txt", "")
    run = write(project, fix({"app/auth.py": FIXED, "helper.txt": "x"}, declared=["app/auth.py"]))
    assert "the tests failed" in rows(run, "ledger.jsonl")[0]["reason"]


def test_set_up_runs_first_in_the_environment_that_was_pinned(project, forge, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "pinned")
    allow(project.root, PERSON, 'test -f built && test "$PYTEST_ADDOPTS" = pinned', "touch built")
    monkeypatch.setenv("PYTEST_ADDOPTS", "changed")
    write(project, fix())
    assert forge.remote.git("diff", "--name-only", "main", BRANCH) == "app/auth.py"


def test_a_command_runs_only_if_allowed_or_approved_as_a_gate(project, forge, tmp_path):
    config = AuditConfig(test_command=f"touch {tmp_path}/ran")
    run = write(project, fix(), config=config)
    assert read_run(run.path).state is RunState.FAILED
    assert not (tmp_path / "ran").exists()
    approved(project, row("T1", config.test_command))
    serve(project.root, run, Scripted(), Controls())
    assert (tmp_path / "ran").exists()


def test_a_driver_that_dies_after_opening_the_pull_request_opens_no_second(
    project, forge, monkeypatch
):
    judge = FixJob.judge

    def judge_and_die(*arguments):
        judge(*arguments)
        raise PlateauError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(FixJob, "judge", judge_and_die)
        run = write(project, fix())
    worker = Scripted()
    serve(project.root, run, worker, Controls())
    assert [call[1] for call in forge.calls] == ["create", "list"]
    assert forge.branches == [BRANCH, "main"]
    assert read_run(run.path).pull_requests[0].url.endswith("/pull/1")
    assert "app/auth.py" not in [assignment.file for assignment in worker.assignments]


def test_a_second_run_never_moves_the_first_ones_branch(project, forge):
    write(project, fix())
    first = forge.remote.git("rev-parse", BRANCH)
    write(project, fix({"app/auth.py": FIXED + "x = 1\n"}), run_id="again")
    assert forge.branches == [BRANCH, f"{BRANCH}-again", "main"]
    assert forge.remote.git("rev-parse", BRANCH) == first


def test_a_refused_push_keeps_the_commit_and_says_why(project, forge):
    other = forge.remote.git("commit-tree", "main^{tree}", "-m", "someone else's")
    forge.remote.git("branch", BRANCH, other)
    run = write(project, fix())
    assert "git push failed" in read_run(run.path).pull_requests[0].note
    assert (forge.remote.git("rev-parse", BRANCH), forge.calls) == (other, [])


@pytest.mark.parametrize("branch", ["main", "develop", "release/1", "prod", "+fix/a", "fix/a:main"])
def test_no_other_branch_can_be_pushed(project, forge, branch):
    with pytest.raises(PlateauError, match="refusing"):
        publish.push_branch(project.root, branch)


@pytest.mark.parametrize(
    ("output", "empty"),
    [
        ("10 passed in 0.1s", False),
        ("no tests ran in 0.01s", True),
        ("Ran 0 tests in 0.000s", True),
        ("?  a [no test files]\nok  \tb 0.1s", False),
        ("running 0 tests\nrunning 3 tests", False),
    ],
)
def test_an_empty_suite_is_not_a_pass(output, empty):
    assert ran_no_tests(output) is empty
