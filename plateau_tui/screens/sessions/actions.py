"""The session picker. The app follows the newest session unless one is pinned."""

from __future__ import annotations

from pathlib import Path

from plateau_bridge.board.project import sessions_elsewhere
from plateau_bridge.sessions.hosts import labels_hosts
from plateau_bridge.sessions.registry import live_sessions
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import Session, list_sessions
from plateau_core.clock import ago
from plateau_core.text import counted, short_id
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, text

MOST_SESSIONS = 1000
_NEWEST = ("newest",)  # no session's id


async def pick_session(app: Cockpit) -> None:
    sessions, live = await app.blocking(_sessions, app.root)
    elsewhere = [] if sessions else await app.blocking(sessions_elsewhere, app.root)
    if elsewhere:
        app.perform("board")
        return
    if not sessions:
        app.tell("No session yet. Run an agent in this project, and it appears here.")
        return
    current = app.scope.session if app.scope.pinned else _NEWEST
    rows = [ListRow(_NEWEST, text(_tick(current == _NEWEST), ("Follow the newest", look.STRONG)))]
    labelled = labels_hosts(session.host for session in sessions)
    rows += [_row(s, s.id == current, s.id in live, labelled, app.clock()) for s in sessions]
    picker = Picker("Sessions", rows, selected=current, verb="show").add_class("-wide")
    chosen = await app.ask(picker)
    if chosen == _NEWEST:
        app.feed.look_at_session(sessions[0].id, pinned=False)
    elif chosen is not None:
        app.feed.look_at_session(chosen, pinned=True)


def _sessions(root: Path) -> tuple[list[Session], set[str]]:
    with reading(root) as db:
        sessions = list(list_sessions(db, limit=MOST_SESSIONS))
    return sessions, {session.id for session in live_sessions(root)}


def _tick(chosen: bool) -> tuple[str, str]:
    return ("● ", look.INFO) if chosen else ("○ ", look.FAINT)


def _row(session: Session, pinned: bool, live: bool, labelled: bool, now: float) -> ListRow:
    title = line(session.title) if session.title else text(("no prompt yet", look.MUTED))
    notes = dotted(
        ("live" if live else "", look.GOOD),
        (session.host * labelled, look.SECOND),
        (counted(session.receipts, "call"), look.MUTED),
        (ago(session.updated, now), look.MUTED),
    )
    return ListRow(
        session.id, text(_tick(pinned), line(short_id(session.id), look.MUTED), " ", title), notes
    )
