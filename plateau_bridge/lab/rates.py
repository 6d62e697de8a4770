"""Rows gathered into sessions, the unit that is sampled, and the rates taken over them.

The recall model, R = alpha (1 - lambda (1 - pi)), is fitted to their probes.
Alpha is the recall of a fresh fact, lambda the share of that which is lost with age when no index
helps, and pi the share of that loss which the index gives back.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from plateau_bridge.lab.stats import Unit, rate
from plateau_bridge.ledger.row import AGE_LIMITS, GIVEN, MAIN, LedgerRow, Probe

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


def sessions_of(rows: Sequence[LedgerRow]) -> list[LedgerRow]:
    """The main agents' rows, each charged with its subagents' tokens; none of an empty session."""
    delegated: Counter[str] = Counter()
    for row in rows:
        if row.agent != MAIN:
            delegated[row.session] += row.tokens
    return [
        replace(row, tokens_in=row.tokens_in + delegated[row.session])
        for row in rows
        if row.agent == MAIN and (row.steps or row.receipts)
    ]


def by_model_and_version(sessions: Iterable[LedgerRow]) -> dict[tuple[str, str], list[LedgerRow]]:
    """The most recently used first."""
    groups: dict[tuple[str, str], list[LedgerRow]] = {}
    for session in sorted(sessions, key=lambda session: (-session.ended, session.id)):
        groups.setdefault((session.model, session.bridge_version), []).append(session)
    return groups


def tokens_per_turn(sessions: Iterable[LedgerRow]) -> list[Unit]:
    """A session whose transcript was never read has unknown tokens, not none."""
    return [(session.tokens, session.turns) for session in sessions if session.steps]


def per_turn(sessions: Iterable[LedgerRow], amount: Callable[[LedgerRow], int]) -> list[Unit]:
    return [(amount(session), session.turns) for session in sessions]


def rederivations_per_turn(sessions: Iterable[LedgerRow]) -> list[Unit]:
    return per_turn(sessions, lambda session: session.rederivations)


def recall(sessions: Iterable[LedgerRow], counts: Callable[[Probe], bool]) -> list[Unit]:
    """The grades of the probes that count."""
    grades = ([probe.grade for probe in session.probes if counts(probe)] for session in sessions)
    return [(sum(each), len(each)) for each in grades]
