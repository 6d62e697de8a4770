"""Which of a session's teammates are idle. On the hook path.

The host lists an idle teammate as running. It goes idle when its turn ends, and works again when it
is sent a message or makes a call. Each has a file of its own, since their hooks run at once.
"""

from __future__ import annotations

import os
import time

from plateau_bridge.model.hook_events import EVERYONE, HookEvent
from plateau_core.files import (
    hex_digest,
    modified_at,
    names_in,
    remove,
    text_or_empty,
    write_atomic,
)
from plateau_core.root import state_path, writable_state_path

_FOLDER = "hooks"
_IDLE, _WORKING = "idle", "working"
# Longer than any one call. A teammate that is shut down ends no turn, and is silent from then on.
_SILENT_SECONDS = 900


def note_idle(event: HookEvent) -> None:
    if event.teammate:
        write_atomic(writable_state_path(event.root, _FOLDER, _name(event, event.teammate)), _IDLE)


def note_call(event: HookEvent) -> None:
    """Only those that have been idle have a file: any other counts as working."""
    woken = {_name(event, name) for name in (event.teammate, event.messaged) if name}
    for path in _files(event):
        if event.messaged == EVERYONE or os.path.basename(path) in woken:
            write_atomic(path, _WORKING)


def any_working(event: HookEvent) -> bool:
    if not event.teammates:
        return False
    files, since = _files(event), time.time() - _SILENT_SECONDS
    return event.teammates > len(files) or any(
        text_or_empty(path) == _WORKING and (modified_at(path) or 0) > since for path in files
    )


def forget_teammates(event: HookEvent) -> None:
    for path in _files(event):
        remove(path)


def _name(event: HookEvent, teammate: str) -> str:
    return _prefix(event) + hex_digest(teammate)[:16]


def _prefix(event: HookEvent) -> str:
    return f"teammate-{hex_digest(event.session)[:16]}-"


def _files(event: HookEvent) -> list[str]:
    folder, prefix = state_path(event.root, _FOLDER), _prefix(event)
    return [os.path.join(folder, name) for name in names_in(folder) if name.startswith(prefix)]
