"""Claude Code's settings files, and our entries in them. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.claude_code.fields import object_of
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import read_json
from plateau_core.root import host_config_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

HOOK_SCRIPT = "plateau-hook"
PARENT_FLAG = "--as-parent"
PLUGIN = "plateau@plateau-tui"
_DEFAULT_TIMEOUT = 600.0


def user_settings() -> str:
    return os.path.join(host_config_dir(), "settings.json")


def local_settings(root: StrPath) -> str:
    return os.path.join(root, ".claude", "settings.local.json")


def shared_settings(root: StrPath) -> str:
    return os.path.join(root, ".claude", "settings.json")


def settings_files(root: StrPath) -> list[str]:
    """Each file that the host reads for this project; a later one overrides an earlier."""
    return list(dict.fromkeys([user_settings(), shared_settings(root), local_settings(root)]))


def read_settings(path: StrPath) -> dict[str, Any]:
    """Empty if the file is missing or blank. Raises unless `hooks` has the host's shape."""
    settings = read_json(path)
    if settings is None:
        return {}
    if not isinstance(settings, dict):
        raise PlateauError("not a JSON object", file=path)
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise PlateauError('"hooks" is not an object', file=path)
    for event, groups in hooks.items():
        if not isinstance(groups, list):
            raise PlateauError(f'"hooks.{event}" is not a list', file=path)
    return settings


class Registration:
    """One entry that calls us: `plateau-hook`, or the original's `plateau hook MODE`."""

    __slots__ = ("event", "file", "mode", "parent", "program", "timeout")

    def __init__(self, file: str, event: str, entry: dict[str, Any], call: tuple[str, str]) -> None:
        self.file = file
        self.event = event
        self.program, self.mode = call
        self.parent = f" {PARENT_FLAG}" in entry.get("command", "")
        timeout = entry.get("timeout")
        is_set = isinstance(timeout, int | float) and timeout > 0
        self.timeout: float = entry["timeout"] if is_set else _DEFAULT_TIMEOUT


def our_call(entry: object) -> tuple[str, str] | None:
    """The program and the mode, if calling us is all that this entry does."""
    import shlex

    command = entry.get("command") if isinstance(entry, dict) else None
    if not isinstance(command, str) or "plateau" not in command:
        return None
    try:
        program, *arguments = shlex.split(command.removesuffix(" || true"))
    except ValueError:
        return None
    if not all(argument.replace("-", "").isalnum() for argument in arguments):
        return None
    if os.path.basename(program) == HOOK_SCRIPT:
        return program, ""
    if os.path.basename(program) == "plateau" and arguments[:1] == ["hook"] and arguments[1:]:
        return program, arguments[1]
    return None


def entries_of(group: object) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return entries if isinstance(entries, list) else []


def registrations_in(file: str, settings: dict[str, Any]) -> Iterator[Registration]:
    for event, groups in settings.get("hooks", {}).items():
        for entry in (entry for group in groups for entry in entries_of(group)):
            if call := our_call(entry):
                yield Registration(file, event, entry, call)


def readable_settings(root: StrPath) -> Iterator[tuple[str, dict[str, Any]]]:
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
    for file, settings in readable_settings(root):
        found += registrations_in(file, settings)
        if PLUGIN in (plugins := object_of(settings, "enabledPlugins")):
            enabled_by = file if plugins[PLUGIN] is True else ""
    return [*found, *_plugin_registrations(enabled_by)] if enabled_by else found


def _plugin_registrations(file: str) -> Iterator[Registration]:
    from plateau_bridge.hooks.table import HOOKS

    for event, hook in HOOKS.items():
        yield Registration(file, event, {"timeout": hook.timeout}, (HOOK_SCRIPT, ""))


def hooks_disabled_by(root: StrPath) -> str:
    """The file whose `disableAllHooks` is in force, if any."""
    culprit = ""
    for file, settings in readable_settings(root):
        if "disableAllHooks" in settings:
            culprit = file if settings["disableAllHooks"] is True else ""
    return culprit
