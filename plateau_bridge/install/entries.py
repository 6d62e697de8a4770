"""The step table as entries of a settings file, or of a plugin's `hooks.json`."""

from __future__ import annotations

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from plateau_bridge.hooks.table import HOOKS
from plateau_bridge.hosts.claude_code.settings import HOOK_SCRIPT, PARENT_FLAG, entries_of, our_call
from plateau_core.errors import PlateauError

Settings = dict[str, Any]


def hook_program() -> Path:
    """This install's `plateau-hook`. One found on PATH may be a slow shim, so PATH comes last."""
    for folder in (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent), None):
        if found := shutil.which(HOOK_SCRIPT, path=folder):
            return Path(found).absolute()
    raise PlateauError(f"cannot find {HOOK_SCRIPT}", fix="install plateau-tui again")


def hook_command(*, user_wide: bool = False, parent: bool = False) -> str:
    """`|| true` keeps a removed install silent. `--global` tells two registrations apart."""
    flags = ["--global"] * user_wide + [PARENT_FLAG] * parent
    return shlex.join([str(hook_program()), *flags]) + " || true"


def hook_groups(command: str) -> dict[str, list[dict[str, Any]]]:
    """The value of `"hooks"` that sends every event in the table to `command`."""
    groups = {}
    for event, hook in HOOKS.items():
        matcher = {"matcher": "|".join(hook.tools)} if hook.tools else {}
        entry = {"type": "command", "command": command, "timeout": hook.timeout}
        groups[event] = [{**matcher, "hooks": [entry]}]
    return groups


def with_our_hooks(settings: Settings, command: str) -> Settings:
    """Ours once on each event, in place of any earlier entries of ours."""
    hooks = without_our_hooks(settings).get("hooks", {})
    present = settings.get("hooks", {})
    for event, (group,) in hook_groups(command).items():
        others = hooks.get(event, [])
        up_to_date = [other for other in present.get(event, []) if other != group] == others
        is_there = up_to_date and present.get(event, []).count(group) == 1
        hooks = {**hooks, event: present[event] if is_there else [*others, group]}
    order = dict.fromkeys([*present, *hooks])
    return {**settings, "hooks": {event: hooks[event] for event in order if event in hooks}}


def without_our_hooks(settings: Settings) -> Settings:
    """A group, an event or `"hooks"` itself goes only if we were all that it held."""
    if not settings.get("hooks"):
        return settings
    hooks = {}
    for event, groups in settings["hooks"].items():
        kept = [rest for group in groups for rest in _less_ours(group)]
        if kept or not groups:
            hooks[event] = kept
    if hooks:
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _less_ours(group: Any) -> list[Any]:
    entries = entries_of(group)
    foreign = [entry for entry in entries if not our_call(entry)]
    if len(foreign) == len(entries):
        return [group]
    return [{**group, "hooks": foreign}] if foreign else []
