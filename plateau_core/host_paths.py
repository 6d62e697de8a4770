"""The one table of the hosts' files that the core protects. On the hook path."""

from __future__ import annotations

import os

from plateau_core.errors import StrPath

# In a project. They are never content, and no worker may change them.
HOST_FOLDERS = (".claude",)
PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
# Those of the main checkout that are in force in its linked worktrees too.
INHERITED_SETTINGS = (".claude/settings.local.json",)
# Host -> the variable that moves its folder, that folder otherwise, and the settings files in it.
_USER_FOLDERS = {"claude": ("CLAUDE_CONFIG_DIR", "~/.claude", ("settings.json",))}


def host_config_dir(host: str) -> str:
    variable, usual, _ = _USER_FOLDERS[host]
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))


def inherited_settings(root: StrPath) -> list[str]:
    if not os.path.isfile(os.path.join(root, ".git")):
        return []
    from plateau_core.repository import main_checkout

    main = main_checkout(root)
    is_linked = main != os.path.realpath(root)
    return [os.path.join(main, name) for name in INHERITED_SETTINGS if is_linked]


def settings_files(root: StrPath) -> tuple[str, ...]:
    """Those that an approval pins: the project's, by their names in it, and then the others."""
    users = (
        os.path.join(host_config_dir(host), name)
        for host, (_, _, names) in _USER_FOLDERS.items()
        for name in names
    )
    return (*PROJECT_SETTINGS, *inherited_settings(root), *users)
