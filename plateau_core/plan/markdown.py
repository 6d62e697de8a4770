"""Just enough Markdown: list items with their wrapped lines, and what is fenced or commented."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from plateau_core.plan.binding import BOX, TICKS

_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|(?=\[))")
_BOX = re.compile(rf"{BOX}(?!\()\s*")
# Pasted text brings invisible characters and no-break spaces, which a shell would not split on.
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"), "") | {0xA0: " ", 0x202F: " "}


class Place(Enum):
    TEXT = auto()
    FENCE = auto()
    OPEN_FENCE = auto()
    COMMENT = auto()


@dataclass(frozen=True)
class PlanLine:
    """One line, less its indentation, bullet and box."""

    number: int
    place: Place
    indent: int
    bulleted: bool
    numbered: bool
    boxed: bool
    ticked: bool
    text: str

    @property
    def is_item(self) -> bool:
        return self.bulleted or self.boxed


def read_lines(text: str) -> Iterator[PlanLine]:
    lines = re.split(r"\r\n|\r|\n", text.translate(_INVISIBLE))
    for number, (raw, place) in enumerate(zip(lines, _places(lines), strict=True), 1):
        rest = raw.strip()
        if bullet := _BULLET.match(rest):
            rest = rest[bullet.end() :]
        if box := _BOX.match(rest):
            rest = rest[box.end() :]
        ticked = bool(box and box[1] and box[1] in TICKS)
        indent = len(raw) - len(raw.lstrip())
        numbered = bool(bullet and bullet[0][0].isdigit())
        yield PlanLine(number, place, indent, bool(bullet), numbered, bool(box), ticked, rest)


def _places(lines: list[str]) -> list[Place]:
    places: list[Place] = []
    fence, opened_at, in_comment = "", 0, False
    for line in map(str.strip, lines):
        if fence:
            places.append(Place.FENCE)
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif in_comment or line.startswith("<!--"):
            places.append(Place.COMMENT)
            in_comment = "-->" not in line
        elif opening := _FENCE.match(line):
            fence, opened_at = opening[1], len(places)
            places.append(Place.FENCE)
        else:
            places.append(Place.TEXT)
    if fence:
        places[opened_at:] = [Place.OPEN_FENCE] * (len(places) - opened_at)
    return places
