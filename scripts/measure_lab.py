"""How often the lab's statistics are right, on simulated ledgers. Prints the tables in docs/lab.md.

python -m scripts.measure_lab
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from plateau_bridge.lab.experiments import Experiments
from plateau_bridge.lab.rates import tokens_per_turn
from plateau_bridge.lab.report import build_report
from plateau_bridge.lab.rule import PROMOTE, Judgement, judge
from plateau_bridge.lab.stats import HIGHER, LOWER, rate
from plateau_bridge.ledger.ledger import Ledger
from plateau_bridge.ledger.row import LedgerRow
from tests.support.ledgers import simulate

SEEDS = range(10_000, 10_400)  # none that a test uses
TRUE_TOKENS = 400_000
HOLDOUTS: dict[str, Callable[[int], list[LedgerRow]]] = {
    "no effect": lambda seed: simulate(seed, 30, probes=0),
    "no effect, rare re-reads, 10% withheld, 60 sessions": lambda seed: simulate(
        seed, 60, probes=0, holdout=0.1, rereads=0.005, spread=1
    ),
    "no effect, teammates who differ in habit and rate, 60 sessions": lambda seed: (
        simulate(seed, 30, probes=0, holdout=0.1) + simulate(-seed, 30, probes=0, rereads=0.3)
    ),
    "the index cuts re-reads by a quarter": lambda seed: simulate(seed, 30, probes=0, cut=0.25),
    "the index halves re-reads": lambda seed: simulate(seed, 30, probes=0, cut=0.5),
}


def share(count: int) -> str:
    return f"{count / len(SEEDS):.1%}"


def covers(seed: int, sessions: int) -> bool:
    low, high = rate(tokens_per_turn(simulate(seed, sessions, probes=0))).interval or (0, 0)
    return low <= TRUE_TOKENS <= high


def judged(seed: int, spread: float, probes: int, pi: float) -> Judgement:
    rows = simulate(seed, 30, spread=spread, probes=probes)
    rows += simulate(seed, 30, role="canary", version="b", spread=spread, probes=probes, pi=pi)
    return judge(rows, "3.0", "b")


def main() -> None:
    for sessions in (5, 30):
        covered = sum(covers(seed, sessions) for seed in SEEDS)
        print(f"Intervals from {sessions} sessions hold the truth: {share(covered)}")
    print("\n| Holdout | Says yes | Says no |\n|---|---|---|")
    for name, rows_of in HOLDOUTS.items():
        reports = (build_report(Ledger(tuple(rows_of(seed))), Experiments()) for seed in SEEDS)
        verdicts = Counter(report.holdout.verdict for report in reports)
        print(f"| {name} | {share(verdicts[LOWER])} | {share(verdicts[HIGHER])} |")
    print("\n| Spread | Probes a session | Promotes the gain | Promotes none | … with no caution |")
    print("|---|---|---|---|---|")
    for spread, probes in ((0.05, 30), (0.05, 6), (0.5, 30), (0.5, 6)):
        gains, flukes = (
            [each for s in SEEDS if (each := judged(s, spread, probes, pi)).verdict == PROMOTE]
            for pi in (0.7, 0.3)
        )
        counts = (len(gains), len(flukes), sum(not each.caution for each in flukes))
        print(f"| {spread:.0%} | {probes} | {' | '.join(map(share, counts))} |")


if __name__ == "__main__":
    main()
