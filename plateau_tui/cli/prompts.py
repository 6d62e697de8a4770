"""Asking the person at the terminal. Any other answer than the one asked for changes nothing."""

from __future__ import annotations

import sys
import termios
from contextlib import suppress

from plateau_core.presence import fresh_code
from plateau_core.text import one_line
from plateau_tui.cli.common import answer, say


def ask(question: str) -> str:
    # Keys typed before the question was shown were meant for something else.
    with suppress(termios.error):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{one_line(question)} ", end="", flush=True)
    return sys.stdin.readline().strip()


def agrees(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def confirm(question: str) -> None:
    if not agrees(question):
        _refused("Nothing was changed.")


def confirm_with_code(verb: str) -> None:
    code = fresh_code()
    if ask(f"Type {code} to {verb}:") != code:
        _refused("That is not the code. Nothing was changed.")


def _refused(message: str) -> None:
    say(message)
    answer(False)
