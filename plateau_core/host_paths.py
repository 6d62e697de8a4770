"""The one table of the hosts' files and variables that the core needs. On the hook path."""

from __future__ import annotations

import os

from plateau_core.errors import StrPath

# In a project. They are never content, and no worker may change them.
HOST_FOLDERS = (".claude", ".codex", ".gemini", ".opencode")
OWN_PLUGIN = "plugins/plateau.js"
_OPENCODE_FILES = ("opencode.json", "opencode.jsonc", OWN_PLUGIN)
PROJECT_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json"),
    *("opencode.json", "opencode.jsonc", *(f".opencode/{name}" for name in _OPENCODE_FILES)),
)
# In any folder. A host that finds one takes it for instructions.
INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
# Those of the main checkout that are in force in its linked worktrees too.
INHERITED_SETTINGS = (".claude/settings.local.json", ".codex/hooks.json")
# Host -> the variable that moves its folder, the folder under that, the folder otherwise, and
# the settings files in it.
_USER_FOLDERS = {
    "claude": ("CLAUDE_CONFIG_DIR", "", "~/.claude", ("settings.json",)),
    "codex": ("CODEX_HOME", "", "~/.codex", ("hooks.json", "config.toml")),
    "gemini": ("GEMINI_CLI_HOME", ".gemini", "~/.gemini", ("settings.json",)),
    "opencode": ("XDG_CONFIG_HOME", "opencode", "~/.config/opencode", _OPENCODE_FILES),
}
# How a settings file's path ends -> its host. Any other is the default host's.
_ENDINGS = {
    "codex": ("/hooks.json", "/config.toml"),
    "gemini": ("/.gemini/settings.json",),
    "opencode": tuple(f"/{name}" for name in _OPENCODE_FILES),
}
OWN_PLUGIN_SWITCH = "plateau@plateau-tui"
# Host -> the keys of its settings that an approval pins beside its hooks, and those that it pins
# only while they are false. A `*` stands for any name.
STEERING_KEYS = {
    "": (("env", "disableAllHooks"), (f"enabledPlugins.{OWN_PLUGIN_SWITCH}",)),
    "codex": (
        ("shell_environment_policy", "allow_managed_hooks_only"),
        (
            *("features.hooks", "features.codex_hooks", "hooks.state.*.enabled"),
            *("profiles.*.features.hooks", "profiles.*.features.codex_hooks"),
        ),
    ),
    "gemini": (
        ("hooksConfig.disabled", "hooks.disabled"),
        ("hooksConfig.enabled", "hooks.enabled", "tools.enableHooks"),
    ),
    "opencode": (("plugin",), ()),
}
# The hosts whose JSON may hold these.
TAKE_COMMENTS, TAKE_TRAILING_COMMAS = ("gemini", "opencode"), ("opencode",)
# Set in an agent's shell. The last two are not hosts of ours.
AGENT_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_AGENT", "CODEX_SANDBOX", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"),
    *("CURSOR_AGENT", "PLANGATE_BYPASS_HOOK"),
)


def host_config_dir(host: str) -> str:
    variable, under, usual, _ = _USER_FOLDERS[host]
    moved = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(os.path.join(moved, under) if moved else usual))


def host_of_settings(path: str) -> str:
    """As `--host` names it in our hook's line there: empty for the default host."""
    return next((host for host, ends in _ENDINGS.items() if f"/{path}".endswith(ends)), "")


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
        for host, (*_, names) in _USER_FOLDERS.items()
        for name in names
    )
    return (*PROJECT_SETTINGS, *inherited_settings(root), *users)


def plugin_folders(settings_file: str) -> list[str]:
    """Where the host runs every file that it finds, if this is the place of our plugin."""
    home = settings_file.removesuffix(OWN_PLUGIN)
    return [f"{home}plugins", f"{home}plugin"] if home != settings_file else []
