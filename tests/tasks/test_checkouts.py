"""One checkout, one authority record."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from plateau_core.authority.arming import is_armed
from plateau_core.root import authority_dir
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify
from tests.support.hooks import Agent
from tests.support.plans import approved, armed, as_person, row, write_plan
from tests.support.waiting import is_running, wait_for

SHIPPED = row("T1", "test -f shipped")


def clone_in_place(project):
    """Returns where the earlier checkout went."""
    aside = project.root.rename(project.root.with_name("aside"))
    subprocess.run(["git", "clone", "-q", aside, project.root], check=True)
    return aside


def test_a_fresh_clone_at_the_path_inherits_nothing(project):
    armed(project, "s1", SHIPPED)
    aside = clone_in_place(project)

    assert task_status(control_task(project.root)).state == "NO_PLAN"
    assert task_status(write_plan(project, SHIPPED)).binding == "unapproved"
    assert not Agent(project).stop().refusal
    assert verify(approved(project, row("T1", "true"))).passed
    assert not is_armed(project.root)

    shutil.rmtree(project.root)
    aside.rename(project.root)
    assert "test -f shipped" in Agent(project).stop().refusal


def armed_with_no_mark(project):
    """As release 0.1.0 left it. Returns the record."""
    armed(project, "s1", SHIPPED)
    record = Path(authority_dir(project.root))
    for mark in (record / "checkout", ".git/plateau-checkout", ".plateau/checkout"):
        (project.root / mark).unlink()
    return record


def test_a_record_with_no_mark_is_not_that_of_a_later_clone(project):
    os.utime(armed_with_no_mark(project) / "tasks", (1, 1))
    assert is_armed(project.root)
    clone_in_place(project)
    assert not is_armed(project.root)

    task = approved(project, row("T1", "true"))
    (project.root / ".git/logs/HEAD").unlink()
    assert verify(task).passed and not is_armed(project.root)


def test_a_record_with_no_mark_opens_and_takes_one_at_its_next_use(project):
    clone_in_place(project).rename(project.root.with_name("origin"))
    armed_with_no_mark(project)

    assert Agent(project).stop().refusal
    clone_in_place(project)
    assert not is_armed(project.root)


@pytest.mark.parametrize("command", ["git clean -qfdx", "rm -rf .git; git init -q"])
def test_the_same_checkout_keeps_its_record(project, command):
    armed(project, "s1", SHIPPED)
    subprocess.run(command, shell=True, cwd=project.root, check=True)
    assert is_armed(project.root)


def test_where_case_is_ignored_each_spelling_has_the_one_record(tmp_path, monkeypatch):
    (tmp_path / "Work/Shop").mkdir(parents=True)
    exists = os.path.lexists
    if not exists(tmp_path / "work"):  # Play such a file system.
        monkeypatch.setattr(os.path, "lexists", lambda path: exists(path) or "WORK" in path.upper())
        listdir = os.listdir
        monkeypatch.setattr(os, "listdir", lambda path: listdir(path.replace("/work", "/Work")))

    assert authority_dir(tmp_path / "work/shop") == authority_dir(tmp_path / "Work/Shop")


def test_where_case_matters_two_spellings_are_two_projects(tmp_path):
    for name in ("shop", "SHOP"):
        (tmp_path / name).mkdir(exist_ok=True)
    same = os.path.samefile(tmp_path / "shop", tmp_path / "SHOP")
    assert (authority_dir(tmp_path / "shop") == authority_dir(tmp_path / "SHOP")) == same


def test_a_suspended_run_holds_up_no_stop_and_records_nothing(project):
    first_time_waits = "[ -e .git/up ] || { echo $$ > .git/pid; mv .git/pid .git/up; sleep 600; }"
    task = armed(project, "s1", row("T1", f"{first_time_waits}; exit 3"))
    with subprocess.Popen(["plateau", "verify"], cwd=project.root) as suspended:
        try:
            wait_for((project.root / ".git/up").exists)
            suspended.send_signal(signal.SIGSTOP)
            assert "exit 3" in Agent(project).stop().refusal
            assert not is_running(int((project.root / ".git/up").read_text()))
        except BaseException:
            suspended.kill()
            raise
        suspended.send_signal(signal.SIGCONT)
    assert suspended.returncode
    assert task_status(task).gates[0].state == "fail"


@pytest.mark.parametrize("nothing", ["null", "None", "undefined"])
def test_a_scripts_missing_session_id_arms_nothing(project, nothing):
    approved(project, SHIPPED)
    assert as_person(project, "arm", "--session", nothing).returncode == 2
    assert not is_armed(project.root)
