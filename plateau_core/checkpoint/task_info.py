"""A task as it is now: its measured status beside what its files say."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from plateau_core.checkpoint.files import FROM_BLOCKED_FILE, Stamp, parse_stamp, short
from plateau_core.content.scanner import measure
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import modified_at
from plateau_core.plan.model import Row
from plateau_core.plangate.contents import Contents, WorkItem, declared_mode, read_contents
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.phases import Phase
from plateau_core.plangate.position import CURRENT_STATE, Documents, Position, read_position
from plateau_core.plangate.survey import FolderSurvey, survey_folder
from plateau_core.tasks.model import Binding, GateState, GateStatus, State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task

_PHASE_OF_STATE = {
    State.RECON: Phase.PLAN,
    State.PLAN: Phase.APPROVAL,
    State.VERIFY: Phase.VERIFY,
    State.BLOCKED: Phase.BLOCKED,
    State.DONE: Phase.DONE,
}


@dataclass(frozen=True)
class TaskInfo:
    status: TaskStatus
    position: Position
    contents: Contents
    survey: FolderSurvey | None  # of a PlanGate folder
    mode: str
    plan_hash: str
    saved_at: float | None  # when current-state.md was last written
    problems: tuple[Problem, ...]
    session: str = ""  # whose view this is: another's goal is not in it

    @property
    def task(self) -> Task:
        return self.status.task

    @property
    def stamp(self) -> Stamp | None:
        return parse_stamp(self.position.text(PositionField.MEASURED))

    def content(self) -> str:
        """Under an approved plan, the files that a gate's own run made do not count."""
        return short(self.status.content or measure(self.task.root).id)

    @property
    def has_plan(self) -> bool:
        return self.status.state is not State.NO_PLAN

    @property
    def open_gates(self) -> list[GateStatus]:
        """Those that have yet to pass, then those that passed on older content."""
        waiting = [gate for gate in self.status.gates if gate.state is not GateState.PASS]
        return sorted(waiting, key=lambda gate: gate.passed_earlier)

    @property
    def work(self) -> list[WorkItem]:
        """The plan's rows, then the items of todo.md."""
        return [*map(work_of, self.status.in_plan_order), *self.contents.todos]

    @property
    def open_work(self) -> list[WorkItem]:
        """Finished tasks often leave every box empty, and such a list says nothing."""
        is_kept_up = any(todo.ticked for todo in self.contents.todos)
        abandoned = Phase.EXEC.is_before(self.phase) and not is_kept_up
        rows: list[GateStatus | Row] = [*self.status.open_steps, *self.open_gates]
        return [*map(work_of, rows), *([] if abandoned else self.contents.open_todos)]

    @property
    def phase(self) -> Phase:
        """The recorded phase where the evidence allows it, else what the evidence shows."""
        state, recorded = self.status.state, self.position.phase
        if self.survey is None or state is State.BLOCKED:
            fallback = recorded if state is State.NO_PLAN else None
            return _PHASE_OF_STATE.get(state) or fallback or Phase.EXEC
        # PlanGate's own way to block a task is to say so. Only a block of ours lifts by itself.
        if recorded is Phase.BLOCKED and FROM_BLOCKED_FILE not in self.position.text(
            PositionField.BLOCKERS
        ):
            return recorded
        earliest = self.survey.earliest
        if state is State.DONE and earliest.is_before(Phase.VERIFY):
            earliest = Phase.VERIFY
        stated = [phase for phase in self.position.phases if not phase.is_before(earliest)]
        return next((phase for phase in stated if phase is not Phase.BLOCKED), earliest)

    @property
    def binding_fault(self) -> str:
        """Why the plan does not allow the work to go on, or nothing."""
        binding = self.status.binding
        if binding is Binding.DRIFTED:
            return "the plan has drifted from the one approved"
        if binding is Binding.NO_HASH:
            return "the approval names no plan hash"
        needs_approval = self.survey is not None and self.mode != "ultra-light"
        if binding is Binding.UNAPPROVED and needs_approval and self.phase is Phase.EXEC:
            return "execution needs a plan that is approved (C-3), and this one is not"
        return ""


def work_of(work: GateStatus | Row) -> WorkItem:
    row = work if isinstance(work, Row) else work.row
    return WorkItem(row.id, row.action, row.ticked)


def look_at(task: Task, session: str = "") -> TaskInfo:
    """Never raises, and runs no gate."""
    status = task_status(task)
    documents, position = Documents(task.folder), read_position(task.folder)
    plan = documents.text(task.plan_path.name)
    survey = survey_folder(documents, position) if task.is_plangate else None
    approved = status.approval.plan_text if status.approval else plan
    contents = read_contents(documents, approved)
    problems = (*status.problems, *position.problems, *documents.problems)
    return TaskInfo(
        status=status,
        position=position,
        contents=contents,
        survey=survey,
        mode=survey.mode if survey else declared_mode(plan),
        plan_hash=short(_plan_hash(task)),
        saved_at=modified_at(task.folder / CURRENT_STATE)
        if CURRENT_STATE in position.files
        else None,
        problems=tuple(dict.fromkeys(problem.relative_to(task.root) for problem in problems)),
        session=session,
    )


def _plan_hash(task: Task) -> str | None:
    with suppress(PlateauError):
        plan = task.read_plan()
        return None if plan is None else task.plan_hash(plan)
    return None
