"""Paths from a session on Windows, spelled as its Git Bash spells them. On the hook path."""

from __future__ import annotations

_LEADING_PATH = r"(?m)^(?:[A-Za-z]:|[\w.@-]+)(?:\\[\w.@()\[\]-]+)+"


def portable(path: str) -> str:
    r"""`D:\shop\a.py` as `/d/shop/a.py`, even when it was joined to a folder as if relative."""
    if ":" not in path and not path.startswith("\\\\"):
        return path
    parts = path.replace("\\", "/").split("/")
    drives = [n for n, part in enumerate(parts) if part[1:] == ":" and part[0].isalpha()]
    if drives:
        return "/".join(["", parts[drives[-1]][0].lower(), *parts[drives[-1] + 1 :]])
    return "/".join(parts[1:]) if path.startswith("\\\\") else path


def portable_output(text: str) -> str:
    """The same for the path that begins a line, as in a search's matches or a compiler's errors."""
    import re

    return re.sub(_LEADING_PATH, lambda found: portable(found[0].replace("\\", "/")), text)
