"""Building a handoff of each kind."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from plateau_bridge.handoff.changes import diff_lines
from plateau_bridge.handoff.header import Author, header_lines, header_record
from plateau_bridge.handoff.measured import measured_lines
from plateau_bridge.handoff.model import (
    Handoff,
    HandoffLine,
    Kind,
    Part,
    clean,
    fitted,
    line,
    next_action,
)
from plateau_bridge.handoff.next_step import UNKNOWN, is_anothers, next_lines
from plateau_bridge.handoff.reading import reading_lines
from plateau_bridge.handoff.session import SessionFacts, agent_notes, session_facts
from plateau_bridge.handoff.story import Story, read_story
from plateau_bridge.handoff.told import request_as_goal, told_lines
from plateau_bridge.sessions.registry import read_session
from plateau_core.checkpoint.decisions import read_decision_log
from plateau_core.checkpoint.draft import (
    Checkpoint,
    draft_checkpoint,
    gate_named_by,
    marked_phase,
    open_work_of,
    proving_gate,
)
from plateau_core.checkpoint.files import PENDING
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.errors import PlateauError
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.task import Task

_MOST = 500  # far more than fit, so a huge log costs no time
_REVIEW = "review the diff against the plan and the evidence; report findings and change nothing"


def build_handoff(
    task: Task,
    session: str | None = None,
    kind: Kind = Kind.RESUME,
    *,
    row: str = "",
    author: Author | None = None,
    now: float | None = None,
) -> Handoff:
    """Measures, and writes nothing. `row` picks a worker's task: by default, the first open one."""
    now = time.time() if now is None else now
    task_info, facts = look_at(task, session or ""), session_facts(task.root, session or "")
    notes = agent_notes(task.root, facts.id, task_info.saved_at or 0)
    checkpoint = draft_checkpoint(task_info, notes)
    measured = measured_lines(task_info, facts, now)
    goal = checkpoint.goal
    # Only a successor gets the conversation: the other kinds may be written to tracked files.
    if kind is Kind.RESUME:
        story = read_story(task.root, facts.id)
        goal = goal or request_as_goal(story)
        body = [
            *next_lines(task_info, checkpoint, notes, story, now),
            *told_lines(story, checkpoint.goal),
            *_worth_saying(measured, task_info, facts, story),
            *_for_a_successor(task_info, checkpoint, story),
        ]
    elif kind is Kind.WORKER:
        row, work = _piece_of_work(task_info, row)
        body = [*_a_workers_share(measured, row), *_for_a_worker(task_info, checkpoint, work)]
    else:
        body = [*_only(measured, "task", "binding", "protected", "worktree", "gates", "gate")]
        body += _for_a_reviewer(task_info)
    tracked = read_session(task.root, facts.id)
    author = author or Author(parent=tracked.predecessor if tracked else "")
    record = header_record(task.root, facts, author, kind)
    aim = line(Part.AIM, f"goal: {goal or UNKNOWN}", essential=True)
    if kind is not Kind.RESUME or not is_anothers(task_info, story):
        body += reading_lines(task_info, kind)
    lines = (aim, *body, *header_lines(record))
    return fitted(Handoff(kind, task.id, facts.id, now, lines, record, row))


def _said(label: str, items: Iterable[str]) -> list[HandoffLine]:
    return [line(Part.ASSERTED, f"{label}: {item}") for item in islice(items, _MOST) if item]


def _only(lines: list[HandoffLine], *topics: str) -> list[HandoffLine]:
    return [each for each in lines if each.topic in topics]


def _worth_saying(
    measured: list[HandoffLine], task_info: TaskInfo, facts: SessionFacts, story: Story
) -> list[HandoffLine]:
    """Having no plan or no checkpoint is no news, and nor is an error from long ago."""
    silent = [] if task_info.has_plan or task_info.task.is_plangate else ["task", "binding"]
    is_missing = task_info.saved_at is None and not task_info.task.is_plangate
    silent += ["checkpoint"] if is_missing or is_anothers(task_info, story) else []
    errors = {f"error:{clean(error.text)}" for error in facts.recent_errors}
    kept = (each for each in measured if each.topic != "error" or each.key in errors)
    return [each for each in kept if each.key not in silent]


def _for_a_successor(
    task_info: TaskInfo, checkpoint: Checkpoint, story: Story
) -> Iterator[HandoffLine]:
    task, survey = task_info.task, task_info.survey
    signal = inspect_signal(task.root).signal
    decisions = (*read_decision_log(task.folder).decisions, *checkpoint.decisions)
    if not is_anothers(task_info, story):
        todos = {todo.text for todo in story.todos}
        said = {*checkpoint.next_action, *open_work_of(task_info), *todos}
        claims = [c for c in checkpoint.done if c not in todos and not proving_gate(c, task_info)]
        if task_info.has_plan or task_info.saved_at is not None:
            yield from _said("phase", [marked_phase(checkpoint.phase, task_info)])
        yield from _said("current work", (work for work in checkpoint.current if work not in said))
        yield from _said(f"done ({PENDING})", claims)
    yield from _said("blocker", checkpoint.blockers)
    yield from _said("departure from the plan", checkpoint.departure)
    yield from _said("contradiction", survey.other_contradictions if survey else ())
    yield from _said("constraint", (signal.stance, *task_info.contents.constraints))
    yield from _said("must not touch", task_info.contents.forbidden_files)
    yield from _said("may touch", task_info.contents.target_files)
    yield from _said("decision", (decision.text for decision in reversed(decisions)))
    yield from _said("dead end", reversed(checkpoint.dead_ends))
    yield from _said("lesson", reversed(signal.lessons))
    yield from _said("pointer", reversed(signal.pointers))


def _piece_of_work(task_info: TaskInfo, wanted: str) -> tuple[str, str]:
    """The id and wording of a plan's row, or of an item in todo.md."""
    work = task_info.work if wanted else task_info.open_work
    for piece in work:
        if not wanted or piece.id.casefold() == wanted.casefold():
            return piece.id, str(piece)
    cause = f"there is no row or to-do {wanted}" if wanted else "there is no open work to brief"
    ids = ", ".join(piece.id for piece in task_info.work[:20] if piece.id)
    fix = f"name one of {ids} with --row" if ids else "write a plan first"
    raise PlateauError(cause, file=task_info.task.plan_path, fix=fix)


def _a_workers_share(measured: list[HandoffLine], row: str) -> list[HandoffLine]:
    own_gate = [replace(each, essential=True) for each in measured if each.key == f"gate:{row}"]
    return [*_only(measured, "binding"), *own_gate, *_only(measured, "fact")]


def _for_a_worker(task_info: TaskInfo, checkpoint: Checkpoint, work: str) -> Iterator[HandoffLine]:
    contents, signal = task_info.contents, inspect_signal(task_info.task.root).signal
    gate = gate_named_by(work, task_info)
    yield next_action(work)
    yield from _said("may touch", [gate.row.deliverable] if gate else contents.target_files)
    yield from _said("must not touch", contents.forbidden_files)
    yield from _said("acceptance", contents.criteria)
    yield from _said("test case", (case.strip("# ") for case in contents.test_cases))
    yield from _said("constraint", (signal.stance, *contents.constraints))
    yield from _said("check with", () if gate else contents.commands)
    yield from _said("out of scope", contents.out_of_scope)
    yield from _said("dead end", reversed(checkpoint.dead_ends))
    yield from _said("lesson", reversed(signal.lessons))


def _for_a_reviewer(task_info: TaskInfo) -> Iterator[HandoffLine]:
    contents = task_info.contents
    yield next_action(_REVIEW)
    yield from diff_lines(task_info)
    yield from _said("acceptance", contents.criteria)
    yield from _said("constraint", contents.constraints)
    yield from _said("may touch", contents.target_files)
    yield from _said("must not touch", contents.forbidden_files)
    yield from _said("out of scope", contents.out_of_scope)
