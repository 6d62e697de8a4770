"""What the Context pane can plot besides a session: runs, and arms of a comparison."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from plateau_core.errors import Problem
from plateau_tui.drawing.chart import Series


@dataclass(frozen=True)
class Meter:
    name: str
    path: Path
    """What `plateau compare` would be given for it."""
    series: tuple[Series, ...] = ()
    stub: bool = False
    arms: tuple[Meter, ...] = ()
    """Of an A/B run: the control, then the bounded arm."""
    problems: tuple[Problem, ...] = ()

    @property
    def steps(self) -> int:
        own = (len(series.values) for series in self.series)
        return max((*own, *(arm.steps for arm in self.arms)), default=0)
