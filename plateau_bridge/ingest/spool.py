"""Calls and requests that a hook could not store, kept as redacted files until a writer can."""

from __future__ import annotations

import os
import time

from plateau_bridge.ingest.storable import REQUEST_CHARS, make_storable, safe_text
from plateau_bridge.model.events import SPOOL, Call, Event, Origin, Request
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import read_json, remove, write_json
from plateau_core.root import writable_state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

FORMAT = 1
_BATCH = 200
_CALL_TEXTS = ("agent", "kind", "target", "detail", "description")


def spool(root: StrPath, events: Iterable[Event]) -> None:
    for event in events:
        if entry := _entry(event, os.fspath(root)):
            name = f"{time.time_ns()}-{os.getpid()}.json"
            about = {"session": event.session, "agent_id": event.agent_id, "time": event.time}
            write_json(writable_state_path(root, SPOOL, name), {"v": FORMAT, **about, **entry})


def drain(record: Callable[[Iterable[Event]], int], root: StrPath) -> int:
    """Record what is spooled. A file goes only after its commit; twice recorded is once stored."""
    folder = writable_state_path(root, SPOOL)
    names = sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    added = 0
    for start in range(0, len(names), _BATCH):
        paths = [os.path.join(folder, name) for name in names[start : start + _BATCH]]
        events = {path: event for path in paths if (event := _read(path))}
        added += record(events.values())
        for path in events:
            remove(path)
    return added


def _entry(event: Event, root: str) -> dict[str, Any]:
    if isinstance(event, Request):
        return {"request": safe_text(event.text, REQUEST_CHARS), "prompt_id": event.prompt_id}
    if not isinstance(event, Call):
        return {}
    make_storable(event, root, "")
    fields = (*_CALL_TEXTS, "call_id", "tool", "failed", "files", "hashes")
    return {name: getattr(event, name) for name in fields}


def _read(path: str) -> Event | None:
    try:
        entry = read_json(path)
        return _event(entry) if entry and entry["v"] == FORMAT else None
    except (PlateauError, AttributeError, KeyError, TypeError, ValueError):
        os.replace(path, path + ".unreadable")
        return None


def _event(entry: dict[str, Any]) -> Event:
    origin = Origin(str(entry["session"]), SPOOL, agent_id=str(entry["agent_id"]))
    when = float(entry["time"])
    if "request" in entry:
        return Request(origin, when, str(entry["request"]), str(entry["prompt_id"]))
    call = Call(origin, when, str(entry["call_id"]), str(entry["tool"]))
    vars(call).update({name: str(entry[name]) for name in _CALL_TEXTS})
    call.failed = bool(entry["failed"])
    call.files = tuple(map(str, entry["files"]))
    call.hashes = {name: str(digest) for name, digest in entry["hashes"].items()}
    return call
