"""Lists with a cursor. Only the rows in sight are ever drawn."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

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
        self._styles_of_tones: dict[Hashable, RichStyle] = {}
        self._theme, self._top, self._width = "", 0, 0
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
        if not 0 <= self.cursor - self.scroll_offset.y < self.size.height:
            self._reveal_cursor()
        if self.cursor != before:
            self.refresh_line(before)
            self.refresh_line(self.cursor)
            self.post_message(self.Moved(self.cursor))

    def _reveal_cursor(self) -> None:
        row = Region(0, self.cursor, 1, 1)
        self.scroll_to_region(row, animate=False, force=True, immediate=True, x_axis=False)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._theme != self.app.theme:
            self._forget_styles()
        # Each of these is costly to look up, so it is done once for all the lines.
        self._top, self._width = self.scroll_offset.y, self.scrollable_content_region.width
        if any(self.gutter) or crop.column_span != (0, self._width) or self.get_line_filters():
            return super().render_lines(crop)
        # Nothing is added to these lines, and kept strips bring their escape codes with them.
        return [self.render_line(y) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        index, width = y + self._top, self._width
        if index >= self.count or width < 2:
            return Strip.blank(width, self.visual_style.rich_style)
        lit = index == self.cursor and (self.has_focus or self.always_lit)
        row = self.render_row(index, width - 2)
        key = (row.plain, tuple(row.spans), lit, width)
        if key not in self._strips:
            self._strips[key] = self._as_strip(row, lit, width)
        return self._strips[key]

    def _as_strip(self, row: Content, lit: bool, width: int) -> Strip:
        """A row is one line and cannot be selected, so it skips Textual's costly text layout."""
        content = text(("▌" if lit else " ", look.INFO), fit(row, width - 1))
        words, spans = content.plain, content.spans
        cuts = sorted(
            {0, len(words), *(at for span in spans for at in span[:2] if at < len(words))}
        )
        segments = [
            Segment(
                words[start:end],
                self._style_of(tuple(s.style for s in spans if s.start <= start < s.end), lit),
            )
            for start, end in pairwise(cuts)
        ]
        return Strip(Segment.simplify(segments)).adjust_cell_length(width, self._style_of((), lit))

    def _style_of(self, tones: tuple[str | Style, ...], lit: bool) -> RichStyle:
        key = (tones, lit)
        if key not in self._styles_of_tones:
            style = self.visual_style
            if lit:
                style = self.get_visual_style("cursor-list--cursor") + Style(bold=self.app.no_color)
            self._styles_of_tones[key] = sum(map(self._get_style, tones), style).rich_style
        return self._styles_of_tones[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._forget_styles()

    def _forget_styles(self) -> None:
        self._theme = self.app.theme
        self._strips.clear()
        self._styles_of_tones.clear()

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
class ListRow:
    key: Hashable
    """What the row stands for. The cursor stays on it when the rows change."""
    left: Content
    right: Content = field(default_factory=Content.empty)
    brief: Content | None = None
    """A shorter `right`, for when the row does not fit."""

    def looks_like(self, other: ListRow) -> bool:
        """Contents are equal when their text is, whatever their tones."""
        same_text = self.left.is_same(other.left) and self.right.is_same(other.right)
        return self.key == other.key and same_text


class RowList(CursorList):
    """A list whose rows are all in memory."""

    rows: Sequence[ListRow] = ()

    @property
    def selected(self) -> ListRow | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[ListRow]) -> None:
        if len(rows) == len(self.rows) and all(map(ListRow.looks_like, rows, self.rows)):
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
        row = self.rows[index]
        fits = row.left.cell_length + row.right.cell_length < width
        return spread(row.left, row.right if fits or row.brief is None else row.brief, width)
