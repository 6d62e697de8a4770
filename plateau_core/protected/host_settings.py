"""What in a host's settings can steer a gate or silence the gatekeeper."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from plateau_core.commented_json import blank_comments, blank_trailing_commas
from plateau_core.files import names_in
from plateau_core.host_paths import (
    OWN_PLUGIN,
    OWN_PLUGIN_SWITCH,
    STEERING_KEYS,
    TAKE_COMMENTS,
    TAKE_TRAILING_COMMAS,
    host_of_settings,
    plugin_folders,
)
from plateau_core.own_hook import (
    HOOK_SCRIPT,
    PARENT_FLAG,
    QUICK_SCRIPT,
    parse_own_hook,
    plugin_command,
)

Settings = dict[str, Any]


def steering_part(path: str, text: str) -> object:
    """Less our own hooks and a person's trust in them. Raises if the file cannot be parsed."""
    host = host_of_settings(path)
    if path.endswith(OWN_PLUGIN):
        return "" if _is_own(plugin_command(text), host) else text
    settings = _parsed(path, text)
    hooks: dict[str, list[object]] = {}
    for event, matcher, hook in _hooks(settings, host):
        if not _is_own(hook.get("command"), host):
            hooks.setdefault(event, []).append({"matcher": matcher, **hook} if matcher else hook)
    switches = _switches(settings, host)
    return {**switches, "hooks": hooks | switches.get("hooks", {})}


def own_hooks(path: str, text: str) -> list[str]:
    """Our entries, one line each. One may be added freely, but not altered or taken away."""
    host = host_of_settings(path)
    if path.endswith(OWN_PLUGIN):
        line = plugin_command(text)
        return [f"plugin {_essence(line)}"] if _is_own(line, host) else []
    settings = _parsed(path, text)
    lines = {OWN_PLUGIN_SWITCH} if _plugin_switch(settings) else set()
    for event, matcher, hook in _hooks(settings, host):
        if _is_own(command := hook.get("command"), host):
            lines.add(event)
            if HOOK_SCRIPT in str(command):
                entry = json.dumps({**hook, "matcher": matcher}, sort_keys=True)
                lines.add(f"{event} {_essence(entry)}")
    return sorted(lines)


def other_plugins(root: str, settings_files: Iterable[str]) -> set[str]:
    """A plugin beside ours can do whatever a hook can."""
    return {
        f"{folder}/{name}"
        for file in settings_files
        for folder in plugin_folders(file)
        for name in names_in(os.path.join(root, folder))
        if name.endswith((".js", ".ts"))
    }


def _is_own(command: object, host: str) -> bool:
    """Only the exact line that `plateau init` writes: no variable before it, nothing after."""
    own = parse_own_hook(command)
    return own is not None and own.is_as_written(host)


def _essence(entry: str) -> str:
    """Less what changes no judgement: the parent's rules, and the quick way in."""
    return entry.replace(f" {PARENT_FLAG}", "").replace(QUICK_SCRIPT, HOOK_SCRIPT)


def _parsed(path: str, text: str) -> Any:
    """No more leniently than its host reads it: a file that the host rejects runs no hook."""
    if path.endswith(".toml"):
        import tomli

        return tomli.loads(text)
    host = host_of_settings(path)
    text = blank_comments(text) if host in TAKE_COMMENTS else text
    return json.loads(blank_trailing_commas(text) if host in TAKE_TRAILING_COMMAS else text)


def _hooks(settings: Settings, host: str) -> list[tuple[str, object, Settings]]:
    """The other hosts also keep switches under `hooks`."""
    return [
        (event, group.get("matcher"), hook)
        for event, groups in (settings.get("hooks") or {}).items()
        if not host or event not in ("state", "enabled", "disabled", "notifications")
        for group in groups
        for hook in group.get("hooks", ())
    ]


def _plugin_switch(settings: Settings) -> object:
    plugins = settings.get("enabledPlugins")
    return plugins.get(OWN_PLUGIN_SWITCH) if isinstance(plugins, dict) else None


def _switches(settings: Settings, host: str) -> Settings:
    found: Settings = {}
    always, while_false = STEERING_KEYS[host]
    for key in (*always, *while_false):
        for (*tables, name), value in _values(settings, key.split(".")):
            if value is False if key in while_false else value:
                reduce(lambda table, part: table.setdefault(part, {}), tables, found)[name] = value
    return found


def _values(table: object, parts: list[str]) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each value that the parts of a key lead to, with the names on the way."""
    if not parts:
        yield (), table
    elif isinstance(table, dict):
        for name in (name for name in table if parts[0] in ("*", name)):
            yield from (((name, *rest), value) for rest, value in _values(table[name], parts[1:]))
