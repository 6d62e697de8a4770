"""An evaluation's figures, from its sealed records alone. Intervals are 95%."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

from plateau_core.agency.evaluation.paper import (
    BARE,
    EVAL_ARMS,
    FULL,
    PAPER,
    SIGNAL,
    Paper,
    read_paper,
)
from plateau_core.errors import PlateauError
from plateau_core.files import read_json
from plateau_core.loose import as_mapping, as_number, as_text
from plateau_core.seals import MANIFEST, check_seal
from plateau_core.text import estimate_tokens

CALLS = "calls"
NO_DIFFERENCE = "no difference shown"
_PAIRS = ((SIGNAL, FULL), (FULL, BARE), (SIGNAL, BARE))
_LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - _LEVEL / 2)


class BrokenSealError(PlateauError):
    """A record is not as it was sealed, so nothing is scored."""


@dataclass(frozen=True)
class ArmScore:
    """Over the items that every arm answered. With none of those, it has no accuracy."""

    items: int
    answered: int  # by this arm, whether or not the others did
    correct: int
    unreadable: int  # replies with no number or letter, which count as wrong
    accuracy: float | None
    interval: tuple[float, float] | None
    context_tokens: int
    prompt_tokens: int  # the mean
    cost_usd: float | None  # None where the worker does not tell


@dataclass(frozen=True)
class PairedDifference:
    """`arm` less `against`."""

    arm: str
    against: str
    wins: int  # items that only `arm` got right
    losses: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    verdict: str


@dataclass(frozen=True)
class Scores:
    suite: str
    asked: int
    items: int
    examples: int
    signal_file: str
    seed: int
    arms: Mapping[str, ArmScore]
    differences: tuple[PairedDifference, ...]
    payload_saved: float  # the share of the examples' size that the signal does without

    @property
    def answered(self) -> str:
        """Which arm lost items: one that fails on the hard ones flatters all three."""
        return ", ".join(f"{name} {arm.answered}" for name, arm in self.arms.items())

    @property
    def conclusion(self) -> str:
        if not self.differences:
            return f"no item was answered in every arm ({self.answered})"
        signal, *contexts = self.differences
        if signal.verdict != NO_DIFFERENCE:
            return f"the signal scored {signal.verdict} than the full examples"
        helped = any(each.verdict == "higher" for each in contexts)
        return f"{NO_DIFFERENCE} between the signal and the full examples" + (
            "" if helped else ", and neither was shown to beat the bare question"
        )


def call_file(number: int, arm: str) -> str:
    return f"{CALLS}/{number}-{arm}.json"


def score_run(folder: Path) -> Scores:
    check = check_seal(folder / MANIFEST)
    broken = [*check.tampered, *check.missing, *[PAPER] * (PAPER not in check.intact)]
    if broken or check.chain_faults:
        cause = "changed or gone since it was sealed" if broken else check.chain_faults[0]
        file = folder / (broken[0] if broken else MANIFEST)
        raise BrokenSealError(cause, file=file, fix="start a new run")
    paper, sealed = read_paper(folder), set(check.intact)
    answered = {
        arm: {n for n in range(1, len(paper.questions) + 1) if call_file(n, arm) in sealed}
        for arm in EVAL_ARMS
    }
    numbers = sorted(set.intersection(*answered.values()))
    arms, marks = {}, {}
    for arm in EVAL_ARMS:
        arms[arm], marks[arm] = _score_arm(folder, paper, arm, numbers, len(answered[arm]))
    return Scores(
        paper.suite,
        len(paper.questions),
        len(numbers),
        paper.examples,
        paper.signal_file,
        paper.seed,
        arms,
        tuple(paired(a, b, marks[a], marks[b]) for a, b in _PAIRS if numbers),
        1 - len(paper.contexts[SIGNAL]) / len(paper.contexts[FULL]),
    )


def _score_arm(
    folder: Path, paper: Paper, arm: str, numbers: Sequence[int], answered: int
) -> tuple[ArmScore, list[bool]]:
    calls = [as_mapping(read_json(folder / call_file(number, arm))) for number in numbers]
    marks = [
        paper.questions[number - 1].mark(as_text(call.get("reply")))
        for number, call in zip(numbers, calls, strict=True)
    ]
    count, correct = len(marks), marks.count(True)
    costs = [call.get("cost_usd") for call in calls]
    score = ArmScore(
        count,
        answered,
        correct,
        marks.count(None),
        correct / count if count else None,
        wilson(correct, count) if count else None,
        estimate_tokens(paper.contexts[arm]) if paper.contexts[arm] else 0,
        round(sum(estimate_tokens(as_text(call.get("prompt"))) for call in calls) / (count or 1)),
        None if None in costs else round(sum(map(as_number, costs)), 6),
    )
    return score, [bool(mark) for mark in marks]


def wilson(correct: int, count: int) -> tuple[float, float]:
    middle = (correct + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * math.sqrt(correct * (count - correct) / count + _Z**2 / 4) / (count + _Z**2)
    return round(max(middle - margin, 0.0), 6), round(min(middle + margin, 1.0), 6)


def paired(
    arm: str, against: str, ours: Sequence[bool], theirs: Sequence[bool]
) -> PairedDifference:
    """Bonett and Price's interval. McNemar's exact test gives the verdict: it holds at any size."""
    wins = sum(a and not b for a, b in zip(ours, theirs, strict=True))
    losses = sum(b and not a for a, b in zip(ours, theirs, strict=True))
    count, split = len(ours), wins + losses
    middle = (wins - losses) / (count + 2)
    margin = _Z * math.sqrt(((split + 2) / (count + 2) - middle**2) / (count + 2))
    interval = round(max(middle - margin, -1.0), 6), round(min(middle + margin, 1.0), 6)
    tail = sum(math.comb(split, k) for k in range(min(wins, losses) + 1))
    p_value = min(2 * tail / 2**split, 1.0)
    verdict = NO_DIFFERENCE if p_value >= _LEVEL else "higher" if wins > losses else "lower"
    difference = (wins - losses) / count
    return PairedDifference(arm, against, wins, losses, difference, interval, p_value, verdict)
