"""A handoff's text, whole, set as a note. The margin marks only what deserves a look."""

from __future__ import annotations

from dataclasses import dataclass

from textual.content import Content

from plateau_bridge.handoff.model import Handoff, HandoffLine, Part
from plateau_tui import look
from plateau_tui.widgets.lists import CursorList
from plateau_tui.widgets.text import heading, marked, text
from plateau_tui.widgets.wrapping import wrapped

MARKS = {
    "stale": look.STALE,
    "redacted": look.Mark("■", look.ACCENT),
}
_MARGIN = 2
_LONGEST_LABEL = 48


@dataclass(frozen=True)
class _Strip:
    """One row of the screen. `line` is None for a tag or a heading."""

    line: HandoffLine | None
    content: Content
    starts_line: bool = False


def mark_of(word: str, prefix: str = "") -> Content:
    return marked(MARKS[word], (prefix + word, MARKS[word].tone))


class HandoffLines(CursorList):
    """The cursor moves by the handoff's lines, however many rows each wraps to."""

    always_lit = True
    _handoff: Handoff | None = None
    _shown: tuple[_Strip, ...] = ()

    @property
    def selected(self) -> HandoffLine | None:
        return self._shown[self.cursor].line if self._shown else None

    def show(self, handoff: Handoff) -> None:
        self._handoff = handoff
        if not self.size.width:
            return
        is_first, before = not self._shown, self.selected
        place = sum(strip.starts_line for strip in self._shown[: self.cursor + 1]) - 1
        width = max(self.size.width - _MARGIN - 3, 10)
        self._shown = tuple(strip for row in handoff.rows() for strip in _strips_of(row, width))
        self.set_count(len(self._shown))
        starts = self._starts()
        if is_first:
            self.call_after_refresh(self.go_to_goal)
        elif starts:
            same = (i for i in starts if before and _same(self._shown[i].line, before))
            self.cursor = next(same, starts[max(min(place, len(starts) - 1), 0)])

    def go_to_goal(self) -> None:
        """The tag and the line above it are for the agent."""
        lines = ((index, self._shown[index].line) for index in self._starts())
        aim = next((i for i, each in lines if each and each.part is not Part.HEADER), 0)
        self.scroll_to(y=aim, animate=False, force=True, immediate=True)
        self.move_to(aim or next(iter(self._starts()), 0))

    def _starts(self) -> list[int]:
        return [index for index, strip in enumerate(self._shown) if strip.starts_line]

    def action_step(self, rows: int) -> None:
        starts, target = self._starts(), self.cursor + rows
        if not starts:
            return
        later, earlier = [i for i in starts if i >= target], [i for i in starts if i <= target]
        landing = next(iter(later), starts[-1]) if rows > 0 else next(reversed(earlier), starts[0])
        # First to the far edge of the line, so that all of it and any closing tag come into view.
        following = next((i for i in starts if i > landing), self.count)
        self.move_to(following - 1 if rows > 0 else landing if earlier[1:] else 0)
        self.move_to(landing)

    def action_first(self) -> None:
        self.action_step(-self.count)

    def action_last(self) -> None:
        self.action_step(self.count)

    def on_resize(self) -> None:
        if self._handoff:
            self.show(self._handoff)

    def render_row(self, index: int, width: int) -> Content:
        return self._shown[index].content


def _same(one: HandoffLine | None, other: HandoffLine) -> bool:
    return one is not None and (one.key or one.text) == (other.key or other.text)


def _strips_of(row: HandoffLine | str, width: int) -> list[_Strip]:
    blank = " " * _MARGIN
    if isinstance(row, str):
        frame = heading(row[3:]) if row.startswith("## ") else text((row, look.FAINT))
        gap = [text()] if row.startswith(("## ", "</plateau_state")) else []
        return [_Strip(None, text(blank, part)) for part in (*gap, *frame.wrap(width))]
    is_quotation = row.text.startswith("> ")
    bar = text(("│ ", look.FAINT))
    opening, hang = (bar, bar) if is_quotation else (text(), text("  "))
    first, *rest = wrapped(text(row.text[2:]) if is_quotation else _labelled(row), width - 2)
    notes = wrapped(text((row.note, look.WARN)), width - 2) if row.note else []
    mark = marked(MARKS[row.mark]) if row.mark in MARKS else blank
    return [
        _Strip(row, text(mark, opening, first), starts_line=True),
        *(_Strip(row, text(blank, hang, part)) for part in (*rest, *notes)),
    ]


def _labelled(row: HandoffLine) -> Content:
    label, colon, words = row.text.partition(":")
    if row.part is Part.HEADER or row.text.startswith("↳"):
        return text((row.text, look.MUTED))
    if not colon or len(label) > _LONGEST_LABEL:
        return text(row.text)
    is_lead = row.part is Part.AIM
    return text((label + colon, look.ACCENT if is_lead else look.MUTED), words)
