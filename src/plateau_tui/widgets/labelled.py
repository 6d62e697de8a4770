"""Values beside their labels. A long value wraps under itself."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from plateau_tui import look
from plateau_tui.widgets.reader import Reader
from plateau_tui.widgets.text import fit, line, lines, text

Pairs = Sequence[tuple[str, Content]]
_WIDE = "\u2e80-\ud7af\uff00-\uff60"
# A word, or one wide character, with the closing punctuation and spaces that may not start a row.
_UNBREAKABLE = re.compile(rf"(?:[（「]?[{_WIDE}]|[^ {_WIDE}]+|^)[、。）」ー]* *")


def wrapped(content: Content, width: int) -> list[Content]:
    """Rows of at most `width` cells. Japanese has no spaces, so it may break between any two."""
    breaks, used = [], 0
    for piece in _UNBREAKABLE.finditer(content.plain):
        if used and used + cell_len(piece[0].rstrip()) > width:
            breaks.append(piece.start())
            used = 0
        used += cell_len(piece[0])
    rows = (row.rstrip() for row in content.divide(breaks))
    return [
        part for row in rows for part in (row.fold(width) if row.cell_length > width else [row])
    ]


def labelled(pairs: Pairs, width: int) -> Content:
    gutter = max((len(label) + 2 for label, _ in pairs if label), default=0)
    return lines(
        text(fit(line("" if index else label, look.MUTED), gutter), part)
        for label, value in pairs
        for index, part in enumerate(wrapped(value, max(width - gutter, 10)))
    )


class Labelled(Reader):
    _pairs: Pairs = ()

    def show_pairs(self, pairs: Pairs) -> None:
        self._pairs = pairs
        self.show(labelled(pairs, self.size.width - 3))

    def on_resize(self) -> None:
        self.show_pairs(self._pairs)
