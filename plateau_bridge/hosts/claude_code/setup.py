"""Putting our hooks into Claude Code's settings, and taking them out. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts import json_settings
from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.claude_code.settings import local_settings, user_settings
from plateau_bridge.hosts.claude_code.settings import obstacles as obstacles
from plateau_bridge.hosts.claude_code.settings import registrations as registrations
from plateau_bridge.hosts.claude_code.settings import registrations_in as registrations_in
from plateau_bridge.hosts.claude_code.settings import settings_files as settings_files
from plateau_bridge.hosts.json_settings import read_settings
from plateau_core.errors import StrPath
from plateau_core.own_hook import parse_own_hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESTART_ADVICE = "restart Claude Code, and look for them under /hooks"


def own_settings(root: StrPath, user_wide: bool) -> str:
    return user_settings() if user_wide else local_settings(root)


def has_status_line(file: str) -> bool:
    from plateau_bridge.hosts.claude_code.status_line import has_our_status_line

    return has_our_status_line(read_settings(file))


def with_hooks(file: str, command: str, status_line: bool, root: StrPath | None) -> bytes:
    from plateau_bridge.hosts.claude_code.status_line import (
        with_our_status_line,
        without_our_status_line,
    )

    groups = json_settings.hook_groups(EVENTS, command)
    wanted = json_settings.with_our_hooks(read_settings(file), groups)
    if status_line and (own := parse_own_hook(command)):
        return json_settings.rewritten(file, with_our_status_line(wanted, own.program, root))
    return json_settings.rewritten(file, without_our_status_line(wanted))


def without_hooks(file: str, backup: str) -> bytes | None:
    from plateau_bridge.hosts.claude_code.status_line import without_our_status_line

    wanted = without_our_status_line(json_settings.without_our_hooks(read_settings(file)))
    return json_settings.restored(file, wanted, backup)


def trial_environment(project: str, home: str) -> dict[str, str]:
    return {"CLAUDE_PROJECT_DIR": project, "CLAUDE_CONFIG_DIR": os.path.join(home, "host")}


def trial_payload(event: str, command: str) -> dict[str, Any]:
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    fields: dict[str, dict[str, Any]] = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": "a trial by plateau doctor"},
        "PreToolUse": call,
        "PostToolUse": {**call, "tool_use_id": "first", "tool_response": {"stdout": ""}},
        "PostToolUseFailure": {**call, "tool_use_id": "second", "error": "Exit code 2"},
    }
    return {"hook_event_name": event, "session_id": "trial", **fields.get(event, {})}
