"""What the hooks gave the agent after each compaction, and what they would give it now."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_bridge.memory.history import Injection, injections
from plateau_bridge.memory.index import build_index
from plateau_bridge.store.connection import reading
from plateau_core.settings.load import load_settings
from plateau_tui.runtime.section import Section, Trigger, ViewScope


@dataclass(frozen=True)
class InjectionsView:
    preview: str = ""
    budget: int = 0
    past: tuple[Injection, ...] = ()
    """Newest first."""


class InjectionsSection(Section[InjectionsView]):
    wakes_on = Trigger.STORE | Trigger.SESSION | Trigger.SOURCE | Trigger.STATE
    on_demand = True

    def load(self, scope: ViewScope) -> InjectionsView:
        if scope.session is None:
            return InjectionsView()
        settings = load_settings(scope.root, scope.session)
        with reading(scope.root) as db:
            return InjectionsView(
                build_index(db, scope.root, scope.session, settings).text,
                settings.integer("budget.compaction_chars"),
                tuple(injections(db, scope.session)),
            )
