"""A checkpoint's fields, filled from what is measured and from what the agent has said."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from plateau_core.checkpoint.decisions import Decision, read_decision_log
from plateau_core.checkpoint.files import FROM_BLOCKED_FILE, PENDING, unmarked
from plateau_core.checkpoint.situation import Situation, work_of
from plateau_core.plangate.labels import Field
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
    decisions: tuple[Decision, ...] = ()


_PROTECTED = "protected file changed: "
_GET_APPROVAL = "have a person approve the plan, and start none of its work before that"
_DRIFTED = "the plan has drifted from the one approved"


def draft_checkpoint(situation: Situation, notes: AgentNotes) -> Checkpoint:
    """Newer words win: the agent's notes, then the last checkpoint, then open or failing work."""
    trusted = trusted_position(situation)
    recorded_next = unmarked(trusted.next_action)
    recorded_current = unmarked(trusted.items(Field.CURRENT))
    open_work = tuple(map(str, situation.open_work[:1]))
    if _awaits_approval(situation):
        open_work = (_GET_APPROVAL,)
    to_do = open_work or tuple(f"make `{test}` pass" for test in notes.failing_tests[:1])
    log = read_decision_log(situation.task.folder)
    decisions = map(Decision, _distinct(map(mask_personal, notes.decisions)))
    return Checkpoint(
        goal=goal_of(situation),
        phase=_phase_words(situation),
        next_action=notes.next_action or _unfinished(recorded_next, situation) or to_do,
        done=_done(situation, notes),
        current=notes.doing or _unfinished(recorded_current, situation) or open_work,
        blockers=_blockers(situation),
        departure=_departure(situation),
        dead_ends=_distinct((*_recorded(situation, Field.DEAD_ENDS), *notes.dead_ends)),
        decisions=tuple(decision for decision in decisions if not log.holds(decision)),
    )


def goal_of(situation: Situation) -> str:
    """A PlanGate task's goal is in its plan. Otherwise its home is the signal."""
    contents = situation.contents
    carried = "; ".join(inspect_signal(situation.task.root).signal.open_goals)
    stated = (contents.goal, carried) if situation.task.is_plangate else (carried, contents.goal)
    title = re.sub(r"(?i)^plan\b[\s:：—-]*", "", contents.title)
    return next(filter(None, (*stated, situation.position.text(Field.SUMMARY), title)), "")


def gate_named_by(claim: str, situation: Situation) -> GateStatus | None:
    """The gate whose id starts the claim, as in `T1: parse the config`."""
    first_word = re.split(r"[\s:：]", claim, maxsplit=1)[0]
    return next((gate for gate in situation.status.gates if gate.row.id == first_word), None)


def proving_gate(claim: str, situation: Situation) -> str:
    """The id of the gate that the claim names, if that gate passes now."""
    gate = gate_named_by(claim, situation)
    return gate.row.id if gate and gate.row.id in situation.status.done else ""


def marked_phase(words: str, situation: Situation) -> str:
    """`done` is a claim like any other."""
    unproved = phase_of(words) is Phase.DONE and situation.status.state is not State.DONE
    return f"{words} ({PENDING})" if unproved else words


def trusted_position(situation: Situation) -> Position:
    """A file that has the phase wrong cannot be trusted on what is under way or comes next."""
    position = situation.position
    if not (situation.survey and situation.survey.wrong_phases):
        return position
    own = Position(tuple(each for each in position.statements if each.file == CURRENT_STATE))
    return own if own.phase is situation.phase else Position()


def _recorded(situation: Situation, field: Field) -> tuple[str, ...]:
    return unmarked(situation.position.items(field))


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _work(gate: GateStatus) -> str:
    return str(work_of(gate))


def _unfinished(items: tuple[str, ...], situation: Situation) -> tuple[str, ...]:
    """Less what was drafted last time and has happened since."""
    settled = {_work(gate) for gate in situation.status.gates if gate.state is GateState.PASS}
    if not _awaits_approval(situation):
        settled.add(_GET_APPROVAL)
    return tuple(item for item in items if item not in settled)


def _awaits_approval(situation: Situation) -> bool:
    is_early = situation.phase.is_before(Phase.EXEC) and situation.mode != "ultra-light"
    return situation.status.state is State.PLAN and is_early


def _phase_words(situation: Situation) -> str:
    """The file's own wording is kept for as long as it is right."""
    phase, position = situation.phase, situation.position
    for stated in position.all_of(Field.PHASE):
        if position.files and phase_of(stated.text) is phase:
            return unmarked([stated.text])[0]
    return phase.japanese if situation.task.is_plangate else phase.english


def _done(situation: Situation, notes: AgentNotes) -> tuple[str, ...]:
    status = situation.status
    claimed = [
        _work(gate)
        for gate in status.gates
        if gate.state is GateState.PASS or gate.row.ticked or gate.passed_earlier
    ]
    ticked = [str(todo) for todo in situation.contents.todos if todo.ticked][-_RECENT_TODOS:]
    said = (*_recorded(situation, Field.DONE), *ticked, *notes.finished[-_RECENT_TODOS:])
    rows = set(map(_work, status.gates))
    return _distinct((*claimed, *(claim for claim in said if claim not in rows)))


def _blockers(situation: Situation) -> tuple[str, ...]:
    blocker = situation.status.blocker
    kept = [
        item
        for item in _recorded(situation, Field.BLOCKERS)
        if not item.startswith(FROM_BLOCKED_FILE)
    ]
    return (*([f"{FROM_BLOCKED_FILE}{blocker.kind}, {blocker.why}"] if blocker else []), *kept)


def _departure(situation: Situation) -> tuple[str, ...]:
    status = situation.status
    recorded = _recorded(situation, Field.DEPARTURE)
    return (
        *([_DRIFTED] if status.binding is Binding.DRIFTED else []),
        *(_PROTECTED + change.path for change in status.changes),
        *(item for item in recorded if not item.startswith((_DRIFTED, _PROTECTED))),
    )
