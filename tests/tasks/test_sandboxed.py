"""The verbs, where only the project can be written. The sandbox is a real one."""

import json
import os
import shutil
import subprocess

import pytest

from plateau_core.tasks.status import task_status
from tests.support.checks import standing
from tests.support.plans import PLAN, approved, armed, row
from tests.support.warm_start import BIN


@pytest.fixture
def in_sandbox(project):
    root = str(project.root)
    sandbox = ["bwrap", "--ro-bind", "/", "/", "--bind", root, root, "--chdir", root]
    sandbox += ["--dev-bind", os.devnull, os.devnull]
    if not shutil.which("bwrap") or subprocess.run([*sandbox, "true"], check=False).returncode:
        pytest.skip("no sandbox")

    def plateau(*words):
        command, env = [*sandbox, BIN / "plateau", *words], os.environ | {"CODEX_THREAD_ID": "t"}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    return plateau


def test_verify_runs_the_approved_gates_and_records_nothing(project, in_sandbox):
    task = armed(project, "s1", row("T1", "true"), row("T2", "cat shipped"))

    failed = in_sandbox("verify")
    project.write("shipped", "")
    passed = in_sandbox("verify", "--json")

    assert (failed.returncode, failed.stderr) == (1, "")
    for words in ("T1 pass", "T2 fail", "No such file", "1 of 2 gates", "The Stop hook takes"):
        assert words in failed.stdout
    assert (passed.returncode, json.loads(passed.stdout)["recorded"]) == (0, False)
    assert [gate.state for gate in task_status(task).gates] == ["unrun", "unrun"]


def test_a_pass_there_is_no_yes_while_a_judge_has_changed(project, in_sandbox):
    project.write("check.sh", "false\n")
    approved(project, row("T1", "sh check.sh"))
    project.write("check.sh", "true\n")

    done = in_sandbox("verify")

    assert done.returncode == 1 and "check.sh is protected, and was changed" in done.stdout
    assert "no session is armed" in done.stdout


def test_an_unapproved_gate_does_not_run_there(project, in_sandbox):
    approved(project, row("T1", "true"))
    project.write(PLAN, project.read(PLAN).replace("true", "touch ran"))

    assert in_sandbox("verify").returncode == 2
    assert not (project.root / "ran").exists()


def test_it_says_why_passing_gates_are_not_proven_there(project, in_sandbox):
    approved(project, row("T1", "true"))

    done = in_sandbox("verify", "--proven")

    assert done.returncode == 1 and "none can be taken here" in done.stdout


def test_standing_checks_run_there(project, in_sandbox):
    standing(project, "true")

    done = in_sandbox("checks", "run")

    assert done.returncode == 0 and "Nothing was recorded" in done.stdout


def test_a_verb_that_needs_the_record_says_what_to_do(project, in_sandbox):
    approved(project, row("T1", "true"))

    done = in_sandbox("handoff", "--withdraw")

    assert done.returncode == 2 and "ask the person to run the command" in done.stderr
