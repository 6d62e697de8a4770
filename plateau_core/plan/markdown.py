"""Just enough Markdown: list items with their wrapped lines, and what is fenced or commented."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from plateau_core.fences import Place, places_of
from plateau_core.plan.binding import BOX, TICKS

_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|(?=\[))")
_BOX = re.compile(rf"{BOX}(?!\()\s*")
# Pasted text brings invisible characters and no-break spaces, which a shell would not split on.
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"), "") | {0xA0: " ", 0x202F: " "}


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
    source: str  # with its bullet and box, which in a fence are code

    @property
    def is_item(self) -> bool:
        return self.bulleted or self.boxed


def read_lines(text: str) -> Iterator[PlanLine]:
    lines = re.split(r"\r\n|\r|\n", text.translate(_INVISIBLE))
    places = places_of(lines, comments=True)
    for number, (raw, place) in enumerate(zip(lines, places, strict=True), 1):
        rest = raw.strip()
        if bullet := _BULLET.match(rest):
            rest = rest[bullet.end() :]
        if box := _BOX.match(rest):
            rest = rest[box.end() :]
        ticked = bool(box and box[1] and box[1] in TICKS)
        indent = len(raw) - len(raw.lstrip())
        numbered = bool(bullet and bullet[0][0].isdigit())
        yield PlanLine(
            number, place, indent, bool(bullet), numbered, bool(box), ticked, rest, raw.strip()
        )
