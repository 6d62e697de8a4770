"""Lists with a cursor. Only the rows in sight are ever drawn."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual

from plateau_tui import look
from plateau_tui.widgets.text import fit, spread, text


class CursorList(ScrollView, can_focus=True):
    """A list of any length. Subclasses call `set_count` and implement `render_row`."""

    DEFAULT_CSS = """
    CursorList {
        height: 1fr;
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        & > .cursor-list--cursor { background: $cursor; }
    }
    """
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"cursor-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "step(1)"),
        Binding("k,up", "step(-1)"),
        Binding("pagedown,ctrl+d", "page(1)"),
        Binding("pageup,ctrl+u", "page(-1)"),
        Binding("g,home", "first"),
        Binding("G,end", "last"),
        Binding("enter", "open"),
    ]

    @dataclass
    class Moved(Message):
        index: int

    @dataclass
    class Opened(Message):
        """Enter, or a double click."""

        index: int

    cursor = 0
    count = 0
    always_lit = False
    """Draw the cursor even while the focus is elsewhere."""

    def __init__(self, *, id: str | None = None, classes: str = "") -> None:
        self._strips: LRUCache[Hashable, Strip] = LRUCache(256)
        super().__init__(id=id, classes=classes)
        self.auto_links = False

    def render_row(self, index: int, width: int) -> Content:
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        self.count = count
        self.cursor = max(min(self.cursor, count - 1), 0)
        self.virtual_size = Size(0, count)
        self.refresh()

    def move_to(self, index: int) -> None:
        before, self.cursor = self.cursor, max(min(index, self.count - 1), 0)
        self._reveal_cursor()
        if self.cursor != before:
            self.refresh_line(before)
            self.refresh_line(self.cursor)
            self.post_message(self.Moved(self.cursor))

    def _reveal_cursor(self) -> None:
        row = Region(0, self.cursor, 1, 1)
        self.scroll_to_region(row, animate=False, force=True, immediate=True, x_axis=False)

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= self.count or width < 2:
            return Strip.blank(width, self.visual_style.rich_style)
        lit = index == self.cursor and (self.has_focus or self.always_lit)
        row = self.render_row(index, width - 2)
        key = (row.plain, tuple(row.spans), lit, width, self.app.theme)
        if key not in self._strips:
            self._strips[key] = self._as_strip(row, lit, width)
        return self._strips[key]

    def _as_strip(self, row: Content, lit: bool, width: int) -> Strip:
        style = self.visual_style
        if lit:
            style = self.get_visual_style("cursor-list--cursor") + Style(bold=self.app.no_color)
        content = text(("▌" if lit else " ", look.INFO), fit(row, width - 1))
        return Visual.to_strips(self, content, width, 1, style, pad=True)[0]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def action_step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def action_open(self) -> None:
        if self.count:
            self.post_message(self.Opened(self.cursor))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count:
            self.move_to(index)
            if event.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal_cursor)

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()


@dataclass(frozen=True)
class Row:
    key: Hashable
    """What the row stands for. The cursor stays on it when the rows change."""
    left: Content
    right: Content = field(default_factory=Content.empty)

    def looks_like(self, other: Row) -> bool:
        """Contents are equal when their text is, whatever their tones."""
        same_text = self.left.is_same(other.left) and self.right.is_same(other.right)
        return self.key == other.key and same_text


class RowList(CursorList):
    """A list whose rows are all in memory."""

    rows: Sequence[Row] = ()

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row]) -> None:
        if len(rows) == len(self.rows) and all(map(Row.looks_like, rows, self.rows)):
            return
        selected, self.rows = self.selected, rows
        keys = [row.key for row in rows]
        if selected is not None and selected.key in keys:
            self.cursor = keys.index(selected.key)
        self.set_count(len(rows))

    def select(self, key: Hashable) -> None:
        for index, row in enumerate(self.rows):
            if row.key == key:
                self.move_to(index)
                return

    def render_row(self, index: int, width: int) -> Content:
        return spread(self.rows[index].left, self.rows[index].right, width)
