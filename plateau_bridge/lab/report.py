"""The ledger in figures: by model and version, and for each experiment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from plateau_bridge.lab.experiments import Experiments
from plateau_bridge.lab.rates import (
    OLDEST,
    by_model_and_version,
    per_turn,
    recall,
    rederivations_per_turn,
    sessions_of,
    tokens_per_turn,
)
from plateau_bridge.lab.rule import Judgement, judge
from plateau_bridge.lab.stats import Contrast, Estimate, Unit, contrast, rate, weighted
from plateau_bridge.ledger.ledger import Ledger
from plateau_bridge.ledger.row import EXACT, FUZZY, GIVEN, UNHOOKED, WITHHELD, WRONG, LedgerRow

FEWEST_CALLS = 20  # after a compaction, for it to count in the holdout
PER_CALLS = 100


@dataclass(frozen=True)
class Totals:
    sessions: int
    hooked_sessions: int
    subagents: int
    turns: int
    tokens: int
    compaction_tokens: int
    compactions: int
    indexed: int
    withheld: int
    injections: int
    injection_chars: int
    rederivations: int
    lookups: int
    lookup_hits: int
    tests_passed: int
    tests_failed: int
    stops_refused: int
    stops_done: int
    stops_unfinished: int
    sessions_refused: int
    sessions_turned: int  # refused a stop, and went on to pass every gate


@dataclass(frozen=True)
class Group:
    model: str
    bridge_version: str
    totals: Totals
    tokens_per_turn: Estimate
    compactions_per_turn: Estimate
    rederivations_per_turn: Estimate
    rederivations_per_compaction: Estimate


@dataclass(frozen=True)
class Grades:
    """Probes of one age, or across so many compactions."""

    exact: int
    fuzzy: int
    wrong: int
    recall: Estimate

    @property
    def count(self) -> int:
        return self.exact + self.fuzzy + self.wrong


@dataclass(frozen=True)
class LabReport:
    totals: Totals
    team_sessions: int
    groups: tuple[Group, ...]
    experiments: Experiments
    holdout: Contrast  # re-derivations in 100 calls, with the index against without
    canary: Judgement | None
    probes_by_age: tuple[Grades, ...]
    probes_by_compactions: tuple[Grades, ...]
    probes_by_index: Contrast  # recall across a compaction, with the index against without


def build_report(ledger: Ledger, experiments: Experiments) -> LabReport:
    sessions = sessions_of(ledger.rows)
    agents: dict[str, list[LedgerRow]] = {}
    for row in ledger.rows:
        agents.setdefault(row.session, []).append(row)
    groups = by_model_and_version(sessions)
    canary = experiments.canary
    levels = range(OLDEST + 1)
    return LabReport(
        totals=_totals(sessions, agents),
        team_sessions=len(sessions_of(ledger.team)),
        groups=tuple(_group(*key, members, agents) for key, members in groups.items()),
        experiments=experiments,
        holdout=contrast(_drawn(sessions, GIVEN), _drawn(sessions, WITHHELD)),
        canary=judge(sessions, experiments.incumbent, canary) if canary else None,
        probes_by_age=tuple(_grades(sessions, "bucket", level) for level in levels),
        probes_by_compactions=tuple(_grades(sessions, "crossed", level) for level in levels),
        probes_by_index=contrast(_probed(sessions, GIVEN), _probed(sessions, WITHHELD), ceiling=1),
    )


def _drawn(sessions: Sequence[LedgerRow], index: str) -> list[Unit]:
    """Each compaction was drawn by itself, so each is a unit, whatever its session's others got."""
    return weighted(
        ((each.rederivations, each.calls / PER_CALLS), each.chance_of(index))
        for session in sessions
        for each in session.compactions
        if each.drawn and each.index == index and each.calls >= FEWEST_CALLS
    )


def _probed(sessions: Sequence[LedgerRow], index: str) -> list[Unit]:
    """Only sessions in the holdout throughout: in any other, chance did not decide the index."""
    drawn = [row for row in sessions if {each.drawn for each in row.compactions} == {True}]
    grades = recall(drawn, lambda probe: probe.index == index)
    chances = (row.compactions[-1].chance_of(index) for row in drawn)
    return weighted(zip(grades, chances, strict=True))


def _group(
    model: str, version: str, sessions: list[LedgerRow], agents: dict[str, list[LedgerRow]]
) -> Group:
    return Group(
        model,
        version,
        _totals(sessions, agents),
        rate(tokens_per_turn(sessions)),
        rate(per_turn(sessions, lambda session: len(session.compactions))),
        rate(rederivations_per_turn(sessions)),
        rate((session.rederivations, len(session.compactions)) for session in sessions),
    )


def _totals(sessions: Sequence[LedgerRow], agents: dict[str, list[LedgerRow]]) -> Totals:
    rows = [row for session in sessions for row in agents[session.session]]
    indexes = Counter(each.index for row in rows for each in row.compactions)
    refused = [row for row in rows if row.stops_refused]
    summed = {name for name in Totals.__annotations__ if hasattr(LedgerRow, name)} - {"compactions"}
    return Totals(
        sessions=len(sessions),
        hooked_sessions=sum(session.role != UNHOOKED for session in sessions),
        subagents=len(rows) - len(sessions),
        compactions=indexes.total(),
        indexed=indexes[GIVEN],
        withheld=indexes[WITHHELD],
        sessions_refused=len(refused),
        sessions_turned=sum(row.stops_done > 0 for row in refused),
        **{name: sum(getattr(row, name) for row in rows) for name in summed},
    )


def _grades(sessions: Sequence[LedgerRow], scale: str, level: int) -> Grades:
    def counts(probe: object) -> bool:
        return bool(min(getattr(probe, scale), OLDEST) == level)

    verdicts = Counter(p.verdict for session in sessions for p in session.probes if counts(p))
    share = rate(recall(sessions, counts), ceiling=1)
    return Grades(verdicts[EXACT], verdicts[FUZZY], verdicts[WRONG], share)
