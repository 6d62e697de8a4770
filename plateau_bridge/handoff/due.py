"""When a checkpoint is due. Every reason is something observed, and none is a count of tokens."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from sqlite3 import Connection
from typing import Literal

from plateau_bridge.handoff.model import Kind
from plateau_bridge.hosts.reading import heading_of
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.curve import Curve
from plateau_bridge.sessions.hosts import limited_at
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.store.bookmarks import main_transcript
from plateau_bridge.store.receipts import Filter, Receipt, page_before
from plateau_bridge.store.sessions import Session, get_session, list_sessions, model_changes
from plateau_core.checkpoint.freshness import Freshness, freshness_of
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.errors import PlateauError
from plateau_core.files import modified_at
from plateau_core.plangate.phases import LIGHT_MODES, REVIEW_PHASES, Phase
from plateau_core.tasks.model import State
from plateau_core.tasks.task import Task
from plateau_core.text import clip, counted, short_id

NEAR_STEPS = 10
REPAIR_ROUNDS = 3
EXPLORING_CALLS = 25


@dataclass(frozen=True)
class Due:
    level: Literal["required", "advised", "optional"]
    reason: str
    has_plan: bool = True


def checkpoint_due(
    db: Connection, task_info: TaskInfo, freshness: Freshness, curve: Curve
) -> list[Due]:
    """The most pressing first. `curve` is the session's."""
    session = get_session(db, curve.session)
    if task_info.status.state is State.DONE or (session is None and task_info.stamp is None):
        return []
    since = _watched_since(task_info)
    outdated = freshness.state != "fresh"
    recent = page_before(db, Filter(curve.session)) if session else []
    recent = [receipt for receipt in recent if receipt.time > since]
    pressing = list(_near_compaction(curve)) if outdated else []
    if not task_info.has_plan:
        return [Due("advised", reason, has_plan=False) for reason in pressing]
    boundaries = [*_pauses(task_info, session, since), *_reviews(task_info, outdated, recent)]
    boundaries += _changes_of_hands(db, task_info, session, since) if session else ()
    advice = [*pressing, *_new_phase(task_info), *_repairs(recent), *_exploring(task_info, recent)]
    advised = [Due("advised", reason) for reason in advice]
    if task_info.mode in LIGHT_MODES:
        return [*advised, *(Due("optional", reason) for reason in boundaries)]
    return [*(Due("required", reason) for reason in boundaries), *advised]


def due_before(kind: Kind, task: Task, now: float) -> str:
    """A warning if the task is about to go to a worker or a reviewer with no checkpoint of it."""
    task_info = look_at(task)
    state = freshness_of(task_info, now).state
    is_required = (
        kind is not Kind.RESUME and task_info.has_plan and task_info.mode not in LIGHT_MODES
    )
    if is_required and state in ("missing", "stale"):
        return f"a checkpoint is required before a {kind.value} starts, and it is {state}"
    return ""


def _watched_since(task_info: TaskInfo) -> float:
    """Before a task's first checkpoint, only what happened under its plan counts."""
    approval = task_info.status.approval
    if task_info.saved_at is not None:
        return task_info.saved_at
    if approval is not None:
        return approval.approved_at
    return modified_at(task_info.task.plan_path) or 0.0


def _changes_of_hands(
    db: Connection, task_info: TaskInfo, session: Session, since: float
) -> Iterator[str]:
    for change in model_changes(db, session.id)[-1:]:
        if change.time > since:
            yield f"the model changed from {change.before} to {change.after}"
    with suppress(OSError, PlateauError):  # the host deletes old transcripts
        if heading := heading_of(main_transcript(db, session.id)):
            host = host_named(heading.host)
            before, now = (
                host.transcripts.version_at(heading.path, at) for at in (since, math.inf)
            )
            if before != now:
                yield f"the runtime changed from {host.title} {before} to {now}"
    for earlier in list_sessions(db, 5):
        if earlier.receipts and since < earlier.updated < session.started:
            tracked = read_session(task_info.task.root, earlier.id)
            if tracked is None or not tracked.live:
                old, new = short_id(earlier.id), short_id(session.id)
                yield f"the work passed from session {old} to {new}"
                return


def _pauses(task_info: TaskInfo, session: Session | None, since: float) -> Iterator[str]:
    if task_info.status.state is State.BLOCKED and task_info.position.phase is not Phase.BLOCKED:
        yield "the work is blocked, and waits on something outside"
    if session and limited_at(task_info.task.root, session) > since:
        yield "the session stopped at a usage limit"


def _reviews(task_info: TaskInfo, outdated: bool, recent: list[Receipt]) -> Iterator[str]:
    in_review = task_info.status.state is State.REVIEW or task_info.phase in REVIEW_PHASES
    if any("review" in receipt.agent.casefold() for receipt in recent):
        yield "a reviewing subagent has started"
    elif in_review and outdated:
        yield "the work is under review"


def _near_compaction(curve: Curve) -> Iterator[str]:
    steps = curve.steps_left
    if curve.limit and steps is not None and steps <= NEAR_STEPS:
        yield f"about {counted(steps, 'step')} to {curve.limit.describe()}"


def _new_phase(task_info: TaskInfo) -> Iterator[str]:
    recorded, phase = task_info.position.phase, task_info.phase
    if recorded and recorded.is_before(phase):
        yield f"the phase moved from {recorded.english} to {phase.english}"


def _repairs(recent: list[Receipt]) -> Iterator[str]:
    """A round is a test that fails again after an edit."""
    rounds: Counter[str] = Counter()
    failing: dict[str, bool] = {}  # by command: whether anything was edited since it failed
    for receipt in recent:
        if receipt.kind == "edit":
            failing = dict.fromkeys(failing, True)
        elif receipt.kind == "test" and receipt.failed:
            rounds[receipt.target] += failing.get(receipt.target, False)
            failing[receipt.target] = False
    for command, count in rounds.most_common(1):
        if count >= REPAIR_ROUNDS:
            yield f"{count} rounds of repair on `{clip(command, 60)}`"


def _exploring(task_info: TaskInfo, recent: list[Receipt]) -> Iterator[str]:
    rows = (gate.row for gate in task_info.status.gates)
    planned = " ".join((*task_info.contents.target_files, *(row.deliverable for row in rows)))
    own = [receipt for receipt in reversed(recent) if receipt.agent == "main"]
    elsewhere = [
        receipt
        for receipt in takewhile(lambda receipt: receipt.kind not in ("edit", "test"), own)
        if receipt.kind in ("read", "search") and not (receipt.file and receipt.file in planned)
    ]
    if len(elsewhere) >= EXPLORING_CALLS:
        yield f"{len(elsewhere)} reads and searches in a row outside the plan's files"
