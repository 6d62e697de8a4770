"""The experiments that are on, for the header, and the report, for the Lab screen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from plateau_bridge.lab.experiments import Experiments, read_experiments
from plateau_bridge.store.reader import StoreReader
from plateau_core.errors import Problem
from plateau_tui import look
from plateau_tui.runtime.section import Badge, Section, Trigger, ViewScope

if TYPE_CHECKING:
    from plateau_bridge.lab.report import LabReport


class ExperimentsSection(Section[Experiments]):
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.TICK

    def load(self, scope: ViewScope) -> Experiments:
        return read_experiments(scope.root)

    def badges(self, view: Experiments) -> Iterable[Badge]:
        if running := view.running:
            short = running[0].split()[0] if len(running) == 1 else f"{len(running)} experiments"
            yield Badge(", ".join(running), look.ACCENT, 50, short, 75, action="lab")


@dataclass(frozen=True)
class LabView:
    everyone: LabReport
    mine: LabReport
    problems: tuple[Problem, ...] = ()


class LabSection(Section[LabView]):
    wakes_on = Trigger.STORE | Trigger.STATE | Trigger.SOURCE
    on_demand = True
    _reader: StoreReader | None = None

    def load(self, scope: ViewScope) -> LabView:
        from plateau_bridge.lab.report import build_report
        from plateau_bridge.ledger.ledger import current_ledger

        self._reader = self._reader or StoreReader(scope.root)
        with self._reader as db:
            ledger = current_ledger(scope.root, db)
        experiments = read_experiments(scope.root)
        everyone = build_report(ledger, experiments)
        mine = build_report(ledger.mine(), experiments) if ledger.team else everyone
        return LabView(everyone, mine, ledger.problems)

    def problems(self, view: LabView) -> Iterable[Problem]:
        return view.problems

    def close(self) -> None:
        if self._reader:
            self._reader.close()
