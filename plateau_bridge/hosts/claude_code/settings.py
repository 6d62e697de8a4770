"""Claude Code's settings files, and what they say of our hooks. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.json_settings import our_entries, read_settings
from plateau_bridge.model.hook_events import Registration
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import names_in, object_or_empty
from plateau_core.host_paths import host_config_dir, inherited_settings
from plateau_core.loose import object_of
from plateau_core.own_hook import HOOK_SCRIPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

PLUGIN = "plateau@plateau-tui"
_DEFAULT_TIMEOUT = 600.0
MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def user_settings() -> str:
    return os.path.join(host_config_dir(NAME), "settings.json")


def local_settings(root: StrPath) -> str:
    return os.path.join(root, ".claude", "settings.local.json")


def shared_settings(root: StrPath) -> str:
    return os.path.join(root, ".claude", "settings.json")


def settings_files(root: StrPath) -> list[str]:
    """Each file that the host reads for this project; a later one overrides an earlier."""
    inherited = [file for file in inherited_settings(root) if file.endswith(local_settings(""))]
    files = [user_settings(), shared_settings(root), *inherited, local_settings(root)]
    return list(dict.fromkeys(files))


def registrations_in(file: str) -> list[Registration]:
    return list(our_entries(file, read_settings(file), _DEFAULT_TIMEOUT))


def _readable_settings(root: StrPath) -> Iterator[tuple[str, dict[str, Any]]]:
    """The host passes over a file that it cannot read, and so does this."""
    for file in settings_files(root):
        try:
            yield file, read_settings(file)
        except PlateauError:
            continue


def registrations(root: StrPath) -> list[Registration]:
    """The entries of the settings files, and then the plugin's if one of those files enables it."""
    found: list[Registration] = []
    enabled_by = ""
    for file, settings in _readable_settings(root):
        found += our_entries(file, settings, _DEFAULT_TIMEOUT)
        if PLUGIN in (plugins := object_of(settings, "enabledPlugins")):
            enabled_by = file if plugins[PLUGIN] is True else ""
    return [*found, *_plugin_registrations(enabled_by)] if enabled_by else found


def _plugin_registrations(file: str) -> list[Registration]:
    return [Registration(file, name, event.timeout, HOOK_SCRIPT) for name, event in EVENTS.items()]


def obstacles(root: StrPath) -> list[Problem]:
    """The files whose settings keep our hooks from running."""
    managed = [(file, object_or_empty(file)) for file in _managed_files()]
    found = _in_force("disableAllHooks", [*_readable_settings(root), *managed])
    if not any(_runs_our_hooks(file, settings) for file, settings in managed):
        found += _in_force("allowManagedHooksOnly", managed)
    return found


def _managed_files() -> Iterator[str]:
    """An administrator's, with the copy of those that the organisation's account sends."""
    for folder in MANAGED_FOLDERS:
        yield os.path.join(folder, "managed-settings.json")
        parts = os.path.join(folder, "managed-settings.d")
        yield from (os.path.join(parts, name) for name in names_in(parts) if name.endswith(".json"))
    yield os.path.join(host_config_dir(NAME), "remote-settings.json")


def _runs_our_hooks(file: str, settings: dict[str, Any]) -> bool:
    has_plugin = object_of(settings, "enabledPlugins").get(PLUGIN) is True
    return has_plugin or any(our_entries(file, settings, _DEFAULT_TIMEOUT))


def _in_force(key: str, layers: list[tuple[str, dict[str, Any]]]) -> list[Problem]:
    last = [(file, settings[key]) for file, settings in layers if key in settings][-1:]
    return [Problem(file, f"sets {key}") for file, value in last if value is True]
