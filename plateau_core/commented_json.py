"""JSON with comments, as editors and some hosts keep their settings. On the hook path."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_STRING = r'"(?:\\.|[^"\\])*"'
_STRING_OR_COMMENT = rf"(?s){_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)"
_REMOVED = object()


def blank_comments(text: str) -> str:
    """Comments become spaces, so every other character keeps its line and its offset."""
    return re.sub(_STRING_OR_COMMENT, _blanked, text)


def comments_in(text: str) -> list[str]:
    return [found for found in re.findall(_STRING_OR_COMMENT, text) if found[0] != '"']


def blank_trailing_commas(text: str) -> str:
    """Likewise, in a text that has no comments."""
    return re.sub(rf"{_STRING}|,(?=\s*[\]}}])", _blanked, text)


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(r"[^\r\n]", " ", found[0])


def edited(text: str, wanted: object, indent: str) -> str:
    """The text changed only where it differs from `wanted`, so that its comments stay."""
    editor = _Editor(text, indent)
    start = editor.skip(0)
    return text[:start] + editor.value(start, wanted, 0) + text[editor.parse(start)[1] :]


class _Editor:
    def __init__(self, text: str, indent: str) -> None:
        self._text, self._bare, self._indent = text, blank_comments(text), indent

    def parse(self, start: int) -> tuple[Any, int]:
        return json.JSONDecoder().raw_decode(self._bare, start)

    def skip(self, position: int) -> int:
        while self._bare[position] in " \t\r\n,:":
            position += 1
        return position

    def value(self, start: int, wanted: Any, depth: int) -> str:
        old, end = self.parse(start)
        if old == wanted:
            return self._text[start:end]
        if type(old) is not type(wanted) or not isinstance(old, (dict, list)):
            return self._written(wanted, depth)
        pieces, kept, position = [self._text[start]], [], start + 1
        unplaced = wanted.copy()
        members = list(self._members(start))
        last = {key: begin for begin, key, _, _ in members if isinstance(old, dict)}
        for begin, key, value_at, stop in members:
            gap, position = self._gap(position, begin), stop
            if last.get(key, begin) != begin:  # of two equal keys, the last counts
                new = self.parse(value_at)[0] if key in wanted else _REMOVED
            else:
                new = _take(unplaced, key, self.parse(value_at)[0], old)
            if new is _REMOVED:
                ends_its_line = self._bare[stop:].lstrip(" \t,").startswith("\n")
                pieces.append(gap.rstrip() if ends_its_line else gap)
            else:
                kept.append(len(pieces))
                name = self._text[begin:value_at]
                pieces.append(gap + name + self.value(value_at, new, depth + 1))
        closing = self._gap(position, end - 1)
        pieces.append(closing.rstrip())
        for member in self._added(unplaced, depth + 1):
            kept.append(len(pieces))
            pieces.append(member)
        for index in kept[:-1]:
            pieces[index] += ","
        return "".join([*pieces, closing[len(closing.rstrip()) :], self._text[end - 1]])

    def _members(self, start: int) -> Iterator[tuple[int, str, int, int]]:
        """Where each begins, its key in an object, and where its value begins and ends."""
        begin = self.skip(start + 1)
        while self._bare[begin] not in "]}":
            key, after = self.parse(begin) if self._bare[start] == "{" else ("", begin)
            value_at = self.skip(after)
            stop = self.parse(value_at)[1]
            yield begin, key, value_at, stop
            begin = self.skip(stop)

    def _gap(self, start: int, end: int) -> str:
        """What lies between two members, less the comma."""
        comma = self._bare.find(",", start, end)
        text = self._text
        return text[start:end] if comma < 0 else text[start:comma] + text[comma + 1 : end]

    def _added(self, members: dict[str, Any] | list[Any], depth: int) -> Iterator[str]:
        for member in members:
            name = f"{json.dumps(member)}: " if isinstance(members, dict) else ""
            value = members[member] if isinstance(members, dict) else member
            yield f"\n{self._indent * depth}{name}{self._written(value, depth)}"

    def _written(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", f"\n{self._indent * depth}")


def _take(unplaced: dict[str, Any] | list[Any], key: str, present: object, old: Any) -> object:
    """What a member is to become. In a list that is itself, or an item that the list lacks."""
    if isinstance(unplaced, dict):
        return unplaced.pop(key, _REMOVED)
    fits = unplaced and (unplaced[0] == present or unplaced[0] not in old)
    return unplaced.pop(0) if fits else _REMOVED
