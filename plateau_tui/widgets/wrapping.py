"""Breaking long lines, so that each row still shows which line it belongs to."""

from __future__ import annotations

import re

from rich.cells import cell_len
from textual.content import Content
from textual.geometry import Size
from textual.widgets import Static

from plateau_tui.widgets.text import lines, text

_WIDE = "\u2e80-\ud7af\uff00-\uff60"
# A word, or one wide character, with the closing punctuation and spaces that may not start a row.
_UNBREAKABLE = rf"(?:[（「]?[{_WIDE}]|[^ {_WIDE}]+|^)[、。）」ー]* *"
_WORD = r"(?:[^ ]+|^) *"  # the same for narrow text, without ranges that are slow to compile
# A diff's sign, indentation, and then a mark, a prompt, a list's number or a receipt.
_LEAD = re.compile(r"[+-]? *(?:(?:[▲✔✘◌·○$#-]|\d+\.|\[r\d+\]) )?")


def wrapped(content: Content, width: int) -> list[Content]:
    """Rows of at most `width` cells. Japanese has no spaces, so it may break between any two."""
    breaks, used = [], 0
    is_narrow = max(content.plain, default="") < _WIDE[0]
    for piece in re.finditer(_WORD if is_narrow else _UNBREAKABLE, content.plain):
        if used and used + cell_len(piece[0].rstrip()) > width:
            breaks.append(piece.start())
            used = 0
        used += cell_len(piece[0])
    rows = (row.rstrip() for row in content.divide(breaks))
    return [
        part for row in rows for part in (row.fold(width) if row.cell_length > width else [row])
    ]


def hanging(content: Content, width: int) -> Content:
    """Each long line goes on under its own words, clear of the mark or sign that leads it."""
    if all(cell_len(row) <= width for row in content.plain.split("\n")):
        return content
    rows = []
    for row in content.split("\n", allow_blank=True):
        if row.cell_length <= width:
            rows.append(row)
            continue
        lead = _LEAD.match(row.plain, 0, width // 2)
        indent = lead.end() if lead else 0
        first, *rest = wrapped(row[indent:], width - indent)
        rows += [text(row[:indent], first), *(text(" " * indent, part) for part in rest)]
    return lines(rows)


class HangingText(Static):
    """Shows its content as `hanging` breaks it, at whatever width it is given."""

    _source: object = None
    _by_width: dict[int, Content]

    def _broken(self, width: int) -> Content:
        content = self.content
        assert isinstance(content, Content)
        if content is not self._source or len(self._by_width) > 4:
            self._source, self._by_width = content, {}
        # A layout asks twice: without a scrollbar, and with one.
        if width not in self._by_width:
            self._by_width[width] = hanging(content, max(width, 2))
        return self._by_width[width]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._broken(width).plain.count("\n") + 1

    def render(self) -> Content:
        return self._broken(self.size.width)
