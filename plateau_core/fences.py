"""Which lines of a Markdown text are inside a code fence. On the hook path."""

from __future__ import annotations

import re
from enum import Enum, auto

_OPENING = r"`{3,}(?=[^`]*$)|~{3,}"


class Place(Enum):
    TEXT = auto()
    FENCE = auto()  # the fence's own two lines too
    OPEN_FENCE = auto()  # from a fence that is never closed to the end
    COMMENT = auto()


def fence_mark(line: str) -> str:
    """The backticks or tildes with which this line would open a fence, at any indentation."""
    text = line.strip()
    opening = text.startswith(("```", "~~~")) and re.match(_OPENING, text)
    return opening[0] if opening else ""


def places_of(lines: list[str], comments: bool = False) -> list[Place]:
    """One for each line. With `comments`, a fence inside `<!-- -->` opens nothing."""
    places: list[Place] = []
    fence, opened_at, in_comment = "", 0, False
    for line in map(str.strip, lines):
        if fence:
            places.append(Place.FENCE)
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif in_comment or (comments and line.startswith("<!--")):
            places.append(Place.COMMENT)
            in_comment = "-->" not in line
        elif fence := fence_mark(line):
            opened_at = len(places)
            places.append(Place.FENCE)
        else:
            places.append(Place.TEXT)
    if fence:
        places[opened_at:] = [Place.OPEN_FENCE] * (len(places) - opened_at)
    return places


def prose_and_code(text: str) -> tuple[str, str]:
    """The lines outside fences, and those between a fence's marks."""
    lines = text.split("\n")
    placed = list(zip(lines, places_of(lines), strict=True))
    prose = (line for line, place in placed if place is Place.TEXT)
    code = (line for line, place in placed if place is not Place.TEXT and not fence_mark(line))
    return "\n".join(prose), "\n".join(code)
