"""Values beside their labels. A long value wraps under itself."""

from __future__ import annotations

from collections.abc import Sequence

from textual.content import Content

from plateau_tui import look
from plateau_tui.widgets.reader import Reader
from plateau_tui.widgets.text import fit, line, lines, text
from plateau_tui.widgets.wrapping import wrapped

Pairs = Sequence[tuple[str, Content]]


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
