"""Whether an agent that is told to run `plateau verify` will find our command."""

from __future__ import annotations

import os
import shlex
import shutil
from contextlib import suppress

from plateau_bridge.hosts.claude_code.settings import HOOK_SCRIPT
from plateau_bridge.install.entries import hook_program
from plateau_core.errors import PlateauError

_COMMAND = "plateau"


def plateau_command() -> str:
    """The word that runs us from this environment: the name if that works, else the path."""
    with suppress(PlateauError):
        if _fault():
            return shlex.quote(str(hook_program().with_name(_COMMAND)))
    return _COMMAND


def path_warning() -> str:
    """Empty if all is well. Claude Code gives the agent the PATH of the shell that started it."""
    fault = _fault()
    return fault and (
        f"{fault}, so an agent started from this shell cannot run `plateau verify`; "
        f"put {hook_program().parent} first on PATH"
    )


def _fault() -> str:
    found = shutil.which(_COMMAND)
    if found is None:
        return f"`{_COMMAND}` is not on PATH"
    # Other packages install a command of this name, but none has our hook beside it.
    folders = (os.path.dirname(found), os.path.dirname(os.path.realpath(found)))
    is_ours = any(shutil.which(HOOK_SCRIPT, path=folder) for folder in folders)
    return "" if is_ours else f"`{_COMMAND}` on PATH is another program, {found}"
