"""Text that wraps and scrolls, plain or as values beside their labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from plateau_tui import look
from plateau_tui.widgets.text import fit, line, lines, text
from plateau_tui.widgets.wrapping import HangingText, wrapped


class TextReader(VerticalScroll):
    DEFAULT_CSS = """
    TextReader { scrollbar-size-vertical: 1; }
    TextReader > Static { padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("g", "scroll_home"),
        Binding("G", "scroll_end"),
        Binding("ctrl+d,space", "page_down"),
        Binding("ctrl+u", "page_up"),
    ]

    def __init__(
        self, content: Content | None = None, *, classes: str = "", hanging: bool = False
    ) -> None:
        super().__init__(classes=classes)
        self.content = content or Content.empty()
        self._page = (HangingText if hanging else Static)(self.content, markup=False)

    def compose(self) -> ComposeResult:
        yield self._page

    def show(self, content: Content) -> None:
        if not content.is_same(self.content):
            self.content = content
            self._page.update(content)


Pairs = Sequence[tuple[str, Content]]


def labelled(pairs: Pairs, width: int) -> Content:
    gutter = max((len(label) + 2 for label, _ in pairs if label), default=0)

    def rows(value: Content) -> list[Content]:
        width_left = max(width - gutter, 10)
        own = value.split("\n", allow_blank=True)
        return [part for each in own for part in wrapped(each, width_left)]

    return lines(
        text(fit(line("" if index else label, look.MUTED), gutter), part)
        for label, value in pairs
        for index, part in enumerate(rows(value))
    )


class Labelled(TextReader):
    _pairs: Pairs = ()

    def show_pairs(self, pairs: Pairs) -> None:
        self._pairs = pairs
        self.show(labelled(pairs, self.size.width - 3))

    def on_resize(self) -> None:
        self.show_pairs(self._pairs)
