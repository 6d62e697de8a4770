"""The steps that follow a session: its life, what it waits for, and a parent's rules."""

from __future__ import annotations

import time

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.model.hook_events import (
    IDLE,
    INTERRUPT,
    REMINDER,
    SESSION_END,
    SESSION_START,
    TURN_FAILURE,
    HookEvent,
    HookReply,
)
from plateau_bridge.sessions.registry import (
    forget_oldest,
    save_session,
    seen_session,
    tracked_sessions,
)
from plateau_bridge.sessions.teammates import forget_teammates
from plateau_bridge.sessions.teammates import note_idle as note_idle
from plateau_core.root import relative
from plateau_core.text import clip

_SUBJECT_CHARS = 120
_POINTER = "Plateau: you are a parent agent. Run `plateau contract parent` for your rules."


def track(event: HookEvent) -> None:
    if not event.session:
        return
    session = seen_session(event)
    session.waiting = session.waiting_on = ""
    if event.kind == SESSION_END:
        session.ended_at, session.end_reason = session.seen_at, event.end_reason[:40]
        forget_teammates(event)
    else:
        session.ended_at, session.end_reason = 0.0, ""
        session.failure = (event.error[:40] or "unknown") if event.kind == TURN_FAILURE else ""
    if event.kind == INTERRUPT and not event.headless:
        session.waiting, session.waiting_since = IDLE, time.time()
    if event.kind == SESSION_START:
        if event.source == "clear" and not session.predecessor:
            session.predecessor = _cleared_by(event)
        forget_oldest(event.root)
    if event.kind in (SESSION_START, SESSION_END) and event.source != "compact":
        from plateau_core.leftovers import remove_leftovers

        remove_leftovers(event.root)
    save_session(event.root, session)


def _cleared_by(event: HookEvent) -> str:
    """`/clear` names no predecessor, but ends it, in the same process."""
    others = (each for each in tracked_sessions(event.root) if each.id != event.session)
    beside = [each for each in others if each.pid == event.host_pid != 0]
    if host_named(event.host).has_daemon:  # where another terminal's may be the latest
        still_open = [each for each in beside if not each.ended_at]
        beside = still_open if len(still_open) == 1 else []
    if not beside:
        return ""
    earlier = beside[0]
    if not earlier.ended_at:  # some hosts say so only later, or never
        earlier.ended_at, earlier.end_reason = time.time(), "clear"
        save_session(event.root, earlier)
    return earlier.id if earlier.end_reason == "clear" else ""


def note_waiting(event: HookEvent) -> None:
    kind = event.awaits
    if not (kind and event.session) or event.headless:
        return
    session = seen_session(event)
    if event.kind == REMINDER and session.waiting and IDLE not in (kind, session.waiting):
        session.waiting_since = time.time()  # a reminder, which says less than the request did
    else:
        session.waiting, session.waiting_since = kind, time.time()
        session.waiting_on = _subject(event)
    save_session(event.root, session)


def _subject(event: HookEvent) -> str:
    from plateau_core.redact import redact

    files = (relative(event.root, path) for path in event.edited_files)
    target = event.shell_command or " ".join(files)
    return clip(redact(f"{event.tool} {target[:4000]}"), _SUBJECT_CHARS)


def give_rules(event: HookEvent) -> HookReply | None:
    """The settings decide, not our arguments: the plugin's hook may be the one that runs this."""
    if event.agent_id or event.source in ("resume", "fork"):
        return None
    registered = host_named(event.host).setup.registrations(event.root)
    asked = (found.parent or found.mode == "parent" for found in registered)
    if event.mode != "parent" and not any(asked):
        return None
    from plateau_core.agency.contract import contract

    rules = contract("parent")
    return HookReply(context=rules if len(rules) <= event.room else _POINTER)
