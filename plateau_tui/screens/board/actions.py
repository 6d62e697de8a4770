"""Going to a session: its cockpit, or its tmux pane."""

from __future__ import annotations

from pathlib import Path

from plateau_bridge.board.activity import ENDED
from plateau_bridge.board.listing import Checkout, ListedSession
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.sessions.tmux import find_pane, noted_pane, select_pane
from plateau_core.errors import PlateauError
from plateau_tui.runtime.cockpit import Cockpit


async def open_in(app: Cockpit, checkout: Checkout, session: str | None = None) -> None:
    if checkout.is_gone or not await app.blocking(Path(checkout.root).is_dir):
        fix = "`plateau import FILE` reads its transcript into any project"
        raise PlateauError("the session's folder is not there", file=checkout.root, fix=fix)
    app.open_project(Path(checkout.root), session)


async def go_to_pane(app: Cockpit, session: ListedSession) -> None:
    if session.activity.state == ENDED:
        app.tell("That session has ended, so it has no pane.")
    elif not await app.blocking(_jump, session):
        app.tell("Go to the agent's terminal. When both run in one tmux, this key takes you there.")


async def attend(app: Cockpit, session: ListedSession) -> None:
    """To where a person can answer it: its pane if that can be reached, else its cockpit."""
    if session.checkout.root == str(app.root):
        await go_to_pane(app, session)
    elif not await app.blocking(_jump, session):
        await open_in(app, session.checkout, session.id)


def _jump(session: ListedSession) -> bool:
    root = session.checkout.root
    tracked = read_session(root, session.id)
    pane = noted_pane(tracked) if tracked and tracked.live else ""
    pid = 0 if host_named(session.host).has_daemon else session.activity.pid
    if pane := pane or find_pane(pid, session.host, root):
        select_pane(pane)
    return bool(pane)
