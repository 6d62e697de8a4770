"""Rows with no gate: open until ticked, and never enough for DONE."""

import json
from pathlib import Path

import pytest

from plateau_core.authority.arming import last_arming
from plateau_core.errors import PlateauError
from plateau_core.tasks.model import Binding, State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from plateau_core.tasks.wording import status_lines
from tests.support.hooks import Agent
from tests.support.plans import approved, armed, row
from tests.support.shop import PLAN

ROWS = (row("T1", "", action="add refunds"), row("T2", "true"), row("T3", "", action="print them"))


def tick(project, *ids):
    for name in ids:
        project.write(PLAN, project.read(PLAN).replace(f"[ ] {name}", f"[x] {name}"))


def test_done_needs_every_step_ticked(project):
    task = approved(project, *ROWS)
    assert [result.id for result in verify(task).results] == ["T2"]
    tick(project, "T1")
    status = task_status(task)
    assert (status.state, status.reason) == (State.EXECUTE, "1 of 1 gate passing, 1 step open")
    assert [line.split()[1:3] for line in status_lines(status) if line.startswith(" ")] == [
        ["T1", "ticked"],
        ["T2", "pass"],
        ["T3", "open"],
    ]
    assert status.as_json()["steps"][1] == {"id": "T3", "action": "print them", "ticked": False}
    tick(project, "T3")
    assert task_status(task).state is State.DONE


def test_steps_alone_are_never_done_and_hold_nobody(project):
    with pytest.raises(PlateauError, match="no gate"):
        armed(project, "s1", row("T1", "", ticked=True))
    assert project.plateau_json("status")["task"]["state"] == "EXECUTE"


def test_a_stop_is_refused_until_the_steps_are_ticked(project):
    task, agent = armed(project, "s1", *ROWS), Agent(project)
    refusal = agent.stop().refusal
    assert "> T1 add refunds\n> T3 print them" in refusal and PLAN in refusal
    tick(project, "T1")
    assert "T1" not in agent.stop_again().refusal
    tick(project, "T3")
    assert "No file has changed" in agent.stop_again().refusal
    assert not agent.stop_again().refusal
    assert task_status(task).state is State.DONE


def test_open_steps_let_go_like_any_other_block(project):
    task, agent = armed(project, "s1", *ROWS), Agent(project)
    assert [bool(agent.stop().refusal) for _ in range(4)] == [True, True, True, False]
    assert task_status(task).reason == "the agent was let go with steps still open"


def test_green_gates_do_not_overrule_a_blocker_while_a_step_is_open(project):
    task = armed(project, "s1", *ROWS)
    project.write(".plateau/control/BLOCKED.md", "class: MISSING-INFO\nWhich currency?\n")
    verify(task)
    assert not Agent(project).stop().refusal
    assert last_arming(project.root).verdict == "ALLOW_BLOCKED"


@pytest.mark.parametrize(("command", "state"), [(None, State.DONE), ("none", State.EXECUTE)])
def test_an_approval_from_before_steps_is_judged_as_it_was(project, command, state):
    """0.1.0 skipped `GATE: none`, or with an EXPECT ran it as a command."""
    task = approved(project, *ROWS[:2])
    record = Path(task.record_path("approval.json"))
    stored = json.loads(record.read_text())
    [step] = stored.pop("steps")
    stored["rows"] += [step | {"command": command}] if command else []
    record.write_text(json.dumps(stored))
    verify(task)
    status = task_status(task)
    assert (status.binding, status.state, status.steps) == (Binding.BOUND, state, ())


def test_a_handoff_carries_the_open_steps(project):
    approved(project, *ROWS)
    tick(project, "T1")
    assert "steps, 1 open: T3 print them" in project.plateau("handoff").stdout
