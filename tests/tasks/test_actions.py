import os
import shutil
from pathlib import Path

import pytest

from plateau_core.authority.arming import ALLOW_STALLED, armed_anywhere, edit_arming, is_armed
from plateau_core.authority.storage import record_path
from plateau_core.errors import PlateauError
from plateau_core.signal.store import load_signal, set_goal
from plateau_core.tasks.actions import arm, close, disarm
from plateau_core.tasks.approval import accept, change_diff
from plateau_core.tasks.blocker import block, report_blocker, unblock
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from tests.support.plans import PERSON, PLAN, approve_task, approved, armed, row, write_plan

TRUE = row("T1", "true")
REPORT = ".plateau/control/BLOCKED.md"


def test_only_an_approved_plan_with_a_gate_can_be_armed(project):
    with pytest.raises(PlateauError, match="not approved"):
        arm(write_plan(project, TRUE), "s1", PERSON)
    with pytest.raises(PlateauError, match="no gate"):
        arm(approved(project, "prose"), "s1", PERSON)
    assert not armed_anywhere()
    arm(approved(project, TRUE), "s1", PERSON)
    assert armed_anywhere()


def test_a_damaged_record_cannot_keep_a_session_armed(project):
    armed(project, "s1", TRUE)
    Path(record_path(project.root, "armed.json")).write_text("{")
    disarm(project.root, PERSON)
    assert not is_armed(project.root)


def test_hooks_installed_after_approval_must_stay_once_armed(project):
    task = approved(project, TRUE)
    settings = Path(project.root, ".claude/settings.local.json")
    assert project.plateau("init").returncode == 0 and task_status(task).changes == ()
    arm(task, "s1", PERSON)
    settings.unlink()
    [change] = task_status(task).changes
    assert "Stop hook was removed" in change_diff(task, change)
    accept(task, change, PERSON)
    assert task_status(task).changes == ()


def test_stalled_lasts_until_the_content_changes(project):
    task = armed(project, "s1", row("T1", "false"))
    content = task_status(task).content
    with edit_arming(project.root) as arming:
        arming.verdict, arming.content = ALLOW_STALLED, content
    assert task_status(task).state is State.STALLED
    project.write("a.py", "")
    assert task_status(task).state is State.EXECUTE


@pytest.mark.parametrize(
    "line", ["class: PERMISSION", "**Class:** permission", "- **class**: `PERMISSION`"]
)
def test_an_agents_report(project, line):
    task = approved(project, TRUE)
    text = f"# BLOCKED\n\n{line}\n\nNo key.\n## Attempts\n1. asked\n## Unblocking action\nAdd it"
    project.write(REPORT, text.replace("\n", "\r\n").encode("utf-16"))
    blocker = task_status(task).blocker
    assert (blocker.kind, blocker.why, blocker.tried, blocker.action, blocker.by_person) == (
        "PERMISSION",
        "No key.",
        "1. asked",
        "Add it",
        False,
    )


def test_a_report_without_a_class_is_only_a_problem(project):
    task = approved(project, TRUE)
    project.write(REPORT, "I give up")
    status = task_status(task)
    assert status.state is State.EXECUTE and status.problems[0].file == REPORT


def test_an_old_report_blocks_nothing_under_a_newer_approval(project):
    task = approved(project, TRUE)
    block(task, PERSON, "EXTERNAL", "the API is down")
    approve_task(task)
    os.utime(project.root / REPORT)
    assert task_status(task).state is State.EXECUTE
    report_blocker(task, "missing info", "which API?")
    assert task_status(task).state is State.BLOCKED
    unblock(task, PERSON)
    archived = "".join(path.read_text() for path in project.root.glob(".plateau/archive/*/*"))
    assert "the API is down" in archived and "which API?" in archived
    with pytest.raises(PlateauError, match="not blocked"):
        unblock(task, PERSON)


def test_passing_overcomes_a_report_but_not_a_persons_block(project):
    task = approved(project, TRUE)
    report_blocker(task, "EXTERNAL", "down")
    verify(task)
    assert task_status(task).state is State.DONE
    block(task, PERSON, "AMBIGUITY", "wait for me")
    (project.root / REPORT).unlink()
    verify(task)
    assert task_status(task).state is State.BLOCKED


def test_closing_archives_everything_and_starts_clean(project):
    project.write("tests/test_a.py", "1")
    task = armed(project, "s1", TRUE)
    project.write(".plateau/control/current-state.md", "checkpoint")
    set_goal(project.root, "ship it")
    verify(task)
    plan = project.read(PLAN)
    archive = close(task, PERSON)
    kept = [(archive / name).read_text() for name in ("PLAN.md", "GOAL.md", "current-state.md")]
    assert kept == [plan, "ship it\n", "checkpoint"]
    assert "close (by a person)" in (archive / "JOURNAL.md").read_text()
    status = task_status(task)
    assert (status.state, status.arming) == (State.NO_PLAN, None)
    assert load_signal(project.root).open_goals == ()
    project.write("tests/test_a.py", "2")
    again = task_status(approved(project, TRUE))
    assert (again.gates[0].state, again.changes) == ("unrun", ())


def test_a_task_whose_folder_is_gone_can_be_closed(project):
    task = approved(project, TRUE)
    shutil.rmtree(project.root / ".plateau")
    assert TRUE in (close(task, PERSON) / "APPROVED-PLAN.md").read_text()
    assert task_status(task).state is State.NO_PLAN


def test_closing_a_plangate_task_leaves_its_folder(project):
    plan = project.write("docs/working/TASK-0001/plan.md", TRUE)
    close(approve_task(current_task(project.root)), PERSON)
    assert plan.read_text() == TRUE and current_task(project.root).id == "control"


def test_a_shipped_link_cannot_lead_a_write_outside(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "PLAN.md").write_text(TRUE)
    (project.root / ".plateau").mkdir()
    (project.root / ".plateau/control").symlink_to(outside)
    task = approve_task(current_task(project.root))
    verify(task)
    for action in (lambda: close(task, PERSON), lambda: block(task, PERSON, "EXTERNAL", "x")):
        with pytest.raises(PlateauError, match="leads outside"):
            action()
    assert os.listdir(outside) == ["PLAN.md"]
