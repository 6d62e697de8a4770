"""How fast context grows, and whether one arm of a run grows slower than another."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

FLAT_SHARE = 0.25
RESAMPLES = 5000
# Resampling costs steps × resamples, so very long arms get fewer of them.
_MAX_DRAWS = 2_000_000
_MIN_RESAMPLES = 200


@dataclass(frozen=True)
class Arm:
    """One side of a comparison: prompt tokens at each step, and the share of its work done."""

    name: str
    tokens: tuple[float, ...]
    completion: float = 1.0

    @property
    def slope(self) -> float:
        return slope(self.tokens)


@dataclass(frozen=True)
class Comparison:
    verdict: str  # WIN, PARTIAL, NULL, INCONCLUSIVE or UNSCORABLE
    reason: str
    control: Arm
    plateau: Arm
    interval: tuple[float, float] | None  # 95%, of the control's slope less the bounded arm's


def slope(values: Sequence[float]) -> float:
    """Least-squares growth per step, to three decimals; 0 for fewer than two steps."""
    return round(_fit(values, range(len(values))) or 0.0, 3)


def steps_until(current: float, growth: float, budget: float) -> int | None:
    """Whole steps that still fit under `budget`, or None if nothing is growing."""
    if current >= budget:
        return 0
    return math.floor((budget - current) / growth) if growth > 0 else None


def compare_arms(control: Arm, plateau: Arm) -> Comparison:
    """The verdict by Plateau's published rule. The same arms always give the same answer."""
    if min(len(control.tokens), len(plateau.tokens)) < 2:
        return Comparison("UNSCORABLE", "an arm has fewer than two steps", control, plateau, None)
    interval = _interval(control.tokens, plateau.tokens)
    if control.slope <= 0 or control.tokens[-1] <= control.tokens[0]:
        verdict, reason = "UNSCORABLE", "the control's context did not climb"
    elif plateau.slope > FLAT_SHARE * control.slope:
        verdict, reason = "NULL", "the bounded arm grew at over a quarter of the control's rate"
    elif plateau.completion < control.completion:
        verdict, reason = "PARTIAL", "the bounded arm stayed flat but completed less"
    elif interval[0] > 0:
        verdict, reason = "WIN", "the bounded arm stayed flat and completed as much"
    else:
        verdict, reason = "INCONCLUSIVE", "the difference in slopes could be zero"
    return Comparison(verdict, reason, control, plateau, interval)


def percentile(ordered: Sequence[float], share: float) -> float:
    position = share * (len(ordered) - 1)
    low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
    return low + (high - low) * (position % 1)


def _fit(values: Sequence[float], steps: Sequence[int]) -> float | None:
    count, total = len(steps), sum(steps)
    spread = count * sum(step * step for step in steps) - total * total
    if not spread:
        return None
    return sum((count * step - total) * values[step] for step in steps) / spread


def _interval(control: Sequence[float], plateau: Sequence[float]) -> tuple[float, float]:
    """A bootstrap over steps: paired when the arms are as long as each other, else apart."""
    draw = random.Random(0)
    wanted = min(RESAMPLES, max(_MIN_RESAMPLES, _MAX_DRAWS // (len(control) + len(plateau))))
    differences: list[float] = []
    while len(differences) < wanted:
        steps = draw.choices(range(len(control)), k=len(control))
        paired = len(plateau) == len(control)
        others = steps if paired else draw.choices(range(len(plateau)), k=len(plateau))
        first, second = _fit(control, steps), _fit(plateau, others)
        if first is not None and second is not None:
            differences.append(first - second)
    differences.sort()
    return round(percentile(differences, 0.025), 3), round(percentile(differences, 0.975), 3)
