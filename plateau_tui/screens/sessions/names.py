"""Which session the panes follow, and which one the gatekeeper holds, by their titles."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from plateau_bridge.handoff.story import without_folders
from plateau_bridge.sessions.hosts import labels_hosts
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session, recorded_hosts
from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError
from plateau_core.text import clip, short_id
from plateau_tui import look
from plateau_tui.runtime.section import Badge, Section, Trigger, ViewScope

_LONG, _SHORT = 40, 18


@dataclass(frozen=True)
class SessionNames:
    followed: str = ""
    is_pinned: bool = False
    armed: str = ""
    follows_armed: bool = False
    hosts: tuple[str, str] = ("", "")
    """Of the followed and the armed session; empty where only the default one has worked."""


class NamesSection(Section[SessionNames]):
    wakes_on = Trigger.STATE | Trigger.STORE | Trigger.SESSION

    def load(self, scope: ViewScope) -> SessionNames:
        armed, followed = "", scope.session or ""
        with suppress(PlateauError):  # the Gates pane reports a damaged record
            arming = read_arming(scope.root)
            armed = (arming and arming.session) or ""
        titles = {session: short_id(session) for session in (followed, armed)}
        hosts: dict[str, str] = {}
        with suppress(PlateauError), reading(scope.root) as db:  # and Receipts a damaged store
            found = list(filter(None, (get_session(db, session) for session in titles)))
            titles |= {each.id: each.title for each in found if each.title}
            if labels_hosts(recorded_hosts(db).values()):
                hosts = {each.id: f"{each.host} " for each in found}
        labels = (hosts.get(followed, ""), hosts.get(armed, ""))
        is_one = armed == followed
        return SessionNames(titles[followed], scope.pinned, titles[armed], is_one, labels)

    def badges(self, view: SessionNames) -> Iterable[Badge]:
        """They come straight after "gatekeeper armed", and read on from it."""
        is_one = bool(view.armed) and view.follows_armed
        host, armed_host = view.hosts
        if view.armed:
            sizes = (_LONG, _SHORT - len(armed_host))
            full, short = (f"on {armed_host}“{clip(view.armed, most)}”" for most in sizes)
            yield Badge(full, look.ACCENT, 31, short, priority=64, action="sessions")
        if view.followed and not is_one:
            verb = "pinned to" if view.is_pinned else "following"
            full = f"{verb} {host}“{clip(view.followed, _LONG)}”"
            short = f"▸ {clip(host.replace(' ', ': ') + without_folders(view.followed), _SHORT)}"
            yield Badge(full, look.MUTED, 32, short, priority=62, action="sessions")
