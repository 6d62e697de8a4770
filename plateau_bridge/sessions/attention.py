"""Which agents wait for the person, and how to get to one."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, TRANSCRIPTS, hosts_with
from plateau_bridge.model.hook_events import ANSWER, IDLE, PERMISSION
from plateau_bridge.sessions.registry import TrackedSession, live_sessions
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session
from plateau_core.errors import PlateauError
from plateau_core.processes import run_process

_WORDS = {PERMISSION: "permission", ANSWER: "your answer", IDLE: "input"}


@dataclass(frozen=True)
class Agent:
    """A live, interactive session."""

    session: str
    awaits: str  # PERMISSION, ANSWER, IDLE, or nothing while it works
    subject: str  # the call that needs the permission, if a hook saw it
    pane: str  # its pane in the tmux that we run in, if it has one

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


def jump_to(root: Path, agent: Agent) -> None:
    """Make the agent's tmux pane the active one."""
    if not agent.pane:
        raise PlateauError("the agent and this app are not in the same tmux")
    for command in ("select-window", "select-pane"):
        done = run_process(["tmux", command, "-t", agent.pane], cwd=root, timeout=10)
        if done.exit_code:
            raise PlateauError(f"tmux could not go to the agent's pane ({done.stderr.strip()})")
    # For a pane in another tmux session. It fails, harmlessly, when no client is attached.
    run_process(["tmux", "switch-client", "-t", agent.pane], cwd=root, timeout=10)


def _agent(root: Path, session: TrackedSession) -> Agent:
    awaits = _awaited_now(session)
    if awaits is None:
        noted = session.waiting in _WORDS and not _has_moved_on(root, session)
        awaits = session.waiting if noted else ""
    elif awaits == PERMISSION and session.waiting == ANSWER:
        awaits = ANSWER  # the host counts the review of a plan as a permission
    subject = session.waiting_on if awaits == session.waiting == PERMISSION else ""
    return Agent(session.id, awaits, subject, _pane_here(session))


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


def _pane_here(session: TrackedSession) -> str:
    """Each server numbers its own panes, and $TMUX starts with the server's socket and pid."""
    ours, its = (value.rpartition(",")[0] for value in (os.environ.get("TMUX", ""), session.tmux))
    is_here = ours and ours == its and re.fullmatch(r"%\d+", session.tmux_pane)
    return session.tmux_pane if is_here else ""
