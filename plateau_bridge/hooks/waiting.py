"""Noting that a session has stopped to ask the person for something. It answers nothing."""

from __future__ import annotations

import time

from plateau_bridge.hosts.claude_code.activity import IDLE, awaited
from plateau_bridge.hosts.claude_code.payloads import HookEvent
from plateau_bridge.sessions.registry import save_session, seen_session
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.text import clip

_SUBJECT_CHARS = 120


def note_waiting(event: HookEvent) -> None:
    kind = awaited(event)
    if not (kind and event.session) or event.headless:
        return
    session = seen_session(event)
    if event.name == "Notification" and session.waiting and IDLE not in (kind, session.waiting):
        session.waiting_since = time.time()  # a reminder, which says less than the request did
    else:
        session.waiting, session.waiting_since = kind, time.time()
        session.waiting_on = _subject(event)
    save_session(event.root, session)


def _subject(event: HookEvent) -> str:
    target = event.shell_command or relative(event.root, event.edited_file)
    return clip(redact(f"{event.tool} {target[:4000]}"), _SUBJECT_CHARS)
