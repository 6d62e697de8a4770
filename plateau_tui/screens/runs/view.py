"""The project's runs, and the repository's other worktrees."""

from __future__ import annotations

from collections.abc import Iterable

from plateau_core.agency.model import RunState
from plateau_core.agency.runs import Run, list_runs
from plateau_core.agency.siblings import Sibling, other_worktrees
from plateau_core.tasks.model import UNPROVEN
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.section import Alert, Badge, Need, Section, Trigger, ViewScope

_TROUBLE = (RunState.DIED, RunState.FAILED, RunState.STALLED)
_NEWS_SECONDS = 24 * 3600


def run_name(run: Run) -> str:
    return f"{'stub ' * run.stub}run {run.id}"


def ended_unproven(run: Run) -> bool:
    return run.state is RunState.FINISHED and run.detail.startswith(f"the task is {UNPROVEN}")


class RunsSection(Section[tuple[Run, ...]]):
    wakes_on = Trigger.RUNS | Trigger.TICK  # a driver that is killed changes no file

    def load(self, scope: ViewScope) -> tuple[Run, ...]:
        self._now = scope.clock()
        return tuple(list_runs(scope.root))

    def badges(self, view: tuple[Run, ...]) -> Iterable[Badge]:
        live = [run for run in view if run.state.live]
        if live:
            run, short = live[0], counted(len(live), "stub run" if live[0].stub else "run")
            one = f"{'stub ' * run.stub}{run.kind} {run.state.value} {run.covered}/{run.total}"
            yield Badge(short if live[1:] else one, look.INFO, 70, short, action="runs")

    def needs(self, view: tuple[Run, ...]) -> Iterable[Need]:
        for run in view[:1]:
            if run.spec and run.state in _TROUBLE and self._now - run.updated < _NEWS_SECONDS:
                yield Need(f"{run_name(run)} {run.state.value}: {run.detail}", "runs", 50)

    def alerts(self, before: tuple[Run, ...], after: tuple[Run, ...]) -> Iterable[Alert]:
        was_live = {run.folder for run in before if run.state.live and not run.stub}
        for run in after:
            if run.folder in was_live and not run.state.live:
                title = f"The {run_name(run)}: {run.state.value}"
                is_good = run.state is RunState.FINISHED and not ended_unproven(run)
                yield Alert(title, run.detail, good=is_good)


class SiblingsSection(Section[tuple[Sibling, ...]]):
    wakes_on = Trigger.TICK
    on_demand = True

    def load(self, scope: ViewScope) -> tuple[Sibling, ...]:
        return tuple(other_worktrees(scope.root))
