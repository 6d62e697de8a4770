"""A checkpoint's fields, filled from what is measured and from what the agent has said."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from plateau_core.checkpoint.decisions import LoggedDecision, read_decision_log
from plateau_core.checkpoint.files import FROM_BLOCKED_FILE, PENDING, unmarked
from plateau_core.checkpoint.task_info import TaskInfo, work_of
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.phases import Phase, phase_of
from plateau_core.plangate.position import CURRENT_STATE, Position
from plateau_core.redact import mask_personal
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import Binding, GateState, GateStatus, State

_RECENT_TODOS = 5


@dataclass(frozen=True)
class AgentNotes:
    """What an agent says of its work. None of it is checked."""

    next_action: tuple[str, ...] = ()
    doing: tuple[str, ...] = ()
    finished: tuple[str, ...] = ()
    dead_ends: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    failing_tests: tuple[str, ...] = ()
    next_said_at: float = 0.0
    next_is_a_todo: bool = False

    @property
    def repairs(self) -> tuple[str, ...]:
        return tuple(f"make `{test}` pass" for test in self.failing_tests[:1])


@dataclass(frozen=True)
class Checkpoint:
    """The form's fields, without their marks: those are worked out when it is saved."""

    goal: str
    phase: str
    next_action: tuple[str, ...]
    done: tuple[str, ...] = ()
    current: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    departure: tuple[str, ...] = ()
    dead_ends: tuple[str, ...] = ()
    decisions: tuple[LoggedDecision, ...] = ()


_PROTECTED = "protected file changed: "
_GET_APPROVAL = "have a person approve the plan, and start none of its work before that"
_DRIFTED = "the plan has drifted from the one approved"


def draft_checkpoint(task_info: TaskInfo, notes: AgentNotes) -> Checkpoint:
    """Newer words win: the agent's notes, then the last checkpoint, then open or failing work."""
    trusted = trusted_position(task_info)
    recorded_next = unmarked(trusted.next_action)
    recorded_current = unmarked(trusted.items(PositionField.CURRENT))
    recorded_next = tuple(each for each in recorded_next if each not in notes.finished)
    open_work = open_work_of(task_info)
    said_or_saved = _unfinished(notes.next_action, task_info) or _unfinished(
        recorded_next, task_info
    )
    log = read_decision_log(task_info.task.folder)
    decisions = map(LoggedDecision, _distinct(map(mask_personal, notes.decisions)))
    return Checkpoint(
        goal=goal_of(task_info),
        phase=_phase_words(task_info),
        next_action=said_or_saved or open_work or notes.repairs,
        done=_done(task_info, notes),
        current=notes.doing or _unfinished(recorded_current, task_info) or open_work,
        blockers=_blockers(task_info),
        departure=_departure(task_info),
        dead_ends=_distinct((*_recorded(task_info, PositionField.DEAD_ENDS), *notes.dead_ends)),
        decisions=tuple(decision for decision in decisions if not log.holds(decision)),
    )


def open_work_of(task_info: TaskInfo) -> tuple[str, ...]:
    """What the plan itself has next, if anything."""
    if _awaits_approval(task_info):
        return (_GET_APPROVAL,)
    return tuple(map(str, task_info.open_work[:1]))


def goal_of(task_info: TaskInfo) -> str:
    """A PlanGate task's goal is in its plan. Otherwise its home is the signal."""
    contents = task_info.contents
    root = task_info.task.root
    goals = inspect_signal(root, task_info.session).signal.open_goals
    if task_info.has_plan:  # whoever works on a plan shares its goal
        goals = goals or inspect_signal(root).signal.open_goals
    carried = "; ".join(goals)
    stated = (contents.goal, carried) if task_info.task.is_plangate else (carried, contents.goal)
    title = re.sub(r"(?i)^plan\b[\s:：—-]*", "", contents.title)
    return next(filter(None, (*stated, task_info.position.text(PositionField.SUMMARY), title)), "")


def gate_named_by(claim: str, task_info: TaskInfo) -> GateStatus | None:
    """The gate whose id starts the claim, as in `T1: parse the config`."""
    first_word = re.split(r"[\s:：]", claim, maxsplit=1)[0]
    return next((gate for gate in task_info.status.gates if gate.row.id == first_word), None)


def proving_gate(claim: str, task_info: TaskInfo) -> str:
    """The id of the gate that the claim names, if that gate passes now."""
    gate = gate_named_by(claim, task_info)
    return gate.row.id if gate and gate.row.id in task_info.status.passed else ""


def marked_phase(words: str, task_info: TaskInfo) -> str:
    """`done` is a claim like any other."""
    unproved = phase_of(words) is Phase.DONE and task_info.status.state is not State.DONE
    return f"{words} ({PENDING})" if unproved else words


def trusted_position(task_info: TaskInfo) -> Position:
    """A file that has the phase wrong cannot be trusted on what is under way or comes next."""
    position = task_info.position
    if not (task_info.survey and task_info.survey.wrong_phases):
        return position
    own = Position(tuple(each for each in position.statements if each.file == CURRENT_STATE))
    return own if own.phase is task_info.phase else Position()


def _recorded(task_info: TaskInfo, field: PositionField) -> tuple[str, ...]:
    return unmarked(task_info.position.items(field))


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _work(gate: GateStatus) -> str:
    return str(work_of(gate))


def is_finished(step: str, task_info: TaskInfo) -> bool:
    """Whether it names a gate that passes, or is a ticked step or an approval since given."""
    ticked = {str(work_of(row)) for row in task_info.status.steps if row.ticked}
    ticked |= {str(todo) for todo in task_info.contents.todos if todo.ticked}
    gate = gate_named_by(step, task_info)
    if step == _GET_APPROVAL:
        return not _awaits_approval(task_info)
    return step in ticked or (gate is not None and gate.state is GateState.PASS)


def _unfinished(items: tuple[str, ...], task_info: TaskInfo) -> tuple[str, ...]:
    return tuple(item for item in items if not is_finished(item, task_info))


def _awaits_approval(task_info: TaskInfo) -> bool:
    is_early = task_info.phase.is_before(Phase.EXEC) and task_info.mode != "ultra-light"
    return task_info.status.state is State.PLAN and is_early


def _phase_words(task_info: TaskInfo) -> str:
    """The file's own wording is kept for as long as it is right."""
    phase, position = task_info.phase, task_info.position
    for stated in position.all_of(PositionField.PHASE):
        if position.files and phase_of(stated.text) is phase:
            return unmarked([stated.text])[0]
    return phase.japanese if task_info.task.is_plangate else phase.english


def _done(task_info: TaskInfo, notes: AgentNotes) -> tuple[str, ...]:
    status = task_info.status
    claimed = [
        _work(gate)
        for gate in status.gates
        if gate.state is GateState.PASS or gate.row.ticked or gate.passed_earlier
    ]
    ticked = [str(todo) for todo in task_info.contents.todos if todo.ticked][-_RECENT_TODOS:]
    said = (*_recorded(task_info, PositionField.DONE), *ticked, *notes.finished[-_RECENT_TODOS:])
    rows = set(map(_work, status.gates))
    return _distinct((*claimed, *(claim for claim in said if claim not in rows)))


def _blockers(task_info: TaskInfo) -> tuple[str, ...]:
    blocker = task_info.status.blocker
    kept = [
        item
        for item in _recorded(task_info, PositionField.BLOCKERS)
        if not item.startswith(FROM_BLOCKED_FILE)
    ]
    return (*([f"{FROM_BLOCKED_FILE}{blocker.kind}, {blocker.why}"] if blocker else []), *kept)


def _departure(task_info: TaskInfo) -> tuple[str, ...]:
    status = task_info.status
    recorded = _recorded(task_info, PositionField.DEPARTURE)
    return (
        *([_DRIFTED] if status.binding is Binding.DRIFTED else []),
        *(_PROTECTED + change.path for change in status.changes),
        *(item for item in recorded if not item.startswith((_DRIFTED, _PROTECTED))),
    )
