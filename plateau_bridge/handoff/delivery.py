"""What a starting session is given: its handoff, checked again now, and then the index."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from plateau_bridge.handoff.inheritance import passed_on
from plateau_bridge.handoff.model import Handoff, Kind
from plateau_bridge.handoff.recheck import rechecked
from plateau_bridge.handoff.stage import taking
from plateau_bridge.handoff.tickets import redeem_ticket
from plateau_bridge.handoff.waiting import RESUME_VARIABLE, TICKET_VARIABLE
from plateau_bridge.memory.index import build_index
from plateau_bridge.memory.injection import give_index
from plateau_bridge.model.hook_events import MAX_OUTPUT_CHARS, HookEvent, HookReply
from plateau_bridge.sessions.standing_requests import inherit
from plateau_bridge.store.connection import reading, writing
from plateau_core.errors import PlateauError
from plateau_core.redact import mask_personal
from plateau_core.settings.load import load_settings
from plateau_core.signal.store import pass_goals_on
from plateau_core.tasks.task import current_task
from plateau_core.text import short_id

_NOTICE_CHARS = 200


def deliver(event: HookEvent) -> HookReply | None:
    root, now = Path(event.root), time.time()
    own = _launched_with(event)
    # The reply is made inside the block, so that a handoff which cannot be sent is not used up.
    with taking(event, now, launched_with=own) as staged:
        handoff = own or staged
        if handoff is None:
            return None
        if handoff.kind is Kind.RESUME:
            with suppress(PlateauError):  # the text holds it all too
                inherit(root, event.session, passed_on(handoff))
                pass_goals_on(root, handoff.session, event.session)
        return _reply(event, rechecked(root, handoff, now))


def _launched_with(event: HookEvent) -> Handoff | None:
    root, environ = Path(event.root), event.environ
    if event.source != "startup":
        return None
    if ticket := environ.get(TICKET_VARIABLE):
        return redeem_ticket(root, ticket, event.host)
    if session := environ.get(RESUME_VARIABLE):
        from plateau_bridge.handoff.build import build_handoff

        return build_handoff(current_task(root), session)
    return None


def _reply(event: HookEvent, handoff: Handoff) -> HookReply:
    text = handoff.text
    room = event.room - len(text) - _NOTICE_CHARS
    index = _index(event, handoff.session, room) if handoff.kind is Kind.RESUME else ""
    source = f" from session {short_id(handoff.session)}" if handoff.session else ""
    notice = f"Plateau: this session has the {handoff.kind.value} handoff{source}."
    return HookReply(context=f"{text}\n{index}".rstrip(), message=notice)


def with_index(root: Path, handoff: Handoff) -> str:
    """The text that a launch would give, for a person to pipe or paste. It records nothing."""
    settings, text = load_settings(root), handoff.text
    budget = min(settings.integer("budget.startup_chars"), MAX_OUTPUT_CHARS - len(text) - 1)
    if not handoff.session or settings.role == "off":
        return text
    with reading(root) as db:
        index = build_index(db, root, handoff.session, settings, budget, brief=True)
    return f"{text}\n{mask_personal(index.text)}".rstrip()


def _index(event: HookEvent, source: str, room: int) -> str:
    """A busy or damaged store costs the index, and never the handoff."""
    settings = load_settings(event.root, event.session)
    if source and settings.role != "off":
        with suppress(PlateauError), writing(event.root, wait=2) as db:
            index = give_index(
                db,
                event.root,
                event.session,
                settings,
                event=event.source,
                source=source,
                room=room,
            )
            return mask_personal(index)
    return ""
