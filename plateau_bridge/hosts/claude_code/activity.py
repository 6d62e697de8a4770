"""What a session waits for, by Claude Code's events and its status file. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.claude_code.fields import text_of
from plateau_bridge.hosts.claude_code.payloads import HookEvent
from plateau_core.errors import PlateauError
from plateau_core.files import read_json
from plateau_core.root import host_config_dir

PERMISSION, ANSWER, IDLE = "permission", "answer", "idle"
_QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_NOTIFICATIONS = {
    "permission_prompt": PERMISSION,
    "elicitation_dialog": ANSWER,
    "idle_prompt": IDLE,
}


def awaited(event: HookEvent) -> str:
    """PERMISSION, ANSWER, IDLE, or nothing."""
    if event.name == "PermissionRequest":
        return ANSWER if event.tool in _QUESTION_TOOLS else PERMISSION
    return _NOTIFICATIONS.get(event.text("notification_type"), "")


def status_folder() -> str:
    return os.path.join(host_config_dir(), "sessions")


def awaited_now(pid: int, session: str) -> str | None:
    """As `awaited`, from the file that a running host keeps. None if it does not say.

    No hook fires when a person answers or cancels, so only this shows at once that a wait is over.
    """
    try:
        stated = read_json(os.path.join(status_folder(), f"{pid}.json"), 64 * 1024)
    except PlateauError:
        return None
    if not isinstance(stated, dict) or stated.get("sessionId") != session:
        return None
    match stated.get("status"):
        case "waiting":
            return PERMISSION if "permission" in text_of(stated, "waitingFor") else ANSWER
        case "idle":
            return IDLE if "promptedAt" in stated else ""
        case "busy":
            return ""
    return None
