"""The parts of a run: what it was asked to do, its items, and what became of each step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from plateau_core.agency.findings import AuditFinding
from plateau_core.errors import PlateauError
from plateau_core.signal.model import Fact

TIERS = {1: "sec", 2: "core", 3: "ux", 4: "hardening"}
MAX_JOBS = 32
_UNITS = (("h", 3600), ("m", 60))


class RunState(Enum):
    RUNNING = "running"
    WAITING = "waiting"  # for a rate limit or a usage limit to lift
    PAUSED = "paused"  # by a person or by a budget
    STOPPED = "stopped"
    STALLED = "stalled"
    FAILED = "failed"
    DIED = "died"  # it says that it is running, but no driver holds it
    BLOCKED = "blocked"  # nothing is left to try, and the job's goal is not met
    FINISHED = "finished"
    UNKNOWN = "unknown"  # another program wrote it

    @property
    def live(self) -> bool:
        return self in (RunState.RUNNING, RunState.WAITING)

    @property
    def resumable(self) -> bool:
        return self in (
            RunState.PAUSED,
            RunState.STOPPED,
            RunState.STALLED,
            RunState.FAILED,
            RunState.DIED,
        )


class Outcome(Enum):
    GATED = "gated"
    FOUND = "found"
    DUPLICATE = "duplicate"
    TRIVIAL = "trivial"
    NEEDS_REVIEW = "needs_review"
    REJECTED = "rejected"  # the item is tried again while it has attempts left
    QUARANTINED = "quarantined"

    @property
    def covers(self) -> bool:
        return self not in (Outcome.REJECTED, Outcome.QUARANTINED)


@dataclass(frozen=True)
class Budget:
    """Steps and seconds count from each start or resume. Dollars count over the whole run."""

    steps: int = 80
    seconds: float = 3 * 3600  # of work: waiting for a usage limit is free
    usd: float = 40.0
    attempts: int = 3  # for one item, before it is quarantined
    retries: int = 6  # of one call that is rate limited, before its item is quarantined
    max_backoff: float = 60.0
    stall_steps: int | None = 12  # in a row that cover nothing

    def __post_init__(self) -> None:
        limits = {"steps": self.steps, "time": self.seconds, "dollars": self.usd}
        for name, value in (limits | {"attempts": self.attempts}).items():
            if not 0 < value < 1e12:
                raise PlateauError(f"the budget for {name} must be above 0, not {value}")

    @property
    def time(self) -> str:
        """`3h`, `90m` or `45s`, never rounded."""
        unit, size = next((pair for pair in _UNITS if self.seconds % pair[1] == 0), ("s", 1))
        return f"{self.seconds / size:g}{unit}"


@dataclass(frozen=True)
class RunSpec:
    """All that a driver needs to start a run or take it up again."""

    kind: str = "custom"  # plan, mission, ab, audit, write, review, eval, or a library user's own
    budget: Budget = Budget()
    jobs: int = 1
    stub: bool = False
    model: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)  # the job's own, as JSON
    host: str = ""  # whose workers it uses; empty for the default
    command: str = ""  # answers in place of a host

    def __post_init__(self) -> None:
        if not 1 <= self.jobs <= MAX_JOBS:
            raise PlateauError(f"jobs must be from 1 to {MAX_JOBS}, not {self.jobs}")


@dataclass(frozen=True)
class Item:
    """One piece of work. The loop takes items in the order that the job lists them."""

    id: str
    kind: str = "task"
    tier: int = 0
    file: str = ""


@dataclass(frozen=True)
class Verdict:
    """What the gate made of a reply. Facts and lessons are carried only if it covers the item."""

    outcome: Outcome
    reason: str = ""  # one line
    feedback: str = ""  # more for the item's next attempt, such as a gate's output
    facts: tuple[Fact, ...] = ()  # each must still pass the signal's gate
    lessons: tuple[str, ...] = ()
    pattern_key: str = ""
    finding: AuditFinding | None = None
    pull_request: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Ending:
    state: RunState
    reason: str
