"""The steps behind a review: snapshots of the content, and the person's comments."""

from __future__ import annotations

import os

from plateau_bridge.model.hook_events import PROMPT, SESSION_START, TURN_END, HookEvent, HookReply
from plateau_bridge.sessions.registry import read_session
from plateau_core.authority.storage import record_path
from plateau_core.text import counted

_ROOM_IN_A_REFUSAL = 3000  # where one step's refusal is cut
_ROOM_IN_A_PROMPT = 7000  # the signal needs the rest
_ROOM_FOR_MESSAGE = 150  # and for the tags


def look(event: HookEvent) -> None:
    """Starts the `git status` of `moment`, so that the steps between the two run beside it."""
    if _is_a_moment(event):
        from plateau_core.changes.moments import start_looking

        start_looking(event.root)


def _is_a_moment(event: HookEvent) -> bool:
    """At a session's start, and at each turn's start and stop."""
    if not event.session or event.agent_id or event.source == "compact":
        return False
    if event.kind == PROMPT and not event.from_person:
        return False
    if event.kind == TURN_END and not os.path.isdir(record_path(event.root, "moments")):
        return False  # There is no start to compare it with.
    from plateau_core.settings.load import load_settings

    return load_settings(event.root, event.session).role != "off"


def moment(event: HookEvent) -> None:
    if not _is_a_moment(event):
        return
    from plateau_core.changes import moments

    kind = {SESSION_START: moments.SESSION, PROMPT: moments.START}.get(event.kind, moments.END)
    moments.take_moment(event.root, event.session, kind)
    if event.kind == SESSION_START:
        moments.forget_old_moments(event.root)


def comments(event: HookEvent) -> HookReply | None:
    """With a prompt, or with a stop that is refused anyway. A comment never holds a session."""
    if event.agent_id or not (event.kind == PROMPT or event.blocked):
        return None
    if not os.path.exists(record_path(event.root, "comments.json")):
        return None
    from plateau_core.changes.comments import take_comments

    tracked = read_session(event.root, event.session)
    sessions = {event.session, tracked.predecessor if tracked else ""} - {""}
    most = _ROOM_IN_A_REFUSAL if event.blocked else _ROOM_IN_A_PROMPT
    block, count = take_comments(event.root, sessions, min(event.room - _ROOM_FOR_MESSAGE, most))
    if not block:
        return None
    message = f"Plateau: {counted(count, 'review comment')} went to the agent."
    if event.blocked:
        return HookReply(refusal=block, message=message)
    return HookReply(context=f"<plateau_review>\n{block}\n</plateau_review>", message=message)
