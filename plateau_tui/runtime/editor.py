"""Handing the terminal to the person's editor, or to another program."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from textual.app import SuspendNotSupported

from plateau_core.errors import PlateauError
from plateau_core.files import read_text, write_atomic
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.terminal import handed_over

_FALLBACKS = ("nano", "vim", "vi")
_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak"}


def editor_command(path: Path, line: int | None = None) -> list[str]:
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    try:
        words = shlex.split(chosen) or [name for name in _FALLBACKS if shutil.which(name)][:1]
    except ValueError as error:
        raise PlateauError(f"cannot read $EDITOR ({error})", fix="check its quotes") from error
    if not words or not shutil.which(words[0]):
        cause = f"the editor {words[0]} is not installed" if words else "no editor was found"
        raise PlateauError(cause, fix="set $EDITOR")
    at_line = [f"+{line}"] if line and os.path.basename(words[0]) in _TAKE_A_LINE else []
    return [*words, *at_line, str(path)]


def run_in_terminal(
    app: Cockpit, command: Sequence[str], env: Mapping[str, str] | None = None
) -> int:
    """Suspend the app while `command` has the terminal, and return its exit code."""

    def run() -> int | OSError:
        # An exception inside `suspend` would leave the app suspended for good.
        try:
            return subprocess.call(command, cwd=app.root, env=env)
        except OSError as error:
            return error
        except KeyboardInterrupt:
            return 130

    try:
        with handed_over(app):
            outcome = run()
    except SuspendNotSupported:
        outcome = run()
    app.look_again()
    if isinstance(outcome, OSError):
        raise outcome
    return outcome


async def edit_file(app: Cockpit, path: Path, line: int | None = None) -> None:
    command = await app.blocking(editor_command, path, line)
    if code := run_in_terminal(app, command):
        raise PlateauError(f"{command[0]} ended with exit code {code}", file=path)


async def edit_text(app: Cockpit, text: str, name: str = "plateau.md") -> str:
    """`text` as the person left it, by way of a private temporary file."""
    folder = Path(await app.blocking(tempfile.mkdtemp))
    try:
        await app.blocking(write_atomic, folder / name, text)
        await edit_file(app, folder / name)
        return await app.blocking(read_text, folder / name) or ""
    finally:
        await app.blocking(shutil.rmtree, folder, ignore_errors=True)
