"""The sessions that the gatekeeper could be armed on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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
    live: bool = False
    """A hook has seen it, and its host still runs."""


def sessions_to_arm(root: Path, now: float) -> list[ArmableSession]:
    """Live sessions, then recent ones that no hook has seen. None that is known to have ended."""
    known = {session.id: session for session in tracked_sessions(root)}
    recorded: dict[str, Session] = {}
    # The store only adds titles and guesses; arming must work without it.
    with suppress(PlateauError), reading(root) as db:
        recorded = {session.id: session for session in list_sessions(db, limit=50)}
    live = [
        ArmableSession(s.id, recorded[s.id].title if s.id in recorded else "", s.seen_at, live=True)
        for s in known.values()
        if s.live
    ]
    unseen = [
        ArmableSession(s.id, s.title, s.updated)
        for s in recorded.values()
        if s.id not in known and now - s.updated < _RECENT_SECONDS
    ]
    return (live + unseen)[:_MOST]
