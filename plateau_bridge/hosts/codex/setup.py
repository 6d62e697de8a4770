"""Putting our hooks into Codex's `hooks.json`, and taking them out. Trust is never ours to give."""

from __future__ import annotations

import os

from plateau_bridge.hosts import json_settings
from plateau_bridge.hosts.codex import NAME, settings
from plateau_bridge.hosts.codex.hooks import EVENTS
from plateau_bridge.hosts.codex.settings import CONFIG_FILE, FOLDER, HOOKS_FILE, user_file
from plateau_bridge.hosts.json_settings import our_entries, read_settings
from plateau_bridge.model.hook_events import Registration
from plateau_core.errors import PlateauError, Problem, StrPath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESTART_ADVICE = "restart Codex, and see under /hooks that each is trusted"
_TRIAL_FIELDS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "a trial by plateau doctor"},
    "PostToolUse": {"tool_use_id": "first", "tool_response": ""},
}


def settings_files(root: StrPath) -> list[str]:
    configs = [user_file(CONFIG_FILE), os.path.join(root, FOLDER, CONFIG_FILE)]
    return list(dict.fromkeys([user_file(HOOKS_FILE), _project_hooks(root), *configs]))


def own_settings(root: StrPath, user_wide: bool) -> str:
    return user_file(HOOKS_FILE) if user_wide else os.path.join(root, FOLDER, HOOKS_FILE)


def _project_hooks(root: StrPath) -> str:
    return os.path.join(settings.main_folder(root), FOLDER, HOOKS_FILE)


def registrations_in(file: str) -> list[Registration]:
    if file.endswith(CONFIG_FILE):
        settings.read_config(file)  # we write none there, but a damaged one stops Codex
        return []
    return list(our_entries(file, read_settings(file), settings.DEFAULT_TIMEOUT))


def _hook_files(root: StrPath) -> dict[str, dict[str, Any]]:
    found = {}
    for file in (user_file(HOOKS_FILE), _project_hooks(root)):
        try:
            found[file] = read_settings(file)
        except PlateauError:
            continue
    return found


def registrations(root: StrPath) -> list[Registration]:
    return [
        entry
        for file, content in _hook_files(root).items()
        for entry in our_entries(file, content, settings.DEFAULT_TIMEOUT)
    ]


def obstacles(root: StrPath) -> list[Problem]:
    files, folder = _hook_files(root), os.path.join(root, FOLDER)
    ours = [file for file, content in files.items() if any(settings.own_entries(content))]
    if ours == [_project_hooks(root)] and not os.path.isdir(folder):
        needed = "Codex needs it, even empty, to take the main checkout's hooks"
        return [Problem(folder, f"is missing ({needed})")]
    return settings.switched_off(root) or settings.untrusted(root, files)


def has_status_line(file: str) -> bool:
    return False


def with_hooks(file: str, command: str, status_line: bool, root: StrPath | None) -> bytes:
    """Ours go last, since Codex knows the trust in the person's own by their positions."""
    if root is not None and settings.main_folder(root) != str(root):
        cause = "Codex takes a linked worktree's hooks from the main checkout"
        raise PlateauError(cause, fix=f"run `plateau init --host {NAME}` there, or add --global")
    groups = json_settings.hook_groups(EVENTS, command)
    return json_settings.rewritten(file, json_settings.with_our_hooks(read_settings(file), groups))


def without_hooks(file: str, backup: str) -> bytes | None:
    wanted = json_settings.without_our_hooks(read_settings(file))
    return json_settings.restored(file, wanted, backup)


def trial_environment(project: str, home: str) -> dict[str, str]:
    return {"CODEX_HOME": os.path.join(home, "host")}


def trial_payload(event: str, command: str) -> dict[str, Any]:
    call = {"tool_name": "Bash", "tool_input": {"command": command}} if "Tool" in event else {}
    return {"session_id": "trial", "hook_event_name": event, **call, **_TRIAL_FIELDS.get(event, {})}
