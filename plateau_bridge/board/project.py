"""One repository's sessions: those with a transcript, and those known only to hooks or a store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from plateau_bridge.board.activity import IDLE, OVER, WAITING, WORKING, Activity
from plateau_bridge.board.digest import STALE
from plateau_bridge.board.listing import Checkout, ListedSession, in_board_order
from plateau_bridge.board.survey import Survey
from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.sessions.attention import live_agents
from plateau_bridge.sessions.cost import session_cost
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.sessions.turns import all_turns, latest_checks
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import list_sessions
from plateau_core.errors import Problem
from plateau_core.repository import worktrees_of
from plateau_core.text import clip

_TITLE_CHARS = 200


def every_session(root: Path | None) -> tuple[tuple[ListedSession, ...], list[Problem]]:
    """In full: those of the root's repository or, with no root, the machine's recent ones."""
    survey = Survey(root)
    survey.look()
    survey.work()
    survey.complete()
    survey.save()
    sessions = survey.sessions()
    if root is not None:
        sessions = with_hooked(root, sessions)
        sessions = in_board_order([*sessions, *_only_stored(root, {each.id for each in sessions})])
    return sessions, list(survey.problems.values())


def with_hooked(root: Path, sessions: Iterable[ListedSession]) -> tuple[ListedSession, ...]:
    """With the live ones that have written no transcript yet, or whose host keeps none."""
    found = {session.id: session for session in sessions}
    for worktree in worktrees_of(root):
        for agent in live_agents(Path(worktree)):
            tracked = read_session(worktree, agent.session)
            if agent.session in found or tracked is None:
                continue
            activity = Activity(IDLE if agent.awaits else WORKING, pid=tracked.pid)
            if agent.is_held_up:
                activity = Activity(WAITING, agent.awaits, agent.subject, pid=tracked.pid)
            host, checkout = tracked.host or DEFAULT_HOST.name, Checkout.around(worktree)
            found[tracked.id] = ListedSession(
                tracked.id, host, "", checkout, activity, tracked.seen_at
            )
    return in_board_order(found.values())


def sessions_elsewhere(root: Path) -> list[ListedSession]:
    """Those of the repository's other worktrees, as far as a quick look tells."""
    survey = Survey(root)
    if len(worktrees_of(root)) > 1:
        survey.look()
        survey.work()
    return [each for each in survey.sessions() if each.checkout.root != str(root)]


def _only_stored(root: Path, known: set[str]) -> Iterator[ListedSession]:
    """Imported by name, or kept after their host deleted the transcript."""
    checkout = Checkout.around(str(root))
    with reading(root) as db:
        for stored in (each for each in list_sessions(db) if each.id not in known):
            checks = latest_checks(all_turns(db, stored.id))
            yield ListedSession(
                stored.id,
                stored.host or DEFAULT_HOST.name,
                clip(stored.title, _TITLE_CHARS),
                checkout,
                OVER,
                stored.updated,
                context=stored.context,
                cost=session_cost(db, stored.id),
                checks=tuple((c.command, STALE if c.edited_since else c.outcome) for c in checks),
            )
