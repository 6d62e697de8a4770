"""The vocabulary of the screen: each tone and each glyph means one thing everywhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from plateau_core.text import CROSS, TICK, UNSURE

GOOD = "$success"
BAD = "$error"
WARN = "$warning"
INFO = "$primary"
ACCENT = "$accent"
SECOND = "$secondary"
MUTED = "$muted"
FAINT = "$faint"
STRONG = "bold"
KEY = "bold $primary"


@dataclass(frozen=True)
class Mark:
    """A glyph and its tone. Show a word beside it: colour alone says nothing."""

    glyph: str
    tone: str


@dataclass(frozen=True)
class Series:
    """Values to plot. It is here so that a view can hold one without importing Textual."""

    name: str
    values: Sequence[float]
    style: str = ""  # a theme colour; by default the chart's next


PASS = Mark(TICK, GOOD)
FAIL = Mark(CROSS, BAD)
STALE = Mark(UNSURE, WARN)
UNRUN = Mark("·", MUTED)
RUNNING = Mark("▸", INFO)
ALERT = Mark("▲", WARN)
ERROR = Mark("▲", BAD)
CALL = Mark("●", INFO)
DECISION = Mark("◆", ACCENT)
REQUEST = Mark("◇", SECOND)
OPEN_STEP = Mark("☐", MUTED)
TICKED_STEP = Mark("☑", SECOND)
ASSERTED = Mark("○", MUTED)

_KEY_NAMES = {"escape": "esc", "left": "←", "right": "→", "up": "↑", "down": "↓"}


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key)
