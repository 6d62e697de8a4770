"""Rates and their differences, with 95% intervals, over units that were sampled or drawn whole.

A unit is a session or a compaction, as (amount, exposure): say, re-derivations and turns. Turns in
one session are not independent, so the spread is taken between units.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

Unit = tuple[float, float]

UNITS_FOR_INTERVAL = 5
UNITS_FOR_DIFFERENCE = 10
LOWER, HIGHER, UNCLEAR, NOT_ENOUGH = "lower", "higher", "no clear difference", "not enough data"
_Z = 1.959964
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """`value` is None with no data, and `interval` with too little."""

    n: int = 0
    value: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Contrast:
    """The treated arm less the control."""

    treated: Estimate
    control: Estimate
    difference: Estimate
    verdict: str


def rate(units: Iterable[Unit], ceiling: float = math.inf) -> Estimate:
    """Total amount over total exposure. Amounts are skewed, so the interval is on a log scale."""
    exposed = _exposed(units)
    if not exposed:
        return Estimate()
    count, (value, variance) = len(exposed), _ratio(exposed)
    if count < UNITS_FOR_INTERVAL:
        return Estimate(count, value)
    # With no spread to go by, the rule of three says what could still have been missed.
    if value == 0:
        return Estimate(count, value, (0.0, min(3 / sum(x for _, x in exposed), ceiling)))
    if value == ceiling:
        return Estimate(count, value, (ceiling * (1 - 3 / count), ceiling))
    factor = math.exp(t_quantile(_freedom(exposed)) * math.sqrt(variance) / value)
    return Estimate(count, value, (value / factor, min(value * factor, ceiling)))


def contrast(
    treated: Iterable[Unit], control: Iterable[Unit], ceiling: float = math.inf
) -> Contrast:
    """The wider of Welch's interval and the pooled one, on the smaller arm's degrees of freedom.

    A small arm that happens to hold no rare event shows no spread, and Welch's would believe it.
    """
    first, second = _exposed(treated), _exposed(control)
    arms = rate(first, ceiling), rate(second, ceiling)
    count, fewest = len(first) + len(second), min(len(first), len(second))
    if fewest < UNITS_FOR_DIFFERENCE:
        return Contrast(*arms, Estimate(count), NOT_ENOUGH)
    (value, variance), (other, other_variance) = _ratio(first), _ratio(second)
    pooled = _ratio(first + second)[1] * count * (1 / len(first) + 1 / len(second))
    margin = t_quantile(fewest - 1) * math.sqrt(max(variance + other_variance, pooled))
    low, high = value - other - margin, value - other + margin
    is_uniform = margin <= _ROUNDING * value  # every unit is alike, so no spread can be seen
    if is_uniform and arms[0].interval and arms[1].interval:
        low, high = (
            arms[0].interval[0] - arms[1].interval[1],
            arms[0].interval[1] - arms[1].interval[0],
        )
    verdict = UNCLEAR if is_uniform else HIGHER if low > 0 else LOWER if high < 0 else UNCLEAR
    return Contrast(*arms, Estimate(count, value - other, (low, high)), verdict)


def weighted(drawn: Iterable[tuple[Unit, float]]) -> list[Unit]:
    """One arm's units, each given with its chance of landing there, and weighed by the inverse.

    Otherwise whoever withheld more often fills that arm, and their habits pass for an effect.
    """
    units = [(unit, 1 / chance) for unit, chance in drawn if unit[1] > 0]
    mean = sum(weight for _, weight in units) / max(len(units), 1)
    return [(y * weight / mean, x * weight / mean) for (y, x), weight in units]


def t_quantile(freedom: int) -> float:
    """Student's 97.5th percentile by the Cornish-Fisher series, good to 0.01 from 4 degrees."""
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / float(freedom**power) for power, term in enumerate(terms, 1))


def _freedom(units: list[Unit]) -> int:
    """By Kish's effective count: where a few long sessions hold most turns, they are the sample."""
    effective = sum(x for _, x in units) ** 2 / sum(x * x for _, x in units)
    return max(round(effective), UNITS_FOR_INTERVAL) - 1


def _exposed(units: Iterable[Unit]) -> list[Unit]:
    return [unit for unit in units if unit[1] > 0]


def _ratio(units: list[Unit]) -> tuple[float, float]:
    """The ratio of the totals and its variance, by the jackknife: one long session can sway it."""
    amount, exposure = sum(y for y, _ in units), sum(x for _, x in units)
    count = len(units)
    if count < 2:
        return amount / exposure, 0.0
    without = [(amount - y) / max(exposure - x, 1e-9) for y, x in units]
    mean = sum(without) / count
    return amount / exposure, (count - 1) / count * sum((each - mean) ** 2 for each in without)
