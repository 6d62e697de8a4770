"""The one table of the hosts' files that the core protects. On the hook path."""

from __future__ import annotations

import os

# In a project. They are never content, and no worker may change them.
HOST_FOLDERS = (".claude",)
PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
# Host -> the variable that moves its folder, that folder otherwise, and the settings files in it.
_USER_FOLDERS = {"claude": ("CLAUDE_CONFIG_DIR", "~/.claude", ("settings.json",))}


def host_config_dir(host: str) -> str:
    variable, usual, _ = _USER_FOLDERS[host]
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))


def settings_files() -> tuple[str, ...]:
    """Those that an approval pins: the project's, by their names in it, and then the user's."""
    users = (
        os.path.join(host_config_dir(host), name)
        for host, (_, _, names) in _USER_FOLDERS.items()
        for name in names
    )
    return (*PROJECT_SETTINGS, *users)
