"""The two themes. Everything else takes its colours from their variables."""

from __future__ import annotations

import os

from textual.theme import Theme


def _variables(
    *, muted: str, faint: str, edge: str, cursor: str, primary: str, background: str
) -> dict[str, str]:
    return {
        "muted": muted,
        "faint": faint,
        "edge": edge,
        "cursor": cursor,
        "border": primary,
        "border-blurred": edge,
        "scrollbar": edge,
        "scrollbar-hover": faint,
        "scrollbar-active": primary,
        "scrollbar-background": background,
        "scrollbar-background-hover": background,
        "scrollbar-background-active": background,
        "scrollbar-corner-color": background,
    }


DARK = Theme(
    name="plateau-dark",
    dark=True,
    primary="#6cb6ff",
    secondary="#5fd0c5",
    accent="#c9a0ff",
    success="#74d28a",
    warning="#f0bd62",
    error="#ff7f7a",
    foreground="#d8dee9",
    background="#11151c",
    surface="#171d27",
    panel="#202836",
    variables=_variables(
        muted="#8d99ad",
        faint="#59657a",
        edge="#364154",
        cursor="#24344d",
        primary="#6cb6ff",
        background="#11151c",
    ),
)

LIGHT = Theme(
    name="plateau-light",
    dark=False,
    primary="#0b62c4",
    secondary="#0a7571",
    accent="#7a44c9",
    success="#19753a",
    warning="#925c00",
    error="#c42b2f",
    foreground="#222a35",
    background="#fbfaf7",
    surface="#f3f1ec",
    panel="#e8e6df",
    variables=_variables(
        muted="#5d6775",
        faint="#8f97a3",
        edge="#c4c7cc",
        cursor="#d9e7f8",
        primary="#0b62c4",
        background="#fbfaf7",
    ),
)

THEMES = {"dark": DARK, "light": LIGHT}


def theme_for_terminal() -> str:
    """Light where the terminal says that its background is white, else dark."""
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    return "light" if background in ("7", "15") else "dark"
