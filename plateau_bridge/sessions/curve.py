"""The main agent's context at each step, and how many more steps fit. It never guesses a limit."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from plateau_bridge.store.receipts import Receipt, get_receipt
from plateau_core import metrics
from plateau_core.settings.load import Settings

LARGEST = 10
FORECAST_STEPS = 2000  # the most that the slope is fitted to
_SOURCES = {
    "setting": "your setting",
    "compaction": "where this model last compacted",
    "window": "the window that the host stated",
}


@dataclass(frozen=True)
class Limit:
    tokens: int
    source: Literal["setting", "compaction", "window"]

    def describe(self) -> str:
        return _SOURCES[self.source]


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
        return metrics.steps_until(self.current, self.slope, self.limit.tokens)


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
        _set_limit(settings) or _observed_limit(db, model) or _stated_limit(db, session, model),
        tuple(Jump(jump.position, jump.added, _cause(db, session, jump)) for jump in jumps),
        _slope(points, compactions),
    )


def curve_of(values: Sequence[float], settings: Settings) -> Curve:
    """The curve of a run's meter, which names no model and no calls."""
    points = tuple(round(value) for value in values)
    largest = _largest(points, range(1, len(points)), ())
    return Curve("", points, (), "", _set_limit(settings), largest, _slope(points, ()))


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


def _set_limit(settings: Settings) -> Limit | None:
    tokens = settings.integer("context.limit") or settings.integer("compaction.window")
    return Limit(tokens, "setting") if tokens else None


def _observed_limit(db: Connection, model: str) -> Limit | None:
    row = db.execute(
        """SELECT tokens FROM compactions WHERE trigger = 'auto' AND model = ? AND tokens > 0
        ORDER BY time DESC LIMIT 1""",
        (model,),
    ).fetchone()
    return Limit(row[0], "compaction") if row and model else None


def _stated_limit(db: Connection, session: str, model: str) -> Limit | None:
    """What the host said of this model: in this session, else in the latest that it did."""
    # A hook may add a variant to the transcript's name for the model, as in `name[1m]`.
    row = db.execute(
        """SELECT window FROM sessions WHERE window IS NOT NULL AND CASE WHEN id = :session
            THEN '' IN (:model, window_model) OR instr(window_model || '[', :model || '[') = 1
            ELSE window_model = nullif(:model, '') END
        ORDER BY id = :session DESC, updated DESC LIMIT 1""",
        {"session": session, "model": model},
    ).fetchone()
    return Limit(row[0], "window") if row else None
