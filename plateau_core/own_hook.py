"""Recognising our own hook in the command of a host's settings entry. On the hook path."""

from __future__ import annotations

import os

from plateau_core.files import hash_bytes

HOOK_SCRIPT = "plateau-hook"
QUICK_SCRIPT = "plateau-hook-quick"  # beside it, and calls it when it has to
HOST_FLAG, GLOBAL_FLAG, PARENT_FLAG = "--host", "--global", "--as-parent"
# Some hosts read a missing program's exit status as a refusal.
_NEVER_FAILS = " || true"
# Our plugin is one line that holds the command, and a body with one of these digests.
_PLUGIN_START, _PLUGIN_END = "const COMMAND = ", ";"
PLUGIN_DIGESTS = ("9a6a74299be52cd2",)


class OwnHook:
    """A command that only calls us: `plateau-hook`, or the original's `plateau hook MODE`."""

    def __init__(self, command: str, program: str, arguments: list[str], mode: str = "") -> None:
        self._command = command
        self._arguments = arguments
        self.program = program
        self.mode = mode
        self.parent = PARENT_FLAG in arguments

    def is_as_written(self, host: str = "") -> bool:
        """Whether it is exactly what an `init` writes, with nothing for a shell to expand."""
        if self.mode:
            folder = os.path.dirname(self.program)
            is_plain = all(char.isalnum() or char in "_./-" for char in folder)
            is_found = self.program == "plateau" or (os.path.isabs(folder) and is_plain)
            return is_found and self._command == " ".join([self.program, *self._arguments])
        user_wide = GLOBAL_FLAG in self._arguments
        exact = hook_command_line(self.program, host, user_wide=user_wide, parent=self.parent)
        forms = (exact, exact.removesuffix(_NEVER_FAILS))
        return os.path.isabs(self.program) and self._command in forms


def hook_command_line(program: str, host: str, *, user_wide: bool, parent: bool) -> str:
    """`host` is empty for the default one. `--global` tells two registrations apart."""
    import shlex

    flags = [HOST_FLAG, host] * bool(host) + [GLOBAL_FLAG] * user_wide + [PARENT_FLAG] * parent
    return shlex.join([program, *flags]) + _NEVER_FAILS


def plugin_text(command: str, body: str) -> str:
    """For a host that has no command hooks, and runs a script of ours."""
    import json

    return f"{_PLUGIN_START}{json.dumps(command)}{_PLUGIN_END}\n{body}"


def plugin_digest(body: str) -> str:
    return hash_bytes(body.replace("\r\n", "\n").encode("utf-8", "replace"))[-16:]


def plugin_command(text: str) -> str:
    """The command of a plugin that is exactly as some release wrote it; else empty."""
    import json

    first, _, body = text.partition("\n")
    try:
        command = json.loads(first.rstrip().removeprefix(_PLUGIN_START).removesuffix(_PLUGIN_END))
    except ValueError:
        return ""
    is_ours = first.startswith(_PLUGIN_START) and plugin_digest(body) in PLUGIN_DIGESTS
    return command if is_ours and isinstance(command, str) else ""


def parse_own_hook(command: object) -> OwnHook | None:
    if not isinstance(command, str) or "plateau" not in command:
        return None
    import shlex

    try:
        program, *arguments = shlex.split(command.removesuffix(_NEVER_FAILS))
    except ValueError:
        return None
    if not all(argument.replace("-", "").isalnum() for argument in arguments):
        return None
    if os.path.basename(program) in (HOOK_SCRIPT, QUICK_SCRIPT):
        return OwnHook(command, program, arguments)
    if os.path.basename(program) == "plateau" and arguments[:1] == ["hook"] and arguments[1:]:
        return OwnHook(command, program, arguments, mode=arguments[1])
    return None
