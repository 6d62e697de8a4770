"""Putting our plugin where OpenCode loads it, and taking it away. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.opencode import NAME
from plateau_bridge.hosts.opencode.hooks import EVENTS
from plateau_bridge.model.hook_events import Registration
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import read_bytes, read_text
from plateau_core.host_paths import OWN_PLUGIN, host_config_dir
from plateau_core.own_hook import HOOK_SCRIPT, parse_own_hook, plugin_command, plugin_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESTART_ADVICE = "restart OpenCode, without --pure"
PLUGIN_SOURCE = os.path.join(os.path.dirname(__file__), "plugin.js")
_PURE, _NO_PROJECT = "OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"


def own_settings(root: StrPath, user_wide: bool) -> str:
    folder = host_config_dir(NAME) if user_wide else os.path.join(root, ".opencode")
    return os.path.join(folder, OWN_PLUGIN)


def settings_files(root: StrPath) -> list[str]:
    return [own_settings(root, user_wide=True), own_settings(root, user_wide=False)]


def registrations_in(file: str) -> list[Registration]:
    """A plugin that someone has edited is not ours to vouch for."""
    own = parse_own_hook(plugin_command(read_text(file) or ""))
    if own is None:
        return []
    return [
        Registration(file, name, event.timeout, own.program, parent=own.parent)
        for name, event in EVENTS.items()
    ]


def registrations(root: StrPath) -> list[Registration]:
    found: list[Registration] = []
    for file in settings_files(root):
        try:
            found += registrations_in(file)
        except PlateauError:
            continue
    return found


def obstacles(root: StrPath) -> list[Problem]:
    """Only variables turn plugins off. Our environment stands in for the host's."""
    users, projects = settings_files(root)
    names = [_PURE] if os.path.exists(users) else [_PURE, _NO_PROJECT]
    off = [name for name in names if os.environ.get(name, "").lower() in ("1", "true")]
    file = users if os.path.exists(users) else projects
    return [Problem(file, f"is not loaded while {name} is set") for name in off]


def has_status_line(file: str) -> bool:
    return False


def with_hooks(file: str, command: str, status_line: bool, root: StrPath | None) -> bytes:
    if (present := read_bytes(file)) and not _is_ours(present):
        raise PlateauError("is another plugin", file=file, fix="rename it, then try again")
    return plugin_text(command, read_text(PLUGIN_SOURCE) or "").encode()


def without_hooks(file: str, backup: str) -> bytes | None:
    """The whole file is ours, so a backup holds nothing to put back."""
    present = read_bytes(file)
    return None if present and _is_ours(present) else present


def _is_ours(plugin: bytes) -> bool:
    """Also once a formatter has been over it."""
    return b"const COMMAND" in plugin[:500] and HOOK_SCRIPT.encode() in plugin[:5000]


def trial_environment(project: str, home: str) -> dict[str, str]:
    folders = {"XDG_CONFIG_HOME": "config", "XDG_DATA_HOME": "data"}
    return {name: os.path.join(home, each) for name, each in folders.items()} | {"OPENCODE_DB": ""}


def trial_payload(event: str, command: str) -> dict[str, Any]:
    call = {"tool_name": "bash", "tool_input": {"command": command}}
    fields: dict[str, dict[str, Any]] = {
        "session.started": {"source": "startup"},
        "session.compacted": {"source": "compact"},
        "chat.message": {"parts": [{"type": "text", "text": "a trial by plateau doctor"}]},
        "tool.execute.before": call,
        "tool.execute.after": {**call, "call_id": "first", "metadata": {"exit": 0}},
        "tool.failed": {**call, "call_id": "second", "error": "refused"},
    }
    return {"session_id": "trial", "hook_event_name": event, **fields.get(event, {})}
