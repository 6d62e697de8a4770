"""Our hooks in Gemini CLI's settings, and what keeps them from running. On the hook path."""

from __future__ import annotations

import os
import sys

from plateau_bridge.hosts import json_settings
from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.gemini.hooks import EVENTS
from plateau_bridge.hosts.gemini.messages import SHELL
from plateau_bridge.model.hook_events import Registration
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import as_list, as_mapping
from plateau_core.own_hook import parse_own_hook
from plateau_core.root import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

RESTART_ADVICE = (
    "start Gemini CLI again at the project's top, trust the folder, and look under /hooks"
)
_PER_SECOND, _DEFAULT_TIMEOUT = 1000, 60.0
_HOOK_NAME = "plateau"  # the host shows it beside each message, in place of the whole command
_MAC = "/Library/Application Support/GeminiCli"
SYSTEM_FOLDER = _MAC if sys.platform == "darwin" else "/etc/gemini-cli"


def _read(file: str) -> dict[str, Any]:
    return json_settings.read_settings(file, commented=True)


def own_settings(root: StrPath, user_wide: bool) -> str:
    folder = host_config_dir(NAME) if user_wide else os.path.join(root, ".gemini")
    return os.path.join(folder, "settings.json")


def settings_files(root: StrPath) -> list[str]:
    return list(dict.fromkeys([own_settings(root, True), own_settings(root, False)]))


def _layers(root: StrPath) -> Iterator[tuple[str, dict[str, Any]]]:
    """With an administrator's. A later one overrides an earlier."""
    usual = os.path.join(SYSTEM_FOLDER, "settings.json")
    system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual
    defaults = os.path.join(os.path.dirname(system), "system-defaults.json")
    for file in (defaults, *settings_files(root), system):
        try:
            yield file, _read(file)
        except PlateauError:
            continue


def _values(root: StrPath, *keys: str) -> Iterator[tuple[str, object]]:
    for file, settings in _layers(root):
        value: object = settings
        for key in keys:
            value = as_mapping(value).get(key)
        if value is not None:
            yield file, value


def setting(root: StrPath, *keys: str) -> tuple[str, object]:
    """The value in force, after the file that sets it."""
    return [("", None), *_values(root, *keys)][-1]


def registrations_in(file: str) -> list[Registration]:
    return list(json_settings.our_entries(file, _read(file), _DEFAULT_TIMEOUT, _PER_SECOND))


def registrations(root: StrPath) -> list[Registration]:
    return [
        entry
        for file, settings in _layers(root)
        for entry in json_settings.our_entries(file, settings, _DEFAULT_TIMEOUT, _PER_SECOND)
    ]


def obstacles(root: StrPath) -> list[Problem]:
    """A folder that is not yet trusted is none: the host asks before a session starts there."""
    found = [
        Problem(file, "lists our hook under hooksConfig.disabled")
        for file, names in _values(root, "hooksConfig", "disabled")
        if any(name == _HOOK_NAME or parse_own_hook(name) for name in as_list(names))
    ]
    file, is_enabled = setting(root, "hooksConfig", "enabled")
    if is_enabled is False:
        found.append(Problem(file, "sets hooksConfig.enabled to false"))
    return [*found, *_distrust(root)]


def _distrust(root: StrPath) -> list[Problem]:
    is_asked = setting(root, "security", "folderTrust", "enabled")[1] is not False
    if not is_asked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return []
    usual = os.path.join(host_config_dir(NAME), "trustedFolders.json")
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual
    try:
        rules = _read(file)
    except PlateauError:
        return []
    covering = (
        path
        for path, level in rules.items()
        if "\0" not in path
        and is_inside(os.path.dirname(path) if level == "TRUST_PARENT" else path, root)
    )
    if rules.get(max(covering, key=len, default="")) != "DO_NOT_TRUST":
        return []
    return [Problem(file, "says not to trust this folder (/permissions changes that)")]


def has_status_line(file: str) -> bool:
    return False


def with_hooks(file: str, command: str, status_line: bool, root: StrPath | None) -> bytes:
    groups = json_settings.hook_groups(EVENTS, command, _PER_SECOND)
    for (group,) in groups.values():
        group["hooks"][0]["name"] = _HOOK_NAME
    wanted = json_settings.with_our_hooks(_read(file), groups)
    return json_settings.rewritten(file, wanted, commented=True)


def without_hooks(file: str, backup: str) -> bytes | None:
    wanted = json_settings.without_our_hooks(_read(file))
    return json_settings.restored(file, wanted, backup, commented=True)


def trial_environment(project: str, home: str) -> dict[str, str]:
    return {"GEMINI_PROJECT_DIR": project, "GEMINI_CLI_HOME": home}


def trial_payload(event: str, command: str) -> dict[str, Any]:
    call = {"tool_name": SHELL, "tool_input": {"command": command}}
    fields: dict[str, dict[str, Any]] = {
        "SessionStart": {"source": "startup"},
        "BeforeAgent": {"prompt": "a trial by plateau doctor"},
        "BeforeTool": call,
        "Notification": {"notification_type": "ToolPermission", "details": {"command": command}},
        "AfterTool": {**call, "tool_response": {"llmContent": "Output: (empty)"}},
        "PreCompress": {"trigger": "manual"},
    }
    return {"hook_event_name": event, "session_id": "trial", **fields.get(event, {})}
