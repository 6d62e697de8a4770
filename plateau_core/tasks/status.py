"""The one place that decides a task's state, and so the one place that can say DONE."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from plateau_core.authority.approval import Approval
from plateau_core.authority.arming import ALLOW_STALLED, is_armed, last_arming
from plateau_core.content.scanner import Content, measure
from plateau_core.errors import PlateauError, Problem, from_os_error
from plateau_core.gates.history import GateHistory, read_history
from plateau_core.gates.running import PROOF, running_command
from plateau_core.plan.model import Row
from plateau_core.proof.model import BENT_JUDGE
from plateau_core.protected.baseline import ProtectedChange, read_baseline
from plateau_core.tasks.blocker_report import read_blocker
from plateau_core.tasks.model import Binding, GateState, GateStatus, State, TaskStatus
from plateau_core.tasks.plan_status import PlanStatus, read_plan_status
from plateau_core.tasks.proof_status import why_it_waits, with_evidence, with_verdict
from plateau_core.tasks.task import Task
from plateau_core.text import counted


def task_status(task: Task, content: Content | None = None) -> TaskStatus:
    """Measure the task now. It runs no gate and never raises: what cannot be read is not DONE.

    With `content`, it is how the task would stand on that content.
    """
    plan_status = read_plan_status(task)
    problems = list(plan_status.problems)
    unrun = tuple(GateStatus(row, GateState.UNRUN) for row in plan_status.plan.rows)
    status = TaskStatus(
        task, State.PLAN, plan_status.binding, gates=unrun, approval=plan_status.approval
    )
    status = replace(status, steps=_shown_steps(plan_status))
    if plan_status.approval:
        with _noting(problems):
            status = _measured(status, plan_status, plan_status.approval, content)
    with _noting(problems):
        status = replace(status, blocker=read_blocker(task, plan_status.approval))
    with _noting(problems):
        if (arming := last_arming(task.root)) and arming.task == task.id:
            status = replace(status, arming=arming, armed=is_armed(task.root))
    state, reason = _decide(status, plan_status)
    return replace(
        with_verdict(replace(status, state=state, reason=reason)),
        blocker=None if state is State.DONE else status.blocker,
        problems=tuple(problem.relative_to(task.root) for problem in problems),
    )


def protected_changes(task: Task, content: Content) -> tuple[ProtectedChange, ...]:
    baseline = read_baseline(task.record_path())
    if baseline is None:
        cause = "the list of protected files is missing"
        raise PlateauError(cause, file=task.record_path(), fix="approve the plan again")
    return baseline.changes(str(task.root), content)


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except PlateauError as error:
        problems.append(error.problem)
    except OSError as error:
        problems.append(from_os_error(error).problem)


def _measured(
    status: TaskStatus, plan_status: PlanStatus, approval: Approval, supposed: Content | None
) -> TaskStatus:
    task = status.task
    # In this order, a run that ends meanwhile shows as running or as its result, never as neither.
    running = running_command(task.record_path())
    history = read_history(task.record_path())
    content = supposed or measure(task.root, approval.ignore_rules)
    approved = {row.gate for row in approval.rows}
    rows = _shown_rows(plan_status, approval)
    present_ids = {row.id for row in plan_status.plan.rows}
    gates = []
    for row in rows:
        gate = _gate_status(row, history, content, row.gate in approved)
        if running and gate.approved and row.command == running[0]:
            _, since, output = running
            gate = replace(
                gate, state=GateState.RUNNING, running_since=since, running_output=output
            )
        removed = plan_status.binding is Binding.DRIFTED and row.id not in present_ids
        gates.append(replace(gate, removed=removed))
    changes = protected_changes(task, content)
    status = replace(
        status, gates=tuple(gates), changes=changes, content=history.fingerprint(content)
    )
    if running and running[0] == PROOF:
        status = replace(status, proving=running[2].strip().rpartition("\n")[2] or "starting")
    return with_evidence(status, approval)


def _shown_rows(plan_status: PlanStatus, approval: Approval) -> list[Row]:
    """The approved rows with today's ticks; on drift, today's rows and then the missing ones."""
    present = {row.id: row for row in plan_status.plan.rows}
    if plan_status.binding is Binding.DRIFTED:
        return [*present.values(), *(row for row in approval.rows if row.id not in present)]
    return _with_ticks(approval.rows, plan_status)


def _shown_steps(plan_status: PlanStatus) -> tuple[Row, ...]:
    if plan_status.approval and plan_status.binding is not Binding.DRIFTED:
        return tuple(_with_ticks(plan_status.approval.steps, plan_status))
    return plan_status.plan.steps


def _with_ticks(approved: tuple[Row, ...], plan_status: PlanStatus) -> list[Row]:
    ticked = {row.id for row in plan_status.plan.all_rows if row.ticked}
    return [replace(row, ticked=row.id in ticked) for row in approved]


def _gate_status(row: Row, history: GateHistory, content: Content, approved: bool) -> GateStatus:
    result = history.result_for(row)
    if result is None:
        return GateStatus(row, GateState.UNRUN, approved=approved)
    if result.gate != row.gate or not approved:
        return GateStatus(row, GateState.STALE, result, approved=approved)
    if files := history.stale_files(result, content):
        return GateStatus(row, GateState.STALE, result, files, approved)
    return GateStatus(
        row, GateState.PASS if result.passed else GateState.FAIL, result, (), approved
    )


def _decide(status: TaskStatus, plan_status: PlanStatus) -> tuple[State, str]:
    if status.binding is Binding.DRIFTED:
        change = "changed after approval" if plan_status.has_plan else "is gone"
        return State.REVIEW, f"the approved plan {change}"
    if status.blocker and not _overcome(status):
        return State.BLOCKED, f"{status.blocker.kind}: {status.blocker.why}".strip(": ")
    if status.runnable or (status.binding is Binding.BOUND and not status.gates):
        return _decide_by_gates(status)
    if status.binding is Binding.BOUND:
        return State.PLAN, "c3.json approves the plan; running its gates needs approval here too"
    if plan_status.has_plan:
        return State.PLAN, "the plan is not approved"
    if os.path.exists(status.task.folder / "RECON.md"):
        return State.RECON, "there is a RECON.md and no plan yet"
    return State.NO_PLAN, "there is no plan"


def _nothing_is_left(status: TaskStatus) -> bool:
    return status.gates_pass and not status.open_steps


def _overcome(status: TaskStatus) -> bool:
    """An agent's report is moot once every gate has passed after it. A person's block is not."""
    blocker = status.blocker
    if blocker is None or blocker.by_person or not _nothing_is_left(status):
        return False
    if blocker.is_before_a_run is not None:
        return blocker.is_before_a_run
    return any(gate.result and gate.result.finished_at > blocker.at for gate in status.gates)


def _decide_by_gates(status: TaskStatus) -> tuple[State, str]:
    gates, arming = status.gates, status.arming
    if _nothing_is_left(status):
        if not status.changes:
            ticked = ", and every step is ticked" if status.steps else ""
            return State.DONE, f"every gate passes on the present content{ticked}"
        if status.proving:
            return State.VERIFY, "the gates pass, and the approved tests are being run again"
        bent = {finding.file for finding in status.findings if finding.kind == BENT_JUDGE}
        first, *more = sorted(status.changes, key=lambda change: change.path not in bent)
        others = f", with {counted(len(more), 'more protected file')}" if more else ""
        change = f"{first.path} was {first.kind}{others}"
        return State.REVIEW, f"the gates pass, but {change}{why_it_waits(status)}"
    stalled = status.armed and arming and arming.verdict == ALLOW_STALLED
    if stalled and arming and arming.content == status.content:
        left = "with steps still open" if status.gates_pass else "without passing the gates"
        return State.STALLED, f"the agent was let go {left}"
    if not gates:
        return State.EXECUTE, "the plan has no gate, so it cannot be DONE"
    left = f", {counted(len(status.open_steps), 'step')} open" if status.open_steps else ""
    if not left and all(gate.state is GateState.PASS or gate.passed_earlier for gate in gates):
        return State.VERIFY, "the gates passed, but the content has changed since"
    passing = sum(gate.state is GateState.PASS for gate in gates)
    return State.EXECUTE, f"{passing} of {counted(len(gates), 'gate')} passing{left}"
