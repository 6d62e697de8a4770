"""The keys of a host's settings that can steer a gate or silence the gatekeeper."""

from __future__ import annotations

import json
from typing import Any

from plateau_core.own_hook import HOOK_SCRIPT, PARENT_FLAG, parse_own_hook

_PLUGIN = "plateau@plateau-tui"


def is_own_hook(command: object) -> bool:
    """Only the exact line that `plateau init` writes: no variable before it, nothing after."""
    own = parse_own_hook(command)
    return own is not None and own.is_as_written()


def steering_keys(settings: dict[str, Any]) -> dict[str, object]:
    """`env`, `disableAllHooks`, the hooks that are not ours, and our plugin if it is turned off."""
    hooks: dict[str, list[object]] = {}
    for event, matcher, hook in _hooks(settings):
        if not is_own_hook(hook.get("command")):
            hooks.setdefault(event, []).append({"matcher": matcher, **hook} if matcher else hook)
    return {
        "env": settings.get("env"),
        "disableAllHooks": settings.get("disableAllHooks"),
        "hooks": hooks,
        **({"enabledPlugins": {_PLUGIN: False}} if _plugin_switch(settings) is False else {}),
    }


def own_hooks(settings: dict[str, Any]) -> list[str]:
    """Our entries, one line each. One may be added freely, but not altered or taken away."""
    lines = {_PLUGIN} if _plugin_switch(settings) else set()
    for event, matcher, hook in _hooks(settings):
        if is_own_hook(command := hook.get("command")):
            lines.add(event)
            if HOOK_SCRIPT in str(command):
                # The parent's rules judge nothing, so their flag may come and go.
                entry = json.dumps({**hook, "matcher": matcher}, sort_keys=True)
                lines.add(f"{event} {entry.replace(' ' + PARENT_FLAG, '')}")
    return sorted(lines)


def _plugin_switch(settings: dict[str, Any]) -> object:
    plugins = settings.get("enabledPlugins")
    return plugins.get(_PLUGIN) if isinstance(plugins, dict) else None


def _hooks(settings: dict[str, Any]) -> list[tuple[str, object, dict[str, Any]]]:
    return [
        (event, group.get("matcher"), hook)
        for event, groups in (settings.get("hooks") or {}).items()
        for group in groups
        for hook in group.get("hooks", ())
    ]
