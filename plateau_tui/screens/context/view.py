"""The context curve of the session on screen, or the meters chosen in its place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.ingest.usage import allowances
from plateau_bridge.model.gauges import LimitUsage
from plateau_bridge.sessions.curve import Curve, load_curve
from plateau_bridge.sessions.hosts import host_of
from plateau_bridge.store.connection import reading
from plateau_core.agency.places import may_have_runs
from plateau_core.errors import PlateauError, Problem
from plateau_core.metrics import Comparison, compare_arms
from plateau_core.settings.load import load_settings
from plateau_core.text import compact_number, counted
from plateau_tui import look
from plateau_tui.look import Series
from plateau_tui.runtime.section import Badge, Section, Trigger, ViewScope

if TYPE_CHECKING:
    from plateau_core.agency.runs import Run

_RECORDS = ("qa-artifacts/*_completion.json", "qa-artifacts/*/*_completion.json")
_USUAL_CHANGES = Trigger.STORE | Trigger.SESSION | Trigger.STATE | Trigger.SOURCE | Trigger.RUNS
_FEW_STEPS, _LAST_STEPS = 15, 5


@dataclass(frozen=True)
class Meter:
    """What can be plotted besides a session: a run, or an arm of a comparison."""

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


@dataclass(frozen=True)
class ContextView:
    curve: Curve | None
    """None until the session has a step."""
    meters: tuple[Meter, ...]
    shown: tuple[Meter, ...] = ()
    """One meter, or two side by side, in place of the curve."""
    verdict: Comparison | Problem | None = None
    allowances: tuple[LimitUsage, ...] = ()
    """The account's usage limits, if the host has reported any."""


class ContextSection(Section[ContextView]):
    """Its question is the paths of the meters to show; none means the session."""

    wakes_on = _USUAL_CHANGES
    _last = ContextView(None, ())
    _session: str | None = None

    def load(self, scope: ViewScope) -> ContextView:
        curve, meters = self._curve(scope), find_meters(scope.root)
        shown = _chosen(meters, self.question or ())
        if not shown and curve is None and meters:
            shown = meters[0].arms or meters[:1]
        verdict = None
        if len(shown) == 2:
            verdict = self._last.verdict if shown == self._last.shown else score(*shown)
        host = host_of(scope.root, scope.session) if scope.session else DEFAULT_HOST
        spent = allowances(scope.root, scope.clock(), host, scope.session or "")
        # A limit's period ends with no event.
        self.wakes_on = _USUAL_CHANGES | Trigger.TICK if spent else _USUAL_CHANGES
        self._last, self._session = ContextView(curve, meters, shown, verdict, spent), scope.session
        return self._last

    def _curve(self, scope: ViewScope) -> Curve | None:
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
            full = f"{full} of {compact_number(curve.limit.window)}"
            short = f"{short}/{compact_number(curve.limit.window)}"
        if curve.steps_left is not None:
            full += f", ~{counted(curve.steps_left, 'step')}"
            if curve.steps_left <= _FEW_STEPS:  # a warning is not what gives way to other badges
                short = full
        return [Badge(full, urgency(curve), 60, short, priority=70, action="context")]


def urgency(curve: Curve) -> str:
    if curve.steps_left is None or curve.steps_left > _FEW_STEPS:
        return look.MUTED
    return look.WARN if curve.steps_left > _LAST_STEPS else look.BAD


def _chosen(meters: Sequence[Meter], paths: Sequence[Path]) -> tuple[Meter, ...]:
    found = tuple(meter for path in paths for meter in meters if meter.path == path)
    return found[0].arms if found and found[0].arms else found


def find_meters(root: Path) -> tuple[Meter, ...]:
    """The newest run first. An A/B run is followed by its arms."""
    if not may_have_runs(root):
        return ()
    # The readers of runs would delay the first frame of every project that has none.
    from plateau_core.agency.runs import list_runs

    runs = [_of_run(run, run.id) for run in list_runs(root)]
    found = [*(meter for run in runs for meter in (run, *run.arms)), *_records(root)]
    return tuple(meter for meter in found if meter.steps or meter.problems)


def score(control: Meter, bounded: Meter) -> Comparison | Problem:
    """The verdict that `plateau compare` gives, or why it gives none."""
    from plateau_core.arms import read_arm, seal_fault

    try:
        fault = seal_fault(control.path) or seal_fault(bounded.path)
        return fault or compare_arms(read_arm(control.path), read_arm(bounded.path))
    except PlateauError as error:
        return error.problem


def _of_run(run: Run, name: str) -> Meter:
    path = run.folder / f"{run.id}.jsonl" if run.folder.name != run.id else run.folder
    if len(run.arms) == 2:
        arms = tuple(_of_run(arm, f"{name}/{arm.id}") for arm in run.arms)
        return Meter(name, path, stub=run.stub, arms=arms, problems=run.problems)
    # A row with no count reads as 0, which would plot as a fall that never happened.
    series = (
        Series("prompt", tuple(filter(None, (point.prompt_tokens for point in run.points)))),
        Series("carried signal", tuple(filter(None, (each.signal_tokens for each in run.points)))),
    )
    measured = tuple(one for one in series if one.values)
    return Meter(name, path, measured, run.stub, problems=run.problems)


def _records(root: Path) -> Iterator[Meter]:
    from plateau_core.arms import read_arm

    for path in sorted(path for pattern in _RECORDS for path in root.glob(pattern)):
        name = path.name.removesuffix("_completion.json")
        try:
            yield Meter(name, path, (Series("context", read_arm(path).tokens),))
        except PlateauError as error:
            yield Meter(name, path, problems=(error.problem,))
