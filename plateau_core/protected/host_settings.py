"""What in a host's settings can steer a gate or silence the gatekeeper."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from typing import Any

from plateau_core.commented_json import blank_comments, blank_trailing_commas
from plateau_core.files import names_in
from plateau_core.host_paths import OWN_PLUGIN, host_of_settings, plugin_folders
from plateau_core.own_hook import (
    HOOK_SCRIPT,
    PARENT_FLAG,
    QUICK_SCRIPT,
    parse_own_hook,
    plugin_command,
)

_PLUGIN = "plateau@plateau-tui"
_HOOK_FEATURES = ("hooks", "codex_hooks")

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
    return {"hooks": hooks, **_SWITCHES[host](settings)}


def own_hooks(path: str, text: str) -> list[str]:
    """Our entries, one line each. One may be added freely, but not altered or taken away."""
    host = host_of_settings(path)
    if path.endswith(OWN_PLUGIN):
        line = plugin_command(text)
        return [f"plugin {_essence(line)}"] if _is_own(line, host) else []
    settings = _parsed(path, text)
    lines = {_PLUGIN} if _plugin_switch(settings) else set()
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
    text = blank_comments(text) if host in ("gemini", "opencode") else text
    return json.loads(blank_trailing_commas(text) if host == "opencode" else text)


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
    return plugins.get(_PLUGIN) if isinstance(plugins, dict) else None


def _claude_switches(settings: Settings) -> Settings:
    return {
        "env": settings.get("env"),
        "disableAllHooks": settings.get("disableAllHooks"),
        "enabledPlugins": {_PLUGIN: False} if _plugin_switch(settings) is False else {},
    }


def _codex_switches(settings: Settings) -> Settings:
    states = settings.get("hooks", {}).get("state", {})
    layers = {"": settings}
    layers |= {f"profiles.{name}.": each for name, each in settings.get("profiles", {}).items()}
    features = [
        f"{prefix}features.{name}"
        for prefix, layer in layers.items()
        for name in _HOOK_FEATURES
        if layer.get("features", {}).get(name) is False
    ]
    hooks = [key for key, state in states.items() if state.get("enabled") is False]
    return {
        "turned off": sorted(features + hooks),
        "allow_managed_hooks_only": settings.get("allow_managed_hooks_only"),
        "shell_environment_policy": settings.get("shell_environment_policy"),
    }


def _gemini_switches(settings: Settings) -> Settings:
    tables = {name: settings.get(name) or {} for name in ("hooksConfig", "hooks", "tools")}
    switches = (("hooksConfig", "enabled"), ("hooks", "enabled"), ("tools", "enableHooks"))
    off = [f"{table}.{key}" for table, key in switches if tables[table].get(key) is False]
    named = [
        name for table in ("hooksConfig", "hooks") for name in tables[table].get("disabled", ())
    ]
    return {"turned off": off + named}


_SWITCHES: dict[str, Callable[[Settings], Settings]] = {
    "": _claude_switches,
    "codex": _codex_switches,
    "gemini": _gemini_switches,
    "opencode": lambda settings: {"plugin": settings.get("plugin")},
}
