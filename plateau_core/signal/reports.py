"""What looking at the signal, or changing it, tells its caller."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from plateau_core.errors import Problem
from plateau_core.signal.bound import Evicted
from plateau_core.signal.gate import Grounded, Rejection
from plateau_core.signal.history import Departure
from plateau_core.signal.model import Fact, Signal

Json = dict[str, object]


@dataclass(frozen=True)
class SignalReport:
    """The signal as it stands, measured now."""

    grounded: Grounded
    size: int
    max_chars: int
    history: tuple[Departure, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def signal(self) -> Signal:
        return self.grounded.signal

    @property
    def stale(self) -> tuple[Rejection, ...]:
        return self.grounded.stale

    def as_json(self, done: Sequence[str] = (), passed_earlier: Sequence[str] = ()) -> Json:
        """`done` and `passed_earlier` are the ids of gates that pass now, and that went stale."""
        live = self.signal.verified_facts
        return {
            "open_goals": self.signal.open_goals,
            "stance": self.signal.stance,
            "lessons": self.signal.lessons,
            "pointers": self.signal.pointers,
            "live": [f"{gate} done" for gate in done] + [fact.claim for fact in live],
            "stale": [f"{gate} done" for gate in passed_earlier]
            + [item.fact.claim for item in self.stale],
            "facts": [_fact_json(fact) for fact in live]
            + [_fact_json(item.fact, item.reason) for item in self.stale],
            "size": self.size,
            "max_chars": self.max_chars,
            "history": [asdict(departure) for departure in self.history],
            "problems": [problem.as_json() for problem in self.problems],
        }


@dataclass(frozen=True)
class SignalChange:
    """What one write did."""

    admitted: tuple[Fact, ...] = ()
    refused: tuple[Rejection, ...] = ()
    lessons: tuple[str, ...] = ()
    removed: tuple[Departure, ...] = ()
    evicted: tuple[Evicted, ...] = ()
    problems: tuple[Problem, ...] = ()

    def describe(self) -> list[str]:
        return [
            *(f"admitted: {fact.claim} ({fact.source})" for fact in self.admitted),
            *(f"refused: {item.fact.claim}: {item.reason}" for item in self.refused),
            *(f"lesson: {lesson}" for lesson in self.lessons),
            *(f"dropped {item.part}: {item.text}" for item in self.removed),
            *(f"evicted {item.part}, to stay under the cap: {item.text}" for item in self.evicted),
            *map(str, self.problems),
        ]

    def as_json(self) -> Json:
        return {
            "admitted": [fact.claim for fact in self.admitted],
            "refused": [_fact_json(item.fact, item.reason) for item in self.refused],
            "lessons": self.lessons,
            "dropped": [{"part": item.part, "text": item.text} for item in self.removed],
            "evicted": [asdict(item) for item in self.evicted],
            "problems": [problem.as_json() for problem in self.problems],
        }


def _fact_json(fact: Fact, reason: str | None = None) -> Json:
    return {"claim": fact.claim, "source": fact.source, "live": reason is None, "reason": reason}
