"""A desktop notice, sent through the terminal, so that it also works over SSH."""

from __future__ import annotations

from collections.abc import Mapping

from plateau_core.text import clip

_TITLE_CHARS, _TEXT_CHARS = 80, 200


def notice_sequence(title: str, text: str, environ: Mapping[str, str]) -> str:
    """In the one form that this terminal knows. A terminal that knows none passes over it."""
    title = clip(title, _TITLE_CHARS).replace(";", ",")  # a semicolon would end the field
    text = clip(text, _TEXT_CHARS).replace(";", ",")
    term = environ.get("TERM", "")
    if "KITTY_WINDOW_ID" in environ or "kitty" in term:
        sequence = f"\x1b]99;;{title}: {text}\x1b\\"
    elif (
        "VTE_VERSION" in environ
        or "KONSOLE_VERSION" in environ
        or term.startswith(("foot", "rxvt"))
    ):
        sequence = f"\x1b]777;notify;{title};{text}\x07"
    else:
        sequence = f"\x1b]9;{title}: {text}\x07"
    if environ.get("TMUX"):
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence
