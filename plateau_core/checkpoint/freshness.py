"""Whether a checkpoint still describes the work, and what keeps the task from being resumable."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from plateau_core.checkpoint.files import PENDING
from plateau_core.checkpoint.situation import Situation
from plateau_core.checkpoint.stamp import Stamp
from plateau_core.clock import DAY, ago, parse_time
from plateau_core.errors import PlateauError
from plateau_core.plangate.labels import Field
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


def freshness_of(situation: Situation, now: float) -> Freshness:
    if situation.saved_at is None:
        return Freshness("missing", (f"there is no {CURRENT_STATE}",))
    stamp = situation.stamp
    reasons = (
        *(situation.survey.wrong_phases if situation.survey else ()),
        *(_changes_since(stamp, situation) if stamp else _signs_of_age(situation, now)),
    )
    if reasons:
        return Freshness("stale", reasons)
    return Freshness("fresh" if stamp else "unmeasured")


def _changes_since(stamp: Stamp, situation: Situation) -> Iterator[str]:
    if stamp.plan != situation.plan_hash:
        yield "the plan has changed since it was written"
    try:
        if stamp.content != situation.content():
            yield "files have changed since it was written"
    except PlateauError as error:
        yield f"the files could not be measured ({error})"


def _signs_of_age(situation: Situation, now: float) -> Iterator[str]:
    """A clone resets modification times, so the date written inside counts too."""
    date = re.search(r"\d{4}-\d\d-\d\d", situation.position.text(Field.UPDATED))
    if date and now - (parse_time(date[0]) or now) > _DATE_SLACK_SECONDS:
        yield f"it is dated {date[0]}"
    elif situation.saved_at and now - situation.saved_at >= MAX_AGE_SECONDS:
        yield f"it was last written {ago(situation.saved_at, now)}"


def gaps_of(situation: Situation, freshness: Freshness) -> tuple[str, ...]:
    """What must be repaired before the task is called resumable."""
    gaps = [situation.binding_fault]
    if freshness.state in ("missing", "stale"):
        gaps.append(f"the checkpoint is {freshness}")
    else:
        gaps.append("" if INDEX in situation.position.files else f"there is no {INDEX}")
        gaps.append("" if situation.position.next_action else NO_NEXT_ACTION)
    return tuple(filter(None, gaps))


def compaction_warnings(situation: Situation, now: float) -> list[str]:
    """Ours, and those of PlanGate's own guard. Work with no plan or checkpoint is not nagged."""
    freshness = freshness_of(situation, now)
    if situation.saved_at is None:
        return ["is missing"] if situation.has_plan or situation.task.is_plangate else []
    warnings = [f"is {freshness}"] if freshness.state == "stale" else []
    if not warnings and now - situation.saved_at >= MAX_AGE_SECONDS:
        warnings.append(f"may be stale: it was written {ago(situation.saved_at, now)}")
    if PENDING in Documents(situation.task.folder).text(CURRENT_STATE):
        warnings.append(f"holds {PENDING} claims")
    return warnings
