"""Copying text, by the first route that works, and saying truthfully which it was."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from plateau_core.text import counted, plain
from plateau_tui.runtime.cockpit import Cockpit

_SECONDS = 3


@dataclass(frozen=True)
class _Route:
    name: str
    command: tuple[str, ...]
    encoding: str = "utf-8"


def _routes() -> Iterator[_Route]:
    if os.environ.get("TMUX"):
        yield _Route("tmux's paste buffer", ("tmux", "load-buffer", "-w", "-"))
        # Before 3.2, tmux has no -w.
        yield _Route("tmux's paste buffer", ("tmux", "load-buffer", "-"))
    yield _Route("the clipboard (pbcopy)", ("pbcopy",))
    if os.environ.get("WAYLAND_DISPLAY"):
        yield _Route("the clipboard (wl-copy)", ("wl-copy",))
    if os.environ.get("DISPLAY"):
        yield _Route("the clipboard (xclip)", ("xclip", "-selection", "clipboard"))
        yield _Route("the clipboard (xsel)", ("xsel", "--clipboard", "--input"))
    yield _Route("the clipboard (clip.exe)", ("clip.exe",), "utf-16-le")


def copy_with_program(text: str) -> str | None:
    """Where the text went, or None if no program took it. It blocks."""
    for route in _routes():
        if shutil.which(route.command[0]) and _takes(route, plain(text)):
            return route.name
    return None


def _takes(route: _Route, text: str) -> bool:
    # Not `run_process`: xclip and wl-copy must outlive the call in order to serve the paste.
    try:
        done = subprocess.run(
            route.command,
            input=text.encode(route.encoding),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


async def copy(app: Cockpit, text: str) -> str:
    """Copy `text`, and return a sentence that says how."""
    size = counted(len(text), "character")
    if place := await app.blocking(copy_with_program, text):
        return f"Copied {size} to {place}."
    app.copy_to_clipboard(plain(text))
    return f"Sent {size} to the terminal (OSC 52), which may ignore them."


async def copy_and_tell(app: Cockpit, text: str) -> None:
    app.tell(await copy(app, text) if text else "There is nothing to copy here.")
