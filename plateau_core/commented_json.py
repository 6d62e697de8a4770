"""JSON with comments, as editors and some hosts keep their settings. On the hook path."""

from __future__ import annotations

import re

_STRING = r'"(?:\\.|[^"\\])*"'


def blank_comments(text: str) -> str:
    """Comments become spaces, so every other character keeps its line and its offset."""
    return re.sub(rf"(?s){_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", _blanked, text)


def blank_trailing_commas(text: str) -> str:
    """Likewise, in a text that has no comments."""
    return re.sub(rf"{_STRING}|,(?=\s*[\]}}])", _blanked, text)


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(r"[^\r\n]", " ", found[0])
