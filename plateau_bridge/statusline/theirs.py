"""The status line that the user had before ours, which goes on being shown. On the hook path.

Our command carries their entry as JSON: after `--keep` if it took that entry's place in the same
file, after `--beside` if it overrides the project's shared one. With neither, the entry in the
user's own settings is looked up each time, so that a later change to it shows.
"""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.claude_code.fields import object_of, text_of
from plateau_bridge.hosts.claude_code.settings import HOOK_SCRIPT, read_settings, user_settings
from plateau_core.errors import PlateauError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

FLAG, KEEP, BESIDE = "--statusline", "--keep", "--beside"
_PATIENCE_SECONDS = 10
# Set for their command, which may itself call ours.
_NESTED = "PLATEAU_STATUSLINE"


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
        entry = object_of(read_settings(user_settings()), "statusLine")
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
