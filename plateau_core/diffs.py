"""Showing a person how a text changed."""

from __future__ import annotations

import difflib


def unified_diff(old: str, new: str, name: str, context: int = 3) -> str:
    """Empty if no line differs. Only a newline ends a line, as in the editor that they will use."""
    lines = difflib.unified_diff(_lines(old), _lines(new), name, name, n=context, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
