"""The recall model, R = alpha (1 - lambda (1 - pi)), fitted to probes.

Alpha is the recall of a fresh fact, lambda the share of that which is lost with age when no index
helps, and pi the share of that loss which the index gives back.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from plateau_bridge.lab.sessions import recall
from plateau_bridge.lab.stats import rate
from plateau_bridge.ledger.row import AGE_LIMITS, GIVEN, LedgerRow, Probe

OLDEST = len(AGE_LIMITS)


@dataclass(frozen=True)
class Forgetting:
    """How recall fades with no index. None where there is no probe to tell."""

    alpha: float | None
    losses: tuple[float | None, ...]  # lambda, by age

    def restored(self, with_index: float | None, crossed: int) -> float | None:
        """Pi, from the recall with an index after so many compactions."""
        loss = self.losses[min(crossed, OLDEST)]
        if with_index is None or not self.alpha or not loss:
            return None
        return _share(1 - (1 - with_index / self.alpha) / loss)


def fit_forgetting(sessions: Sequence[LedgerRow]) -> Forgetting:
    alpha = mean_grade(sessions, lambda probe: probe.bucket == 0)

    def loss(bucket: int) -> float | None:
        native = mean_grade(sessions, lambda p: p.bucket == bucket and p.index != GIVEN)
        return _share(1 - native / alpha) if alpha and native is not None else None

    return Forgetting(alpha, tuple(map(loss, range(OLDEST + 1))))


def mean_grade(sessions: Sequence[LedgerRow], counts: Callable[[Probe], bool]) -> float | None:
    return rate(recall(sessions, counts)).value


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
