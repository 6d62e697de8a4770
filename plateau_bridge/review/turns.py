"""Which files each turn changed: by the hooks' snapshots where there are any, else by receipts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

from plateau_bridge.sessions.registry import read_session
from plateau_bridge.sessions.turns import list_turns
from plateau_core.changes.moment_content import changed_between, snapshot_of
from plateau_core.changes.moments import END, START, Moment, first_moment_after, moments_of
from plateau_core.content.scanner import differing
from plateau_core.errors import PlateauError
from plateau_core.proof.snapshot import Snapshot

# A hook and a transcript date the same prompt a little apart.
_SAME_PROMPT_SECONDS = 30


@dataclass(frozen=True)
class ChangingTurn:
    session: str
    number: int  # from 1
    request: int
    text: str
    time: float
    until: float  # when the next began
    files: tuple[str, ...]
    start: Moment | None
    end: Moment | None  # None while it may still be at work


def changing_turns(db: Connection, session: str, present: Snapshot) -> list[ChangingTurn]:
    """Every turn of the session, oldest first."""
    turns, moments = list_turns(db, session), moments_of(present.root, session)
    times = [turn.time for turn in turns]
    starts = _starts(times, moments)
    tracked, found = read_session(present.root, session), []
    for index, turn in enumerate(turns):
        start, until = starts.get(index), times[index + 1] if turns[index + 1 :] else math.inf
        end = start and _end(start, moments)
        if end and end.kind == END and turn.edits and turn.edits[-1].time > end.time:
            end = _next_start(end, moments)  # Its stop was refused, and it went on.
        if start and not end and not (tracked and tracked.live):
            # It never stopped, and what later sessions did is not its work.
            end = first_moment_after(present.root, max(start.time, turn.last_call, turn.replied))
        files = tuple(turn.files)
        if start:
            with suppress(PlateauError):  # Its commit is gone.
                files = _changed(start, end, present)
        number, words = index + 1, turn.text
        found.append(
            ChangingTurn(session, number, turn.request, words, turn.time, until, files, start, end)
        )
    return found


def _starts(times: Sequence[float], moments: Sequence[Moment]) -> dict[int, Moment]:
    """Each prompt's snapshot, by the turn's place. Both are in order; either may be missing."""
    starts = [moment for moment in moments if moment.kind == START]
    found: dict[int, Moment] = {}
    first = 0
    for place, moment in enumerate(starts):
        reach = moment.time - _SAME_PROMPT_SECONDS, moment.time + _SAME_PROMPT_SECONDS
        near = [at for at in range(first, len(times)) if reach[0] < times[at] < reach[1]]
        # The hook records the request just before it takes the snapshot.
        earlier = [at for at in near if times[at] <= moment.time]
        following = starts[place + 1].time if starts[place + 1 :] else math.inf
        later = [at for at in near if times[at] - moment.time < following - times[at]]
        if chosen := earlier[-1:] or later[:1]:
            found[chosen[0]], first = moment, chosen[0] + 1
    return found


def _end(start: Moment, moments: Sequence[Moment]) -> Moment | None:
    """Its last stop, so that what the person edits between turns belongs to neither."""
    following = _next_start(start, moments)
    until = following.time if following else math.inf
    stops = [m for m in moments if m.kind == END and start.time < m.time < until]
    return stops[-1] if stops else following


def _next_start(after: Moment, moments: Sequence[Moment]) -> Moment | None:
    return next((m for m in moments if m.kind == START and m.time > after.time), None)


def _changed(start: Moment, end: Moment | None, present: Snapshot) -> tuple[str, ...]:
    if end:
        return changed_between(start, end, present)
    return tuple(differing(snapshot_of(start, present).files, present.files))
