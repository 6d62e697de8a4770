"""Where our own programs are: the hook for a host to call, and `plateau` for an agent."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, Host
from plateau_core.errors import PlateauError
from plateau_core.own_hook import HOOK_SCRIPT, QUICK_SCRIPT, hook_command_line

_COMMAND = "plateau"


def hook_program() -> Path:
    """This install's `plateau-hook`. One found on PATH may be a slow shim, so PATH comes last."""
    for folder in (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent), None):
        if found := shutil.which(HOOK_SCRIPT, path=folder):
            return Path(found).absolute()
    raise PlateauError(f"cannot find {HOOK_SCRIPT}", fix="install plateau-tui again")


def program_for_hosts() -> Path:
    """The quick one, unless an installer has left it out."""
    quick = hook_program().with_name(QUICK_SCRIPT)
    return quick if shutil.which(quick) else hook_program()


def hook_command(host: Host, *, user_wide: bool = False, parent: bool = False) -> str:
    name = "" if host is DEFAULT_HOST else host.name
    return hook_command_line(str(program_for_hosts()), name, user_wide=user_wide, parent=parent)


def init_command(host: Host) -> str:
    return "plateau init" if host is DEFAULT_HOST else f"plateau init --host {host.name}"


def plateau_command() -> str:
    """The word that runs us from this environment: the name if that works, else the path."""
    with suppress(PlateauError):
        if _fault():
            return shlex.quote(str(hook_program().with_name(_COMMAND)))
    return _COMMAND


def path_warning() -> str:
    """Empty if all is well. A host gives the agent the PATH of the shell that started it."""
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
