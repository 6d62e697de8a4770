"""The main agent's context at each step, and how many more steps fit. It never guesses a limit."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from plateau_bridge.sessions.context_limit import Limit, limit_of, set_limit
from plateau_bridge.store.receipts import Receipt, get_receipt
from plateau_core import metrics
from plateau_core.settings.load import Settings

LARGEST = 10
HORIZON = 300  # steps. Further off, a straight line says nothing.
FORECAST_STEPS = 2000  # the most that the slope is fitted to


@dataclass(frozen=True)
class Jump:
    """The rise into the point at `position`, and the call that brought in the most text."""

    position: int
    added: int
    receipt: Receipt | None = None


@dataclass(frozen=True)
class Curve:
    session: str = ""
    points: tuple[int, ...] = ()
    compactions: tuple[int, ...] = ()  # the position of the first point after each
    model: str = ""
    limit: Limit | None = None
    largest: tuple[Jump, ...] = ()
    slope: float = 0.0  # tokens a step, since the last compaction

    @property
    def current(self) -> int | None:
        """None before the first reply, and between a compaction and the reply after it."""
        return self.points[-1] if len(self.points) > max(self.compactions, default=0) else None

    @property
    def steps_left(self) -> int | None:
        if self.limit is None or self.current is None:
            return None
        steps = metrics.steps_until(self.current, self.slope, self.limit.tokens)
        return steps if steps is not None and steps <= HORIZON else None


def load_curve(
    db: Connection, session: str, settings: Settings, previous: Curve | None = None
) -> Curve:
    """Given the curve as it was last loaded, only the steps since then are read."""
    if previous is None or not _still_holds(db, session, previous):
        previous = Curve(session)
    kept = max(len(previous.points) - 1, 0)  # a reply's usage can change until the next begins
    rows = db.execute(
        """SELECT context FROM steps WHERE session = ? AND agent_id = '' AND position >= ?
        ORDER BY position""",
        (session, kept),
    )
    points = previous.points[:kept] + tuple(context for (context,) in rows)
    marks = db.execute("SELECT position FROM compactions WHERE session = ?", (session,))
    compactions = tuple(sorted(position for (position,) in marks)) if points else ()
    earlier = [jump.position for jump in previous.largest if jump.position < kept]
    jumps = _largest(points, [*earlier, *range(max(kept, 1), len(points))], compactions)
    last = _step(db, session, len(points) - 1)
    model = last.model if last else ""
    return Curve(
        session,
        points,
        compactions,
        model,
        limit_of(db, session, settings, model, points[-1] if points else 0),
        tuple(Jump(jump.position, jump.added, _cause(db, session, jump)) for jump in jumps),
        _slope(points, compactions),
    )


def curve_of(values: Sequence[float], settings: Settings) -> Curve:
    """The curve of a run's meter, which names no model and no calls."""
    points = tuple(round(value) for value in values)
    largest = _largest(points, range(1, len(points)), ())
    return Curve("", points, (), "", set_limit(settings), largest, _slope(points, ()))


@dataclass(frozen=True)
class _Step:
    context: int
    model: str
    receipt: int | None


def _step(db: Connection, session: str, position: int) -> _Step | None:
    row = db.execute(
        """SELECT context, model, receipt FROM steps
        WHERE session = ? AND agent_id = '' AND position = ?""",
        (session, position),
    ).fetchone()
    return _Step(*row) if row else None


def _still_holds(db: Connection, session: str, curve: Curve) -> bool:
    """False for another session's curve, and after the store was pruned or rebuilt."""
    last = _step(db, session, len(curve.points) - 1)
    return curve.session == session and last is not None and last.context == curve.points[-1]


def _slope(points: Sequence[int], compactions: Sequence[int]) -> float:
    return metrics.slope(points[max(len(points) - FORECAST_STEPS, *compactions, 0) :])


def _largest(
    points: Sequence[int], positions: Sequence[int], compactions: Sequence[int]
) -> tuple[Jump, ...]:
    def added(position: int) -> int:
        return points[position] - points[position - 1]

    marks = set(compactions)
    top = heapq.nlargest(LARGEST, (p for p in positions if p not in marks), key=added)
    return tuple(Jump(position, added(position)) for position in top if added(position) > 0)


def _cause(db: Connection, session: str, jump: Jump) -> Receipt | None:
    """A call's result enters the context at the step after the one that made it."""
    step = _step(db, session, jump.position - 1)
    return get_receipt(db, step.receipt) if step and step.receipt else None
