"""Our status line as an entry of a settings file, with the user's own kept inside it."""

from __future__ import annotations

import json
import shlex
from contextlib import suppress
from pathlib import Path

from plateau_bridge.hosts.claude_code.fields import count_of, object_of
from plateau_bridge.hosts.claude_code.settings import read_settings, shared_settings
from plateau_bridge.install.entries import Settings, hook_program
from plateau_bridge.statusline.theirs import BESIDE, FLAG, KEEP, carried, our_arguments, users_entry
from plateau_core.errors import PlateauError

_KEY = "statusLine"
# The host redraws only on its own events, and a file can change while the agent is idle.
REFRESH_SECONDS = 3


def has_our_status_line(settings: Settings) -> bool:
    return our_arguments(object_of(settings, _KEY)) is not None


def with_our_status_line(settings: Settings, project: Path | None) -> Settings:
    """`project` is None for the user's own settings, which override no other file."""
    own = object_of(without_our_status_line(settings), _KEY)
    shared = _shared_entry(project) if project else {}
    carrying = [KEEP, json.dumps(own)] if own else [BESIDE, json.dumps(shared)] if shared else []
    theirs = own or shared or (users_entry() if project else {})
    entry = {
        **theirs,
        "type": "command",
        "command": shlex.join([str(hook_program()), FLAG, *carrying]),
        "refreshInterval": min(count_of(theirs, "refreshInterval") or 60, REFRESH_SECONDS),
    }
    return {**settings, _KEY: entry}


def without_our_status_line(settings: Settings) -> Settings:
    arguments = our_arguments(object_of(settings, _KEY))
    if arguments is None:
        return settings
    if kept := carried(arguments, KEEP):
        return {**settings, _KEY: kept}
    return {key: value for key, value in settings.items() if key != _KEY}


def _shared_entry(project: Path) -> Settings:
    with suppress(PlateauError):
        return object_of(without_our_status_line(read_settings(shared_settings(project))), _KEY)
    return {}
