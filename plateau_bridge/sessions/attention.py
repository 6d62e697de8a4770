"""Which agents wait for the person."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, TRANSCRIPTS, hosts_with
from plateau_bridge.model.hook_events import ANSWER, IDLE, PERMISSION
from plateau_bridge.sessions.registry import TrackedSession, live_sessions
from plateau_bridge.sessions.tmux import noted_pane
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session
from plateau_core.errors import PlateauError

_WORDS = {PERMISSION: "permission", ANSWER: "your answer", IDLE: "input"}


@dataclass(frozen=True)
class Agent:
    """A live, interactive session."""

    session: str
    awaits: str  # PERMISSION, ANSWER, IDLE, or nothing while it works
    subject: str  # the call that needs the permission, if a hook saw it
    pane: str  # its pane in the tmux that we run in, if it has one
    host: str = ""

    @property
    def is_held_up(self) -> bool:
        """It has stopped in the middle of a turn."""
        return self.awaits in (PERMISSION, ANSWER)

    def describe(self) -> str:
        words = f"is waiting for {_WORDS[self.awaits]}" if self.awaits else "is working"
        return f"{words}: {self.subject}" if self.subject else words


def live_agents(root: Path) -> list[Agent]:
    """Those that are held up first, then the most recently seen."""
    agents = [_agent(root, session) for session in live_sessions(root) if not session.headless]
    return sorted(agents, key=lambda agent: not agent.is_held_up)


def _agent(root: Path, session: TrackedSession) -> Agent:
    awaits = _awaited_now(session)
    if awaits is None:
        noted = session.waiting in _WORDS and not _has_moved_on(root, session)
        awaits = session.waiting if noted else ""
    elif awaits == PERMISSION and session.waiting == ANSWER:
        awaits = ANSWER  # the host counts the review of a plan as a permission
    subject = session.waiting_on if awaits == session.waiting == PERMISSION else ""
    return Agent(session.id, awaits, subject, noted_pane(session), session.host)


def _awaited_now(session: TrackedSession) -> str | None:
    for host in hosts_with(TRANSCRIPTS):
        if host.name == (session.host or DEFAULT_HOST.name):
            return host.transcripts.awaited_now(session.pid, session.id)
    return None


def _has_moved_on(root: Path, session: TrackedSession) -> bool:
    with suppress(PlateauError), reading(root) as db:
        recorded = get_session(db, session.id)
        return recorded is not None and recorded.updated > session.waiting_since
    return False
