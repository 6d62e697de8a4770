"""Our entries in a JSON settings file whose `hooks` maps an event to groups of commands.

Several hosts use this layout. On the hook path.
"""

from __future__ import annotations

import json
import os

from plateau_bridge.model.hook_events import Registration
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import decode, parse_json, read_bytes, read_json, read_text
from plateau_core.loose import as_list, as_mapping, as_number
from plateau_core.own_hook import parse_own_hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from plateau_bridge.model.hook_events import HostEvent

    Settings = dict[str, Any]
    Groups = dict[str, list[dict[str, Any]]]

_SWITCHES = ("enabled", "notifications")  # which early releases of one host keep among the events


def read_settings(path: StrPath, commented: bool = False) -> dict[str, Any]:
    """Empty if the file is missing or blank. Raises unless `hooks` has the host's shape."""
    settings = _read_commented(path) if commented else read_json(path)
    if settings is None:
        return {}
    if not isinstance(settings, dict):
        raise PlateauError("not a JSON object", file=path)
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise PlateauError('"hooks" is not an object', file=path)
    for event, groups in hooks.items():
        if not isinstance(groups, list) and event not in _SWITCHES:
            raise PlateauError(f'"hooks.{event}" is not a list', file=path)
    return settings


def _read_commented(path: StrPath) -> Any:
    from plateau_core.commented_json import blank_comments

    text = blank_comments(read_text(path) or "")
    return parse_json(text, path) if text.strip() else None


def our_entries(
    file: str, settings: Settings, default_timeout: float, per_second: int = 1
) -> Iterator[Registration]:
    """`per_second` is 1000 for a host whose timeouts are in milliseconds."""
    for event, groups in settings.get("hooks", {}).items():
        for entry in (as_mapping(entry) for group in as_list(groups) for entry in _entries(group)):
            if own := parse_own_hook(entry.get("command")):
                timeout = as_number(entry.get("timeout")) / per_second or default_timeout
                yield Registration(file, event, timeout, own.program, own.mode, own.parent)


def hook_groups(events: Mapping[str, HostEvent], command: str, per_second: int = 1) -> Groups:
    """The value of `"hooks"` that sends each of these events to `command`."""
    groups = {}
    for name, event in events.items():
        matcher = {"matcher": "|".join(event.tools)} if event.tools else {}
        entry = {"type": "command", "command": command, "timeout": event.timeout * per_second}
        groups[name] = [{**matcher, "hooks": [entry]}]
    return groups


def with_our_hooks(settings: Settings, ours: Groups) -> Settings:
    """Ours once on each event, in place of any earlier entries of ours."""
    hooks = without_our_hooks(settings).get("hooks", {})
    present = settings.get("hooks", {})
    for event, (group,) in ours.items():
        others = hooks.get(event, [])
        up_to_date = [other for other in present.get(event, []) if other != group] == others
        is_there = up_to_date and present.get(event, []).count(group) == 1
        hooks = {**hooks, event: present[event] if is_there else [*others, group]}
    order = dict.fromkeys([*present, *hooks])
    return {**settings, "hooks": {event: hooks[event] for event in order if event in hooks}}


def without_our_hooks(settings: Settings) -> Settings:
    """A group, an event or `"hooks"` itself goes only if we were all that it held."""
    if not settings.get("hooks"):
        return settings
    hooks = {}
    for event, groups in settings["hooks"].items():
        kept = [rest for group in as_list(groups) for rest in _less_ours(group)]
        if kept or not as_list(groups):
            hooks[event] = kept or groups
    if hooks:
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _less_ours(group: Any) -> list[Any]:
    entries = _entries(group)
    foreign = [entry for entry in entries if not parse_own_hook(as_mapping(entry).get("command"))]
    if len(foreign) == len(entries):
        return [group]
    return [{**group, "hooks": foreign}] if foreign else []


def _entries(group: object) -> list[Any]:
    return as_list(as_mapping(group).get("hooks"))


def rewritten(file: str, wanted: Settings, commented: bool = False) -> bytes:
    """With the file's indentation, line ends and comments; its very bytes if it says the same."""
    import re

    from plateau_core.commented_json import blank_comments, edited

    old = read_bytes(file) or b""
    if old and read_settings(file, commented) == wanted:
        return old
    found = re.search(rb'^([ \t]+)"', old, re.MULTILINE)
    indent = found[1].decode() if found else "  "
    if commented and _comments(old):
        text = decode(old, file)
        text = edited(text if blank_comments(text).strip() else f"{text}\n{{\n}}\n", wanted, indent)
    else:
        text = json.dumps(wanted, indent=indent, ensure_ascii=False) + "\n"
    data = text.encode("utf-8", "backslashreplace")
    return data.replace(b"\n", b"\r\n") if b"\r\n" in old else data


def restored(file: str, wanted: Settings, backup: str, commented: bool = False) -> bytes | None:
    """The very bytes from before `init` if nothing else has changed; None if it made the file."""
    present = read_bytes(file)
    if read_settings(file, commented) == wanted:
        return present
    try:
        before = read_bytes(backup)
        if not commented or _comments(before) == _comments(present):
            if before is None and not wanted and not os.path.islink(file):
                return None
            if before is not None and _same(read_settings(backup, commented), wanted):
                return before
    except PlateauError:
        pass  # a damaged backup only costs the file's old layout
    return rewritten(file, wanted, commented)


def _same(first: Settings, second: Settings) -> bool:
    """An event or a `"hooks"` that was empty goes with our entries, and meant nothing."""
    first, second = (
        {**each, "hooks": {event: on for event, on in each.get("hooks", {}).items() if on != []}}
        for each in (first, second)
    )
    return first == second


def _comments(data: bytes | None) -> list[str]:
    from plateau_core.commented_json import comments_in

    return comments_in(decode(data or b""))
