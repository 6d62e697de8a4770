"""Claude Code's status line: what it is told, and its entry in the settings. On the hook path.

The line that the user had before ours goes on being shown. Our command carries their entry as
JSON: after `--keep` if it took that entry's place in the same file, after `--beside` if it
overrides the project's shared one. With neither, the entry in the user's own settings is looked up
each time, so that a later change to it shows.
"""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.claude_code.settings import shared_settings, user_settings
from plateau_bridge.hosts.json_settings import read_settings
from plateau_bridge.model.gauges import Gauges, LimitUsage
from plateau_core.errors import PlateauError, StrPath
from plateau_core.loose import count_of, name_of, object_of, text_of
from plateau_core.own_hook import HOOK_SCRIPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from plateau_bridge.hosts.json_settings import Settings

FLAG, KEEP, BESIDE = "--statusline", "--keep", "--beside"
_PATIENCE_SECONDS = 10
# Set for their command, which may itself call ours.
_NESTED = "PLATEAU_STATUSLINE"
_KEY = "statusLine"
# The host redraws only on its own events, and a file can change while the agent is idle.
REFRESH_SECONDS = 3
_PERIODS = {"five_hour": "5h", "seven_day": "7d", "spend_limit": "spend"}
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_gauges(payload: dict[str, Any]) -> Gauges:
    gauges, context = Gauges(), object_of(payload, "context_window")
    folder = text_of(object_of(payload, "workspace"), "project_dir") or text_of(payload, "cwd")
    gauges.folder = folder.replace("\0", "") or os.environ.get("CLAUDE_PROJECT_DIR", "")
    gauges.session = name_of(payload, "session_id")
    gauges.model = name_of(object_of(payload, "model"), "id")
    gauges.window = count_of(context, "context_window_size")
    gauges.tokens = sum(count_of(object_of(context, "current_usage"), key) for key in _INPUTS)
    gauges.percent = count_of(context, "used_percentage")
    if gauges.percent and not gauges.tokens:
        gauges.tokens = count_of(context, "total_input_tokens")
    gauges.limits = _limits(object_of(payload, "rate_limits"))
    return gauges


def _limits(limits: dict[str, Any]) -> list[LimitUsage]:
    stated = ((period, object_of(limits, key)) for key, period in _PERIODS.items())
    return [
        LimitUsage(period, count_of(limit, "used_percentage"), count_of(limit, "resets_at"))
        for period, limit in stated
        if isinstance(limit.get("used_percentage"), (int, float))
    ]


def our_arguments(entry: dict[str, Any]) -> list[str] | None:
    """The arguments of a `statusLine` entry that `plateau init` wrote; None for any other."""
    command = text_of(entry, "command")
    if FLAG not in command:
        return None
    import shlex

    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        return None
    is_ours = os.path.basename(program) == HOOK_SCRIPT and arguments[:1] == [FLAG]
    return arguments if is_ours else None


def carried(arguments: Sequence[str], *flags: str) -> dict[str, Any]:
    """The entry that follows one of `flags`, if any."""
    try:
        entry = json.loads(arguments[2]) if arguments[1] in flags else {}
    except (IndexError, ValueError):
        return {}
    return entry if isinstance(entry, dict) else {}


def users_entry() -> dict[str, Any]:
    try:
        entry = object_of(read_settings(user_settings()), _KEY)
    except PlateauError:
        return {}
    ours = our_arguments(entry)
    return entry if ours is None else carried(ours, KEEP)


def their_line(payload: bytes, arguments: Sequence[str]) -> str:
    """What their command prints for the same payload, colours and all."""
    command = text_of(carried(arguments, KEEP, BESIDE) or users_entry(), "command")
    if not command or _NESTED in os.environ:
        return ""
    import subprocess

    try:
        # In our process group, so that the host ends it with us; what it leaves running is its own.
        output = subprocess.run(
            command,
            shell=True,
            input=payload,
            stdout=subprocess.PIPE,
            env={**os.environ, _NESTED: "1"},
            timeout=_PATIENCE_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    except (OSError, ValueError):
        return ""
    return output.decode("utf-8", "replace").rstrip()


def has_our_status_line(settings: Settings) -> bool:
    return our_arguments(object_of(settings, _KEY)) is not None


def with_our_status_line(settings: Settings, program: str, project: StrPath | None) -> Settings:
    """Ours is beside `program`. `project` is None for the user's settings, which override none."""
    import shlex

    own = object_of(without_our_status_line(settings), _KEY)
    shared = _shared_entry(project) if project else {}
    carrying = [KEEP, json.dumps(own)] if own else [BESIDE, json.dumps(shared)] if shared else []
    theirs = own or shared or (users_entry() if project else {})
    entry = {
        **theirs,
        "type": "command",
        "command": shlex.join(
            [os.path.join(os.path.dirname(program), HOOK_SCRIPT), FLAG, *carrying]
        ),
        "refreshInterval": min(count_of(theirs, "refreshInterval") or 60, REFRESH_SECONDS),
    }
    return {**settings, _KEY: entry}


def without_our_status_line(settings: Settings) -> Settings:
    arguments = our_arguments(object_of(settings, _KEY))
    if arguments is None:
        return settings
    if kept := carried(arguments, KEEP):
        return {**settings, _KEY: kept}
    return {key: value for key, value in settings.items() if key != _KEY}


def _shared_entry(project: StrPath) -> Settings:
    try:
        return object_of(without_our_status_line(read_settings(shared_settings(project))), _KEY)
    except PlateauError:
        return {}
