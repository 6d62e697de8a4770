"""The context curve of the session on screen, or the meters chosen in its place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.claude_code.gauges import LimitUsage
from plateau_bridge.sessions.curve import Curve, load_curve
from plateau_bridge.statusline.usage import allowances
from plateau_bridge.store.connection import reading
from plateau_core.agency.places import may_have_runs
from plateau_core.errors import Problem
from plateau_core.metrics import Comparison
from plateau_core.settings.load import load_settings
from plateau_core.text import compact_number, counted
from plateau_tui import look
from plateau_tui.view.meters import Meter
from plateau_tui.view.section import Badge, Focus, Section, Trigger

_USUAL_CHANGES = Trigger.STORE | Trigger.SESSION | Trigger.STATE | Trigger.SOURCE | Trigger.RUNS
_FEW_STEPS, _LAST_STEPS = 15, 5


@dataclass(frozen=True)
class ContextView:
    curve: Curve | None
    """None until the session has a step."""
    meters: tuple[Meter, ...]
    shown: tuple[Meter, ...] = ()
    """One meter, or two side by side, in place of the curve."""
    verdict: Comparison | Problem | None = None
    allowances: tuple[LimitUsage, ...] = ()
    """The account's usage limits, if the status line has reported any."""


class ContextSection(Section[ContextView]):
    """Its question is the paths of the meters to show; none means the session."""

    wakes_on = _USUAL_CHANGES
    _last = ContextView(None, ())
    _session: str | None = None

    def load(self, scope: Focus) -> ContextView:
        curve, meters = self._curve(scope), _meters(scope.root)
        shown = _chosen(meters, self.question or ())
        if not shown and curve is None and meters:
            shown = meters[0].arms or meters[:1]
        verdict = None
        if len(shown) == 2:
            verdict = self._last.verdict if shown == self._last.shown else _score(*shown)
        spent = allowances(scope.root, scope.clock())
        # A limit's period ends with no event.
        self.wakes_on = _USUAL_CHANGES | Trigger.TICK if spent else _USUAL_CHANGES
        self._last, self._session = ContextView(curve, meters, shown, verdict, spent), scope.session
        return self._last

    def _curve(self, scope: Focus) -> Curve | None:
        if scope.session is None:
            return None
        settings = load_settings(scope.root, scope.session)
        previous = self._last.curve if scope.session == self._session else None
        with reading(scope.root) as db:
            curve = load_curve(db, scope.session, settings, previous)
        return curve if curve.points else None

    def problems(self, view: ContextView) -> Iterable[Problem]:
        unscored = [view.verdict] if isinstance(view.verdict, Problem) else []
        return dict.fromkeys([*(p for meter in view.shown for p in meter.problems), *unscored])

    def badges(self, view: ContextView) -> Iterable[Badge]:
        if (curve := view.curve) is None or curve.current is None:
            return ()
        full = short = compact_number(curve.current)
        if curve.limit:
            full = f"{full} of {compact_number(curve.limit.tokens)}"
            short = f"{short}/{compact_number(curve.limit.tokens)}"
        if curve.steps_left is not None:
            full += f", ~{counted(curve.steps_left, 'step')}"
        return [Badge(full, urgency(curve), 60, short, priority=70, action="context")]


def urgency(curve: Curve) -> str:
    if curve.steps_left is None or curve.steps_left > _FEW_STEPS:
        return look.MUTED
    return look.WARN if curve.steps_left > _LAST_STEPS else look.BAD


def _meters(root: Path) -> tuple[Meter, ...]:
    """Loading the readers of runs would delay the first frame of every project that has none."""
    if not may_have_runs(root):
        return ()
    from plateau_tui.view.meter_files import find_meters

    return find_meters(root)


def _score(control: Meter, bounded: Meter) -> Comparison | Problem:
    from plateau_tui.view.meter_files import score

    return score(control, bounded)


def _chosen(meters: Sequence[Meter], paths: Sequence[Path]) -> tuple[Meter, ...]:
    found = tuple(meter for path in paths for meter in meters if meter.path == path)
    return found[0].arms if found and found[0].arms else found
