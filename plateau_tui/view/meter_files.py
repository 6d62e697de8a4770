"""Finding the meters in a project, and scoring two of them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from plateau_core.agency.runs import Run, list_runs
from plateau_core.arms import read_arm, seal_fault
from plateau_core.errors import PlateauError, Problem
from plateau_core.metrics import Comparison, compare_arms
from plateau_tui.drawing.chart import Series
from plateau_tui.view.meters import Meter

_RECORDS = ("qa-artifacts/*_completion.json", "qa-artifacts/*/*_completion.json")


def find_meters(root: Path) -> tuple[Meter, ...]:
    """The newest run first. An A/B run is followed by its arms."""
    runs = [_of_run(run, run.id) for run in list_runs(root)]
    found = [*(meter for run in runs for meter in (run, *run.arms)), *_records(root)]
    return tuple(meter for meter in found if meter.steps or meter.problems)


def score(control: Meter, bounded: Meter) -> Comparison | Problem:
    """The verdict that `plateau compare` gives, or why it gives none."""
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
    for path in sorted(path for pattern in _RECORDS for path in root.glob(pattern)):
        name = path.name.removesuffix("_completion.json")
        try:
            yield Meter(name, path, (Series("context", read_arm(path).tokens),))
        except PlateauError as error:
            yield Meter(name, path, problems=(error.problem,))
