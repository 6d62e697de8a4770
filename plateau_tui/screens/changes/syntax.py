"""Syntax colours for a diff, in the theme's own tones."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String
from pygments.util import ClassNotFound

from plateau_core.changes.patch import FileDiff
from plateau_core.text import plain
from plateau_tui import look

Colours = Sequence[tuple[int, int, str]]
"""Of one line as `shown` gives it: a start, an end and a tone."""

MAX_LINE_CHARS = 2000
_MAX_LEXED_CHARS = 600_000
# Green and red are left to say added and removed.
_TONES = (
    (Comment, look.MUTED),
    (Keyword, look.ACCENT),
    (Operator.Word, look.ACCENT),
    (String.Backtick, ""),  # Markdown's lexer takes whole paragraphs for it.
    (String, look.SECOND),
    (Number, look.WARN),
    (Name.Function, look.INFO),
    (Name.Class, look.INFO),
    (Name.Tag, look.INFO),
    (Name.Builtin, look.INFO),
    (Name.Decorator, look.WARN),
    (Generic.Heading, look.KEY),
    (Generic.Subheading, look.KEY),
)


def shown(code: str) -> str:
    """One line of a file on one line of the screen. What a terminal would obey is seen instead."""
    code = code.removesuffix("\r")
    if len(code) > MAX_LINE_CHARS:
        code = f"{code[:MAX_LINE_CHARS]}… ({len(code) - MAX_LINE_CHARS:,} more characters)"
    return code if code.isprintable() else plain(code).replace("\n", "\ufffd").expandtabs(4)


@lru_cache(maxsize=16)
def colours_of(file: FileDiff) -> dict[tuple[int, int], Colours]:
    """By a hunk's place and a line's place in it. It is slow: call it in a thread."""
    try:
        lexer = get_lexer_for_filename(posixpath.basename(file.path), stripnl=False)
    except ClassNotFound:
        return {}
    return dict(_side(lexer, file, "-", file.old_text)) | dict(
        _side(lexer, file, "+", file.new_text)
    )


def _side(
    lexer: Lexer, file: FileDiff, sign: str, whole: str
) -> Iterator[tuple[tuple[int, int], Colours]]:
    """From the file's top where the whole of it is known, and else hunk by hunk."""
    hunks = [
        [((h, n), line) for n, line in enumerate(hunk.lines) if line.sign in (" ", sign)]
        for h, hunk in enumerate(file.hunks)
    ]
    if whole and len(whole) <= _MAX_LEXED_CHARS:
        numbers = {at: line.new if sign == "+" else line.old for hunk in hunks for at, line in hunk}
        lexed = _lex(lexer, whole.split("\n")[: max(numbers.values(), default=0)])
        yield from ((at, lexed[number - 1]) for at, number in numbers.items())
        return
    room = _MAX_LEXED_CHARS
    for hunk in hunks:
        room -= sum(len(line.text) for _, line in hunk)
        if room > 0:
            lexed = _lex(lexer, [line.text for _, line in hunk])
            yield from zip((at for at, _ in hunk), lexed, strict=False)


def _lex(lexer: Lexer, lines: Sequence[str]) -> list[list[tuple[int, int, str]]]:
    lexed: list[list[tuple[int, int, str]]] = [[] for _ in range(len(lines) + 2)]
    row = column = 0
    for kind, value in lexer.get_tokens("\n".join(map(shown, lines))):
        tone = _tone(kind)
        for index, part in enumerate(value.split("\n")):
            if index:
                row, column = min(row + 1, len(lines)), 0
            if tone and part:
                lexed[row].append((column, column + len(part), tone))
            column += len(part)
    return lexed


@lru_cache(maxsize=256)
def _tone(kind: tuple[str, ...]) -> str:
    return next((tone for family, tone in _TONES if kind[: len(family)] == family), "")
