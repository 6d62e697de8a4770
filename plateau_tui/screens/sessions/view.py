"""Filling the receipt store from transcripts, in the background."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from plateau_bridge.ingest.importer import Importer
from plateau_core.errors import Problem
from plateau_tui import look
from plateau_tui.runtime.head_start import NEWEST_SESSION
from plateau_tui.runtime.section import Badge, Section, Trigger, ViewScope

_QUIET_SECONDS = 0.3
_LINGER_SECONDS = 300
_BAR_CELLS = 8


@dataclass(frozen=True)
class ImportView:
    percent: int | None = None
    """None unless a long import is under way."""
    problems: tuple[Problem, ...] = ()


class ImportSection(Section[ImportView]):
    wakes_on = Trigger.TRANSCRIPTS | Trigger.DATABASE_FILES | Trigger.TICK
    reports_in = "receipts"
    _importer: Importer | None = None
    _met: Mapping[Problem, float] = MappingProxyType({})

    def load(self, scope: ViewScope) -> ImportView:
        self._importer = self._importer or Importer(scope.root)
        started = time.monotonic()

        def progress(done: int, total: int) -> None:
            if time.monotonic() - started > _QUIET_SECONDS:
                self.publish(ImportView(100 * done // max(total, done, 1)))

        if (met := scope.take_head_start(NEWEST_SESSION)) is not None:
            self._lingering(met)
            self.announce(Trigger.DATABASE_FILES)
        report = self._importer.catch_up(progress, self.stopping.is_set)
        if report.receipts or report.sessions:
            self.announce(Trigger.DATABASE_FILES)
        return ImportView(problems=self._lingering(report.problems))

    def _lingering(self, found: Iterable[Problem]) -> tuple[Problem, ...]:
        """An import names a fault only as it meets it, which is too briefly to be read."""
        now = time.monotonic()
        met = {**self._met, **dict.fromkeys(found, now)}
        self._met = {problem: at for problem, at in met.items() if now - at < _LINGER_SECONDS}
        return tuple(self._met)

    def problems(self, view: ImportView) -> Iterable[Problem]:
        return view.problems

    def badges(self, view: ImportView) -> Iterable[Badge]:
        if view.percent is not None:
            filled = view.percent * _BAR_CELLS // 100
            words = f"importing {'━' * filled}{'┄' * (_BAR_CELLS - filled)} {view.percent}%"
            yield Badge(words, look.INFO, 80, f"importing {view.percent}%", priority=80)
