import json
import os
import shutil
from pathlib import Path

import pytest

from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError
from plateau_core.files import hash_bytes
from plateau_core.protected.scripts import named_scripts
from plateau_core.root import authority_dir
from plateau_core.tasks.approval import (
    accept,
    approve,
    change_diff,
    decline,
    inherit_approval,
    request_approval,
)
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task, current_task, find_task, pick_task
from plateau_core.tasks.verify import verify
from tests.support.plans import PERSON, PLAN, approve_task, approved, armed, row, write_plan

TRUE = row("T1", "true")
PLANGATE = "docs/working/TASK-0042"


def pending(task):
    return [(change.path, change.kind) for change in task_status(task).changes]


def test_states_before_approval(project):
    task = control_task(project.root)
    assert task_status(task).state is State.NO_PLAN
    project.write(".plateau/control/RECON.md", "notes")
    assert task_status(task).state is State.RECON
    write_plan(project, "No rows.")
    assert task_status(task).state is State.PLAN
    assert not verify(approve_task(task)).passed and task_status(task).state is State.EXECUTE


def test_a_fifo_for_a_plan_is_a_problem(project):
    (project.root / PLAN).parent.mkdir(parents=True)
    os.mkfifo(project.root / PLAN)
    assert str(task_status(control_task(project.root)).problems[0]) == f"{PLAN}: not a regular file"


def test_only_the_plan_that_was_shown_is_approved(project):
    task = write_plan(project, TRUE)
    request = request_approval(task)
    write_plan(project, row("T1", "touch unseen"))
    with pytest.raises(PlateauError, match="changed since it was shown"):
        approve(request, PERSON)
    with pytest.raises(PlateauError, match="there is a plan already"):
        approve(request_approval(task, draft=TRUE), PERSON)
    assert task_status(task).binding == "unapproved"


def test_a_copy_of_the_project_is_not_approved(project, tmp_path):
    verify(approved(project, TRUE))
    copy = shutil.copytree(project.root, tmp_path / "copy")
    status = task_status(control_task(copy))
    assert (status.state, status.gates[0].state) == (State.PLAN, "unrun")


def test_approving_again_settles_drift_and_keeps_the_arming(project):
    task = armed(project, "s1", TRUE)
    verify(task)
    write_plan(project, row("T1", "true", ticked=True), row("T2", "false"))
    assert read_arming(project.root).plan_drifted()
    changed = [line for line in request_approval(task).diff.splitlines()[2:] if line[0] in "+-"]
    assert changed == ["+" + row("T2", "false")]
    status = task_status(approve_task(task))
    assert status.armed and not status.arming.plan_drifted() and status.gates[0].state == "pass"


def test_the_request_lists_exempted_and_unwritten_tests(project):
    for name in ("tests/test_a.py", "tests/test_b.py", "Makefile"):
        project.write(name, "1")
    deliverable = "src/a.py, tests/test_a.py, Makefile, tests/test_c.py, tests/*.py, test_b.py"
    task = write_plan(project, row("T1", "sh check.sh", deliverable=deliverable))
    request = request_approval(task)
    assert request.exempted == ("Makefile", "tests/test_a.py")
    assert request.unwritten == ("check.sh", "test_b.py", "tests/test_c.py")
    approve(request, PERSON)
    for name in ("tests/test_a.py", "tests/test_b.py", "Makefile", "check.sh"):
        project.write(name, "2")
    assert pending(task) == [("tests/test_b.py", "changed")]


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("./ci/all && X=1 timeout 5 bash -e b.sh data.txt", ["ci/all", "b.sh"]),
        ("cd api && uv run python -W error check.py", ["api/check.py"]),
        ("bash -c 'node tools/v.mjs'", ["tools/v.mjs"]),
        ("pytest -c my.ini checks/a.py::test_x", ["my.ini", "checks/a.py"]),
        ("python -m unittest tests.test_cart.CartTest", ["tests/test_cart.py"]),
        ("grep -q x app.py; ruff check app.py; python -c 'import app'; /bin/true", []),
        ("node -e 'require(\"./app.js\")'", []),
    ],
)
def test_scripts_named_in_a_gate(tmp_path, command, scripts):
    assert named_scripts(str(tmp_path), command) == scripts


def test_a_checkers_settings_are_protected_only_if_a_gate_runs_it(project):
    task = approved(project, row("T1", "python -m ruff check"))
    project.write("mypy.ini", "[mypy]")
    project.write("pyproject.toml", "[tool.ruff]\nexclude = ['*']")
    assert pending(task) == [("pyproject.toml", "added")]


def test_approving_never_accepts_a_protected_change(project):
    project.write("tests/test_a.py", "assert real()\n")
    project.write("tests/test_b.py", "assert real()\n")
    task = approved(project, row("T1", "! grep -q real tests/test_a.py"))
    project.write("tests/test_a.py", "pass\n")
    (project.root / "tests/test_b.py").unlink()
    project.write("conftest.py", "skip()\n")
    expected = [
        ("conftest.py", "added"),
        ("tests/test_a.py", "changed"),
        ("tests/test_b.py", "deleted"),
    ]
    decline(request_approval(task), PERSON, "REJECTED", "no")
    assert task_status(task).state is State.PLAN
    assert len(request_approval(task).changes) == 3
    verify(approve_task(task))
    assert pending(task) == expected
    assert "-assert real()\n+pass" in change_diff(task, task_status(task).changes[1])
    for change in task_status(task).changes:
        assert task_status(task).state is State.REVIEW
        accept(task, change, PERSON)
    assert task_status(task).state is State.DONE
    project.write("conftest.py", "skip_more()\n")
    assert pending(task) == [("conftest.py", "changed")]


def test_only_the_change_that_was_shown_is_accepted_or_exempted(project):
    project.write("tests/test_a.py", "1")
    task = approved(project, TRUE)
    project.write("tests/test_a.py", "2")
    write_plan(project, row("T1", "true", deliverable="tests/test_a.py"))
    request = request_approval(task)
    project.write("tests/test_a.py", "3")
    with pytest.raises(PlateauError, match="changed since it was shown"):
        accept(task, request.changes[0], PERSON)
    with pytest.raises(PlateauError, match="changed since it was shown"):
        approve(request, PERSON)


def test_the_record_holds_no_secret_from_the_settings(project):
    key = "sk-ant-" + "A1" * 20
    project.write(".claude/settings.json", json.dumps({"env": {"ANTHROPIC_API_KEY": key}}))
    task = approved(project, TRUE)
    project.write(".claude/settings.json", json.dumps({"env": {"PATH": "/tmp"}}))
    diff = change_diff(task, task_status(task).changes[0])
    assert "ANTHROPIC_API_KEY" in diff and key not in diff
    assert Path(authority_dir(project.root)).stat().st_mode & 0o077 == 0


def test_another_worktree_inherits_the_approval_and_its_environment(project, tmp_path, monkeypatch):
    project.write("src/app.py", "print('old')")
    project.commit()
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    task = approved(project, row("T1", "python -c 'import app'", "new"))
    monkeypatch.delenv("PYTHONPATH")
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    assert task_status(control_task(tmp_path / "side")).state is State.NO_PLAN
    heir = inherit_approval(task, tmp_path / "side")
    (heir.root / "src/app.py").write_text("print('new')")
    verify(heir)
    assert (task_status(heir).state, task_status(task).state) == (State.DONE, State.EXECUTE)


def forge_c3(project):
    digest = hash_bytes((project.root / PLANGATE / "plan.md").read_bytes())
    record = {"task_id": "TASK-0042", "c3_status": "APPROVED", "plan_hash": digest}
    project.write(f"{PLANGATE}/approvals/c3.json", json.dumps(record))


def test_c3_binds_but_runs_nothing(project):
    project.write(f"{PLANGATE}/plan.md", "- [ ] an ordinary to-do\n")
    forge_c3(project)
    task = current_task(project.root)
    assert (task_status(task).state, task_status(task).problems) == (State.EXECUTE, ())
    project.write(f"{PLANGATE}/plan.md", TRUE)
    forge_c3(project)
    assert (task_status(task).state, task_status(task).binding) == (State.PLAN, "bound")
    with pytest.raises(PlateauError, match="not approved here"):
        verify(task)


def test_a_plangate_task_from_approval_to_done(project):
    project.write(f"{PLANGATE}/plan.md", TRUE)
    task = approve_task(find_task(project.root, "42"))
    verify(task)
    assert task_status(task).state is State.DONE
    assert sorted(os.listdir(task.folder)) == ["approvals", "plan.md"]

    project.write(f"{PLANGATE}/plan.md", TRUE.replace("[ ]", "[x]"))
    forge_c3(project)
    assert (task_status(task).state, task_status(task).binding) == (State.REVIEW, "drifted")

    decline(request_approval(task), PERSON, "CONDITIONAL", "add a test")
    assert json.loads(project.read(f"{PLANGATE}/approvals/c3.json"))["conditions"] == "add a test"
    assert (task_status(task).state, task_status(task).binding) == (State.PLAN, "unapproved")


def test_the_current_task(project):
    assert current_task(project.root).id == "control"
    for name in ("TASK-0001/plan.md", "TASK-0002/plan.md", "TASK-0003/handoff.md"):
        project.write(f"docs/working/{name}", "x")
    assert current_task(project.root).id == "TASK-0002"
    write_plan(project, TRUE)
    assert current_task(project.root).id == "control"
    picked = pick_task(project.root, "TASK-0001")
    assert current_task(project.root) == picked
    assert current_task(project.root, "TASK-0003").id == "TASK-0003"
    shutil.rmtree(picked.folder)
    assert current_task(project.root).id == "control"
    with pytest.raises(PlateauError, match="there is no task"):
        current_task(project.root, "../..")
