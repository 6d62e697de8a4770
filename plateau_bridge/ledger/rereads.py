"""What followed each compaction: whether an index was given, and what was read all over again."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.ledger.row import GIVEN, NO_INDEX, WITHHELD, AfterCompaction
from plateau_bridge.model.events import READ

WINDOW_CALLS = 150


class _Call(NamedTuple):
    id: int
    time: float
    file_read: str | None


class _Boundary(NamedTuple):
    position: int  # calls before it
    arm: str
    holdout_percent: int


@dataclass(frozen=True)
class Rereading:
    compactions: tuple[AfterCompaction, ...] = ()
    total: int = 0  # also counts those past the end of a window


def measure_rereading(
    db: Connection, session: str, since: float = 0, draws: Mapping[float, int] | None = None
) -> Rereading:
    """A re-derivation is the main agent reading a file that it read before the last compaction."""
    calls = _calls(db, session)
    starts = _boundaries(db, session, since, calls, draws or {})
    ends = [*(boundary.position for boundary in starts[1:]), len(calls)]
    known: set[str | None] = set()
    compactions, total, learned = [], 0, 0
    for boundary, end in zip(starts, ends, strict=False):
        known.update(call.file_read for call in calls[learned : boundary.position])
        known.discard(None)
        learned = boundary.position
        again = [call.file_read in known for call in calls[boundary.position : end]]
        window = again[:WINDOW_CALLS]
        compactions.append(
            AfterCompaction(boundary.arm, boundary.holdout_percent, len(window), sum(window))
        )
        total += sum(again)
    return Rereading(tuple(compactions), total)


def _calls(db: Connection, session: str) -> list[_Call]:
    rows = db.execute(
        """SELECT id, time, CASE WHEN kind = ? AND outcome = 'ok' THEN file END FROM receipts
        WHERE session = ? AND agent_id = '' ORDER BY time, id""",
        (READ, session),
    )
    return [_Call(*row) for row in rows]


def _boundaries(
    db: Connection, session: str, since: float, calls: list[_Call], draws: Mapping[float, int]
) -> list[_Boundary]:
    """Those that the transcript shows. Injections go, in order, to the ones nearest in time."""
    query = "SELECT time FROM compactions WHERE session = ? AND time > ?"
    bare = [time for (time,) in db.execute(query, (session, since))]
    query = """SELECT time, holdout FROM injections WHERE session = ? AND event = 'compact'
        ORDER BY id"""
    injections = db.execute(query, (session,)).fetchall()
    hooked = []
    for given_at, _ in injections:
        # With none left, the transcript has not shown this compaction yet.
        hooked.append(min(bare, key=lambda time: abs(time - given_at), default=given_at))
        if bare:
            bare.remove(hooked[-1])
    found = [(moment, NO_INDEX, 0) for moment in bare]
    for moment, (given_at, holdout) in zip(sorted(hooked), injections, strict=True):
        found.append((moment, WITHHELD if holdout else GIVEN, draws.get(given_at, 0)))
    times = [call.time for call in calls]
    return [
        _Boundary(bisect_right(times, moment), arm, percent)
        for moment, arm, percent in sorted(found)
    ]
