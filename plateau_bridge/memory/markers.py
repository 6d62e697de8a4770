"""`DECISION:`, `FACT:`, `DEAD END:` and `NEXT:` lines in what the agent says. On the hook path."""

from __future__ import annotations

import re

from plateau_bridge.store.memory_tables import CLAIM, DEAD_END, DECISION, NEXT
from plateau_core.fences import Place, places_of

_KINDS = {"DECISION": DECISION, "FACT": CLAIM, "DEAD END": DEAD_END, "NEXT": NEXT}
_MARKER = (
    r"[\s>#]{0,12}(?:[-*+•]\s{1,4}|\d{1,3}[.)]\s{1,4})?([*_`]{0,3})"
    r"(DECISION|FACT|DEAD[ _-]END|NEXT)([*_`]{0,3})\s?[:：](.*)"
)


def marked_lines(message: str) -> list[tuple[str, str]]:
    """(kind, text) of each marker outside code fences, with the indented lines that continue it."""
    if not any(cue in message for cue in ("DECISION", "FACT", "DEAD", "NEXT")):
        return []
    found: list[tuple[str, str]] = []
    lines, marker_indent = message.splitlines(), None
    for line, place in zip(lines, places_of(lines), strict=True):
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if place is not Place.TEXT:
            marker_indent = None
        elif match := re.match(_MARKER, line):
            found.append((_KINDS[re.sub("[_-]", " ", match[2])], _statement(match)))
            marker_indent = indent
        elif text and marker_indent is not None and (indent > marker_indent or not found[-1][1]):
            found[-1] = (found[-1][0], f"{found[-1][1]} {text}".strip())
        else:
            marker_indent = None
    return [(kind, text) for kind, text in found if text]


def _statement(match: re.Match[str]) -> str:
    """The text after the colon, less the emphasis that the marker opened."""
    opened, closed, text = match[1], match[3], match[4].strip()
    if not opened or closed:
        return text
    return (text[len(opened) :] if text.startswith(opened) else text.removesuffix(opened)).strip()
