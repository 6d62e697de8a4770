"""A task's plan as it is now, set against what was approved."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from plateau_core.authority.approval import Approval, read_approval
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import decode
from plateau_core.plan.model import Plan
from plateau_core.plangate import approval as c3
from plateau_core.tasks.model import Binding
from plateau_core.tasks.task import Task


@dataclass(frozen=True)
class PlanStatus:
    has_plan: bool
    plan: Plan
    binding: Binding
    approval: Approval | None
    problems: tuple[Problem, ...]


def read_plan_status(task: Task) -> PlanStatus:
    """Never raises: an unreadable plan or record is a problem, and binds nothing."""
    problems: list[Problem] = []
    data, plan, present_hash, approval = None, Plan(), None, None
    try:
        if (data := task.read_plan()) is not None:
            plan, present_hash = _read(task, data)
    except PlateauError as error:
        problems.append(error.problem)
    has_plan = bool(problems or (data and data.strip()))
    try:
        approval = read_approval(task.root, task.id)
    except PlateauError as error:
        problems.append(error.problem)
    binding = Binding.UNAPPROVED
    if task.is_plangate:
        record = c3.read_approval(task.folder)
        binding = Binding(record.binding(data))
        problems += record.problems
    if approval and approval.plan_hash != present_hash:
        binding = Binding.DRIFTED  # Whatever c3.json says: an agent can write that file.
    elif approval and not task.is_plangate:
        binding = Binding.BOUND
    return PlanStatus(has_plan, plan, binding, approval, (*problems, *plan.problems))


def require_approval(task: Task) -> Approval:
    """The approval under which gates may run, or an error that says what is missing."""
    plan_status = read_plan_status(task)
    if plan_status.approval and plan_status.binding is Binding.BOUND:
        return plan_status.approval
    if plan_status.binding is Binding.DRIFTED:
        cause = (
            "changed since it was approved" if plan_status.has_plan else "approved, and now gone"
        )
        fix = "restore it, or have a person run `plateau approve`"
    elif plan_status.has_plan:
        cause = "not approved here" if plan_status.binding is Binding.BOUND else "not approved"
        fix = "a person must run `plateau approve` first"
    else:
        cause, fix = "there is no plan", "write one, or have a person run `plateau approve`"
    raise PlateauError(cause, file=task.plan_path, fix=fix)


@lru_cache(maxsize=4)
def _read(task: Task, data: bytes) -> tuple[Plan, str]:
    return task.parse(decode(data, task.plan_path)), task.plan_hash(data)
