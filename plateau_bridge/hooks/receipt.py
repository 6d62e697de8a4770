"""The steps that record: a call, a request, and whatever is left when a session ends."""

from __future__ import annotations

import time

from plateau_bridge.hosts.registry import TRANSCRIPTS, host_named
from plateau_bridge.model.events import Call, Event, Request, Window, origin_of
from plateau_bridge.model.hook_events import HookEvent


def receipt(event: HookEvent) -> None:
    if not event.session or not event.tool:
        return
    now = event.happened_at or time.time()
    events = host_named(event.host).hooks.finished_call(event, now)
    for call in events:
        if isinstance(call, Call):
            call.is_late = bool(event.happened_at)
    if event.window and not event.agent_id:
        events.append(_window(event, now))
    if event.teammate or event.messaged:
        from plateau_bridge.sessions.teammates import note_call

        note_call(event)
    _record(event, events)


def request(event: HookEvent) -> None:
    if event.session and event.from_person and (text := event.prompt.strip()):
        _record(event, [Request(origin_of(event), time.time(), text, event.prompt_id)])


def _window(event: HookEvent, now: float) -> Window:
    window = Window(origin_of(event), now, event.window, event.model)
    window.compacts_at = event.compacts_at
    return window


def _record(event: HookEvent, events: list[Event]) -> None:
    from plateau_bridge.ingest.recorder import record_live

    if events:
        record_live(event.root, events, event.host)


def finish(event: HookEvent) -> None:
    """No stop follows an interrupt or an API error, so the last lines are read here."""
    from plateau_bridge.ingest.import_run import catch_up_session
    from plateau_bridge.ingest.prune import apply_retention
    from plateau_bridge.store.connection import writing_unless_stuck
    from plateau_bridge.store.trigrams import index_full_pages
    from plateau_core.settings.load import load_settings

    settings = load_settings(event.root, event.session)
    if settings.role != "off" and event.session and _has_transcript(event):
        with writing_unless_stuck(event.root) as db:
            catch_up_session(db, event, settings)
            apply_retention(db, event.root, settings, event.session)
            index_full_pages(db)


def _has_transcript(event: HookEvent) -> bool:
    host = host_named(event.host)
    return host.can(TRANSCRIPTS) and bool(host.transcripts.written_at(event.transcript))
