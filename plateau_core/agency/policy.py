"""Whether a run goes on, waits or ends. Pure: the loop brings the figures and the time."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_core.agency.model import Budget, Ending, RunState
from plateau_core.clock import DAY
from plateau_core.text import counted

MAX_OUTAGES = 3
_UNKNOWN_RESET_SECONDS = 600.0
_MAX_RESET_SECONDS = 32.0 * DAY


@dataclass(frozen=True)
class Standing:
    """How much of its budget a run has used."""

    steps: int = 0
    seconds: float = 0.0
    usd: float = 0.0
    stalled_steps: int = 0  # since the last that covered its item
    outages: int = 0  # items in a row that were given up because no worker could be reached
    wait_until: float = 0.0


@dataclass(frozen=True)
class RunDecision:
    """True when another step may start now. Otherwise the run ends, or waits this many seconds."""

    ending: Ending | None = None
    wait: float = 0.0

    def __bool__(self) -> bool:
        return self.ending is None and not self.wait


def should_continue(standing: Standing, budget: Budget, now: float = 0.0) -> RunDecision:
    if standing.usd >= budget.usd:
        return _end(RunState.PAUSED, f"${standing.usd:.2f} spent of a budget of ${budget.usd:.2f}")
    if standing.outages >= MAX_OUTAGES:
        return _end(RunState.STALLED, f"no worker could be reached for {standing.outages} items")
    if budget.stall_steps and standing.stalled_steps >= budget.stall_steps:
        return _end(RunState.STALLED, f"{standing.stalled_steps} steps in a row failed")
    if standing.steps >= budget.steps:
        return _end(RunState.PAUSED, f"its budget of {counted(budget.steps, 'step')} is spent")
    if standing.seconds >= budget.seconds:
        return _end(RunState.PAUSED, f"its budget of {budget.time} is spent")
    return RunDecision(wait=max(standing.wait_until - now, 0.0))


def backoff(retry: int, budget: Budget) -> float:
    """Seconds before the `retry`th retry: 1, 2, 4 and so on, up to the budget's limit."""
    return min(2.0 ** min(retry - 1, 30), budget.max_backoff)


def usage_wait(resets_at: float | None, now: float, budget: Budget) -> float:
    """Seconds until a usage limit is worth trying again."""
    if resets_at is None:
        return _UNKNOWN_RESET_SECONDS
    if resets_at <= now:
        return budget.max_backoff
    return min(resets_at - now, _MAX_RESET_SECONDS) + backoff(2, budget)


def _end(state: RunState, reason: str) -> RunDecision:
    return RunDecision(Ending(state, reason))
