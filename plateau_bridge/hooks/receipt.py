"""The steps that record: a call, a request, and whatever is left when a session ends."""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.claude_code.calls import call_events
from plateau_bridge.hosts.claude_code.fields import name_of, text_of
from plateau_bridge.ingest.recorder import record_live
from plateau_bridge.model.events import HOOK, Origin, Request, Window
from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_bridge.hosts.claude_code.payloads import HookEvent


def receipt(event: HookEvent) -> None:
    if not event.session or not event.tool:
        return
    origin, now = origin_of(event), time.time()
    failed = event.name == "PostToolUseFailure"
    call_id = name_of(event.payload, "tool_use_id") or f"hook-{os.urandom(12).hex()}"
    tool = name_of(event.payload, "tool_name")
    response = event.error if failed else event.tool_response
    events = call_events(origin, now, call_id, tool, event.tool_input, response, failed)
    if 0 < event.window < 10**12 and not event.agent_id:
        events.append(Window(origin, now, event.window, name_of(event.payload, "model")))
    record_live(event.root, events)


def request(event: HookEvent) -> None:
    if event.session and event.from_person and (text := text_of(event.payload, "prompt").strip()):
        prompt_id = name_of(event.payload, "prompt_id")
        record_live(event.root, [Request(origin_of(event), time.time(), text, prompt_id)])


def finish(event: HookEvent) -> None:
    """No Stop follows an interrupt or an API error, so the last lines are read here."""
    from plateau_bridge.ingest.import_run import catch_up_session
    from plateau_bridge.store.connection import writing
    from plateau_bridge.store.prune import apply_retention
    from plateau_bridge.store.trigrams import index_full_pages
    from plateau_core.settings.load import load_settings

    settings = load_settings(event.root, event.session)
    if settings.role != "off" and event.session and os.path.isfile(event.transcript):
        with writing(event.root) as db:
            catch_up_session(db, event.root, settings, event.session, event.transcript)
            apply_retention(db, event.root, settings)
            index_full_pages(db)


def origin_of(event: HookEvent) -> Origin:
    session, agent_id, agent_type = (
        name_of(event.payload, key) for key in ("session_id", "agent_id", "agent_type")
    )
    return Origin(session, HOOK, encodable(event.cwd), agent_id, agent_type)
