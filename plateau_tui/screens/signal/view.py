"""The signal, measured now."""

from __future__ import annotations

from collections.abc import Iterable

from plateau_core.errors import Problem
from plateau_core.signal.store import SignalReport, inspect_signal
from plateau_tui.runtime.section import Section, Trigger, ViewScope


class SignalSection(Section[SignalReport]):
    # A fact may rest on a git-ignored file, which is not watched; the tick covers those.
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.TICK

    def load(self, scope: ViewScope) -> SignalReport:
        return inspect_signal(scope.root)

    def problems(self, view: SignalReport) -> Iterable[Problem]:
        return view.problems
