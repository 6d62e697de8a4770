"""Text from an agent or a repository, made safe to show and to quote. On the hook path."""

from __future__ import annotations

# The same three marks in the app, on the command line and in a report.
TICK, CROSS, UNSURE = "✔", "✘", "◌"

_CONTROLS = [*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0)]
_BIDI_OVERRIDES = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_UNSAFE = dict.fromkeys([*_CONTROLS, *_BIDI_OVERRIDES], "\ufffd") | {0x2028: "\n", 0x2029: "\n"}


def encodable(text: str) -> str:
    """Without the lone surrogates that JSON and file names allow but UTF-8 and SQLite refuse."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def plain(text: str) -> str:
    """The choke point: nothing that a terminal would obey survives. Keeps newlines and tabs."""
    if text.replace("\n", "").isprintable():  # far quicker to see than to translate
        return text
    return encodable(text).replace("\r\n", "\n").translate(_UNSAFE)


def without_colour(output: str) -> str:
    """A program's output less its colour and cursor codes, which `plain` would leave as litter."""
    if "\x1b" not in output:
        return output
    import re

    return re.sub(r"\x1b\[[0-9;?]{0,40}[A-Za-z]", "", output)


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters, ending in an ellipsis if it was cut."""
    line = one_line(text)
    return line if len(line) <= limit else line[: max(limit - 1, 0)].rstrip() + "…"


def short_id(session: str) -> str:
    """An id that begins with the time, as a UUID of version 7 does, is told apart by its end."""
    is_timed = session[13:15] == "-7" or (session[3:4] == "_" and len(session) > 20)
    return session[-8:] if is_timed else session[:8]


def is_named_by(session: str, words: str) -> bool:
    return session.startswith(words) or short_id(session).startswith(words)


def inert(text: str) -> str:
    """Text for the inside of a block: it can neither close our tags nor open the host's."""
    text = plain(text)
    if "<" not in text:
        return text
    import re

    return re.sub(r"(?i)<(?=\s{0,20}/?\s{0,20}(?:plateau|d037|system[-_]reminder))", "‹", text)


def holds_word(text: str, word: str) -> bool:
    """Whether `word` stands in `text` whole, and not as part of a longer name."""
    start = text.find(word)
    while start >= 0:
        beside = text[start - 1 : start] + text[start + len(word) : start + len(word) + 1]
        if "_" not in beside and not any(map(str.isalnum, beside)):
            return True
        start = text.find(word, start + 1)
    return False


def estimate_tokens(text: str) -> int:
    return max(1, len(text) // 4)


def compact_number(value: float) -> str:
    """`950`, `6.4k`, `142k`, `1.2M`."""
    for suffix, size in (("M", 1_000_000), ("k", 1_000)):
        if abs(value) >= size * 0.9995:
            scaled = value / size
            digits = 1 if abs(scaled) < 9.95 else 0
            return f"{scaled:.{digits}f}".removesuffix(".0") + suffix
    return f"{value:.0f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
