"""Text that wraps and scrolls."""

from __future__ import annotations

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from plateau_tui.widgets.wrapping import HangingText


class Reader(VerticalScroll):
    DEFAULT_CSS = """
    Reader { scrollbar-size-vertical: 1; }
    Reader > Static { padding: 0 1; }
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
