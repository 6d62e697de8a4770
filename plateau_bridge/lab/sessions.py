"""Rows gathered into sessions, the unit that is sampled, and the rates taken over them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from plateau_bridge.lab.stats import Unit
from plateau_bridge.ledger.row import MAIN, LedgerRow, Probe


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
