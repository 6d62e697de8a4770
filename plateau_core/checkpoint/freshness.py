"""Whether a checkpoint still describes the work, and what keeps the task from being resumable."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from plateau_core.checkpoint.files import PENDING, Stamp
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.clock import DAY, ago, parse_time
from plateau_core.errors import PlateauError
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.position import CURRENT_STATE, INDEX, Documents

# PlanGate's own guard calls a position file old at this age.
MAX_AGE_SECONDS = 120 * 60
# A date has no time or zone, so it may be this old on the day that it was written.
_DATE_SLACK_SECONDS = 2 * DAY
NO_NEXT_ACTION = "no next action is recorded"


@dataclass(frozen=True)
class Freshness:
    """`unmeasured` is a recent checkpoint written by hand: nothing speaks for it or against it."""

    state: Literal["missing", "stale", "unmeasured", "fresh"]
    reasons: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.state}: {'; '.join(self.reasons)}" if self.reasons else self.state


def freshness_of(task_info: TaskInfo, now: float) -> Freshness:
    if task_info.saved_at is None:
        return Freshness("missing", (f"there is no {CURRENT_STATE}",))
    stamp = task_info.stamp
    reasons = (
        *(task_info.survey.wrong_phases if task_info.survey else ()),
        *(_changes_since(stamp, task_info) if stamp else _signs_of_age(task_info, now)),
    )
    if reasons:
        return Freshness("stale", reasons)
    return Freshness("fresh" if stamp else "unmeasured")


def _changes_since(stamp: Stamp, task_info: TaskInfo) -> Iterator[str]:
    if stamp.plan != task_info.plan_hash:
        yield "the plan has changed since it was written"
    try:
        if stamp.content != task_info.content():
            yield "files have changed since it was written"
    except PlateauError as error:
        yield f"the files could not be measured ({error})"


def _signs_of_age(task_info: TaskInfo, now: float) -> Iterator[str]:
    """A clone resets modification times, so the date written inside counts too."""
    date = re.search(r"\d{4}-\d\d-\d\d", task_info.position.text(PositionField.UPDATED))
    if date and now - (parse_time(date[0]) or now) > _DATE_SLACK_SECONDS:
        yield f"it is dated {date[0]}"
    elif task_info.saved_at and now - task_info.saved_at >= MAX_AGE_SECONDS:
        yield f"it was last written {ago(task_info.saved_at, now)}"


def gaps_of(task_info: TaskInfo, freshness: Freshness) -> tuple[str, ...]:
    """What must be repaired before the task is called resumable."""
    gaps = [task_info.binding_fault]
    if freshness.state in ("missing", "stale"):
        gaps.append(f"the checkpoint is {freshness}")
    else:
        gaps.append("" if INDEX in task_info.position.files else f"there is no {INDEX}")
        gaps.append("" if task_info.position.next_action else NO_NEXT_ACTION)
    return tuple(filter(None, gaps))


def compaction_warnings(task_info: TaskInfo, now: float) -> list[str]:
    """Ours, and those of PlanGate's own guard. Work with no plan or checkpoint is not nagged."""
    freshness = freshness_of(task_info, now)
    if task_info.saved_at is None:
        return ["is missing"] if task_info.has_plan or task_info.task.is_plangate else []
    warnings = [f"is {freshness}"] if freshness.state == "stale" else []
    if not warnings and now - task_info.saved_at >= MAX_AGE_SECONDS:
        warnings.append(f"may be stale: it was written {ago(task_info.saved_at, now)}")
    if PENDING in Documents(task_info.task.folder).text(CURRENT_STATE):
        warnings.append(f"holds {PENDING} claims")
    return warnings
