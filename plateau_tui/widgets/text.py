"""The one way that text reaches a widget: without control characters, and never as markup."""

from __future__ import annotations

from collections.abc import Iterable

from textual.content import Content, Span

from plateau_core.errors import Problem
from plateau_core.text import one_line, plain, without_colour
from plateau_tui import look

Part = str | Content | tuple[str, str]
"""Plain text, text that has been through here already, or text and its tone."""


def text(*parts: Part) -> Content:
    """`text("T1 ", ("failed", look.BAD))`. Line breaks are kept."""
    pieces: list[str] = []
    spans: list[Span] = []
    at = 0
    for part in parts:
        if isinstance(part, Content):
            words = part.plain
            spans += [Span(start + at, end + at, style) for start, end, style in part.spans]
        else:
            words, tone = (part, "") if isinstance(part, str) else part
            if not words.isprintable():
                words = plain(without_colour(words)).expandtabs(4)
            if tone and words:
                spans.append(Span(at, at + len(words), tone))
        pieces.append(words)
        at += len(words)
    return Content("".join(pieces), spans, strip_control_codes=False)


def line(words: str, tone: str = "") -> Content:
    """Text for a row: every run of white space becomes one space."""
    return text((one_line(without_colour(words)), tone))


def lines(parts: Iterable[Part]) -> Content:
    return joined("\n", parts)


def joined(separator: Part, parts: Iterable[Part]) -> Content:
    return text(*[piece for part in parts for piece in (separator, part)][1:])


def dotted(*parts: Part) -> Content:
    """The parts that are not empty, with a dot between them."""
    return joined((" · ", look.FAINT), [part for part in map(text, parts) if part])


def marked(mark: look.Mark, *parts: Part) -> Content:
    return text((mark.glyph, mark.tone), " ", *parts)


def error_line(fault: Problem | str) -> Content:
    return marked(look.ERROR, line(str(fault), look.BAD))


def problem_lines(problems: Iterable[Problem]) -> Content:
    return lines(map(error_line, problems))


def heading(words: str) -> Content:
    return line(words, f"bold {look.SECOND}")


def key_hint(key: str, does: str) -> Content:
    return text((key, look.KEY), " ", (does, look.MUTED))


def fit(content: Content, width: int) -> Content:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else Content("")


def spread(left: Content, right: Content, width: int) -> Content:
    """`left` and `right` at the two ends of a line. When both are long, `right` gets half."""
    if not right:
        return fit(left, width)
    room = min(right.cell_length, max(width // 2, width - left.cell_length - 1))
    return text(fit(left, width - room - 1), " ", fit(right, room))


def output_lines(output: str) -> list[Content]:
    """A program's output. Of a line that a progress bar redrew, the last version."""
    rows = output.rstrip().split("\n") if output.strip() else []
    return [text(row.rstrip("\r").rpartition("\r")[2]) for row in rows]


def diff(unified: str) -> Content:
    """A unified diff in colour."""
    return lines((row, _diff_tone(row)) for row in unified.rstrip("\n").split("\n"))


def _diff_tone(row: str) -> str:
    if row.startswith(("+++ ", "--- ", "@@")):
        return look.MUTED
    return {"+": look.GOOD, "-": look.BAD}.get(row[:1], "")
