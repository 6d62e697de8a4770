"""What a value looks like: generated, a placeholder, or a word. On the hook path."""

from __future__ import annotations

import re

MASK = "[redacted]"
# In quotes, which are escaped when the text is itself inside a JSON string or a shell's.
QUOTED = r"""\\"[^"\n]{1,2000}"|"(?:[^"\\\n]|\\.){1,2000}"|'[^'\n]{1,2000}'"""
QUOTES = "\\\"'`"

_PLACEHOLDER = (
    r"\$[({]|\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|\d|env:\w+)(?:$|[-\s.,:;/\\\"')\[])"
    r"|\{\{|#\{|\{(?:[\w.\[\]()'\"!:]*\}\W*|[A-Za-z_.]*[(\[:,]?)$|<[\w -]*(?:>\W*)?$|<[%?<]"
    r"|%(?:\w+%|\(\w+\)s|[sdvq])\W*$|\W*$"
)


def is_placeholder(value: str) -> bool:
    """`$TOKEN`, `<your key>`, `{token}`, `%s` and `***` stand for a secret. `$3cr3t!` is one."""
    value = value.strip(QUOTES)
    if value[:1].isalnum():
        return False
    return value.startswith(MASK) or re.match(_PLACEHOLDER, value[:100]) is not None


def is_generated(value: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than names do."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value[:200])
    size = sum(map(len, pieces))
    if size < 8 or all(map(str.isdigit, pieces)):
        return False
    if size < 3 * len(pieces):
        return True
    # Chance gives long pieces too, but then they are not words.
    words = (piece for piece in pieces if len(piece) > 2 and _is_pronounceable(piece.lower()))
    return sum(map(len, words)) < 0.55 * size and (size >= 24 or not value.isalpha())


def _is_pronounceable(letters: str) -> bool:
    has_vowels = 5 * sum(map(letters.count, "aeiouy")) >= len(letters)
    return has_vowels and not re.search("[^aeiouy]{5}|aaa", letters)


def replace_spans(text: str, spans: list[tuple[int, int]]) -> str:
    """With one mask for each span, or for each set of spans that overlap."""
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], masked(text[start:end])]
        position = max(position, end)
    return "".join(kept) + text[position:]


def masked(value: str) -> str:
    """The mask, in the quotes that the value had."""
    quote = '\\"' if value.startswith('\\"') else value[0]
    is_quoted = quote[-1] in "\"'`" and len(value) > 1 and value.endswith(quote[-1])
    return f"{quote}{MASK}{quote}" if is_quoted else MASK
