"""What the lab has to say, in a form that the command line and the screen both lay out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from plateau_bridge.lab.stats import NOT_ENOUGH, Contrast, Estimate
from plateau_core.text import CROSS, TICK, UNSURE, compact_number

GOOD, BAD, UNKNOWN = "good", "bad", "unknown"
GLYPHS = {GOOD: TICK, BAD: CROSS, UNKNOWN: UNSURE}


@dataclass(frozen=True)
class PassageLine:
    label: str
    text: str
    aside: str = ""
    tone: str = ""


@dataclass(frozen=True)
class ReportPassage:
    title: str
    lines: tuple[PassageLine, ...]
    aside: str = ""


def number(value: float) -> str:
    if abs(value) >= 100:
        return compact_number(value)
    return f"{value:.1f}" if abs(value) >= 2 else f"{value:.2f}"


def percent(value: float) -> str:
    return f"{value:.0%}"


def estimate_line(
    label: str, estimate: Estimate, unit: str = "", show: Callable[[float], str] = number
) -> PassageLine:
    if estimate.value is None:
        return PassageLine(label, "", NOT_ENOUGH)
    spread = " to ".join(map(show, estimate.interval)) if estimate.interval else NOT_ENOUGH
    return PassageLine(
        label, f"{show(estimate.value)} {unit}".strip(), f"({spread}, n={estimate.n})"
    )


def contrast_lines(
    label: str, arms: Contrast, show: Callable[[float], str] = number
) -> list[PassageLine]:
    """The two arms, then their difference."""
    new, old = arms.treated.value, arms.control.value
    counts = f"(n={arms.treated.n} and {arms.control.n})"
    if new is None or old is None:
        return [PassageLine(label, "", f"{NOT_ENOUGH} {counts}")]
    interval = arms.difference.interval
    spread = f"(difference {' to '.join(map(show, interval))})" if interval else ""
    return [
        PassageLine(label, f"{show(new)} against {show(old)}", counts),
        PassageLine("", arms.verdict, spread),
    ]
