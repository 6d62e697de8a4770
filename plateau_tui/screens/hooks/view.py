"""Whether the hooks are installed and healthy, and whether the settings can be read."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.registry import Host, host_named
from plateau_bridge.install.register import hooks_installed
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.sessions.hosts import host_of
from plateau_core.authority.arming import is_armed, read_arming
from plateau_core.errors import PlateauError, Problem
from plateau_core.settings.load import load_settings
from plateau_tui import look
from plateau_tui.runtime.section import Badge, Need, Section, Trigger, ViewScope


@dataclass(frozen=True)
class HooksView:
    installed: bool  # for the agent whose session is on screen
    holds_nothing: bool  # armed, on an agent that would run no hook
    failures: tuple[Problem, ...]
    settings_problems: tuple[Problem, ...]


class HooksSection(Section[HooksView]):
    wakes_on = Trigger.STATE | Trigger.SESSION | Trigger.TICK

    def load(self, scope: ViewScope) -> HooksView:
        root = scope.root
        return HooksView(
            hooks_installed(root, host_of(root, scope.session) if scope.session else None),
            is_armed(root) and not hooks_installed(root, _armed_host(root)),
            tuple(hook_problems(scope.root, scope.clock())),
            tuple(load_settings(scope.root).problems),
        )

    def problems(self, view: HooksView) -> Iterable[Problem]:
        return view.failures + view.settings_problems

    def needs(self, view: HooksView) -> Iterable[Need]:
        if view.holds_nothing:
            yield Need("armed, but with no hooks here nothing holds the agent", "install-hooks", 25)
        if view.failures:
            yield Need(view.failures[0].message, "hook-health", 30, look.ERROR)

    def badges(self, view: HooksView) -> Iterable[Badge]:
        if not view.installed:
            yield Badge("no hooks: press I", look.MUTED, 40, "no hooks", 20, action="install-hooks")


def _armed_host(root: Path) -> Host | None:
    """None if any agent's next session will do."""
    with suppress(PlateauError):  # the Gates pane reports a damaged record
        arming = read_arming(root)
        if arming and arming.session:
            return host_of(root, arming.session)
        if arming and arming.next_host:
            return host_named(arming.next_host)
    return None
