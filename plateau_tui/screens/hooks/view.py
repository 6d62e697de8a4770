"""Whether the hooks are installed and healthy, and whether the settings can be read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from plateau_bridge.install.register import hooks_installed
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.authority.arming import is_armed
from plateau_core.errors import Problem
from plateau_core.settings.load import load_settings
from plateau_tui import look
from plateau_tui.runtime.section import Badge, Need, Section, Trigger, ViewScope


@dataclass(frozen=True)
class HooksView:
    installed: bool
    armed: bool
    failures: tuple[Problem, ...]
    settings_problems: tuple[Problem, ...]


class HooksSection(Section[HooksView]):
    wakes_on = Trigger.STATE | Trigger.TICK

    def load(self, scope: ViewScope) -> HooksView:
        return HooksView(
            hooks_installed(scope.root),
            is_armed(scope.root),
            tuple(hook_problems(scope.root, scope.clock())),
            tuple(load_settings(scope.root).problems),
        )

    def problems(self, view: HooksView) -> Iterable[Problem]:
        return view.failures + view.settings_problems

    def needs(self, view: HooksView) -> Iterable[Need]:
        if view.armed and not view.installed:
            yield Need("armed, but with no hooks here nothing holds the agent", "install-hooks", 25)
        if view.failures:
            yield Need(view.failures[0].message, "hook-health", 30, look.ERROR)

    def badges(self, view: HooksView) -> Iterable[Badge]:
        if not view.installed:
            yield Badge("no hooks: press I", look.MUTED, 40, "no hooks", 20, action="install-hooks")
