"""The sessions that the gatekeeper could be armed on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.registry import tracked_sessions
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import Session, list_sessions
from plateau_core.errors import PlateauError

_RECENT_SECONDS = 24 * 3600
_MOST = 10


@dataclass(frozen=True)
class ArmableSession:
    id: str
    title: str = ""
    seen: float = 0.0
    host: str = ""
    """Empty only for the next session of any agent."""
    live: bool = False
    """A hook has seen it, and its host still runs."""


def sessions_to_arm(root: Path, now: float) -> list[ArmableSession]:
    """Live sessions, then recent ones that no hook has seen. None that is known to have ended."""
    known = {session.id: session for session in tracked_sessions(root)}
    recorded: dict[str, Session] = {}
    # The store only adds titles and guesses; arming must work without it.
    with suppress(PlateauError), reading(root) as db:
        recorded = {session.id: session for session in list_sessions(db, limit=50)}
    titles = {session.id: session.title for session in recorded.values()}
    live = [
        ArmableSession(s.id, titles.get(s.id, ""), s.seen_at, host_named(s.host).name, live=True)
        for s in known.values()
        if s.live
    ]
    unseen = [
        ArmableSession(s.id, s.title, s.updated, s.host)
        for s in recorded.values()
        if s.id not in known and now - s.updated < _RECENT_SECONDS
    ]
    return (live + unseen)[:_MOST]
