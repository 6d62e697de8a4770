"""One file's diff as a list with a cursor. Only the rows in sight are ever drawn."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, takewhile
from typing import NamedTuple

from rich.cells import chop_cells
from textual.cache import LRUCache
from textual.content import Content, Span

from plateau_core.changes.comments import LineComment, quoted_code
from plateau_core.changes.patch import NO_NEWLINE, DiffLine, FileDiff, Hunk, hunk_range
from plateau_core.text import one_line
from plateau_tui import look
from plateau_tui.screens.changes.syntax import Colours, shown
from plateau_tui.widgets.lists import CursorList
from plateau_tui.widgets.text import fit, line, text

_SIGNS = {"+": look.GOOD, "-": look.BAD}
_LINE_SHADE, _WORD_SHADE = "13%", "25%"
_ABOVE_A_JUMP = 2
_WORDS = re.compile(r"[A-Za-z0-9]+|.")
Place = tuple[int, int]
"""A hunk's place in the file, and a line's in the hunk. -1 is before the first."""
_TOP: Place = (-1, -1)


@dataclass(frozen=True)
class Remark:
    """Words among the lines: a turn, a finding or a comment."""

    mark: look.Mark
    words: str
    line: int = 0
    removed: bool = False
    comment: LineComment | None = None


class DiffRow(NamedTuple):
    place: Place
    start: int = 0  # of the part of a wrapped line that it shows
    words: str = ""
    remark: Remark | None = None


class DiffList(CursorList):
    file = FileDiff("")
    rows: Sequence[DiffRow] = ()
    searched = ""

    def __init__(self) -> None:
        super().__init__(classes="frame")
        self._remarks: Sequence[Remark] = ()
        self._colours: Mapping[Place, Colours] = {}
        self._drawn: LRUCache[tuple[int, int], Content] = LRUCache(512)
        self._partners: dict[int, dict[int, int]] = {}
        self._digits = self._laid_for = 0

    def show(self, file: FileDiff, remarks: Sequence[Remark]) -> None:
        """The cursor stays on its line while the same file changes under it."""
        if (file, remarks) == (self.file, self._remarks):
            return
        is_same_file, was_on = file.path == self.file.path, self.line
        if file != self.file:
            self._colours, self._partners = {}, {}
        self.file, self._remarks = file, remarks
        if is_same_file:
            self._lay_out(was_on)
        else:
            self.cursor = 0
            self._lay_out(None)
            self.scroll_to(y=0, animate=False, immediate=True)

    def colour(self, file: FileDiff, colours: Mapping[Place, Colours]) -> None:
        if file == self.file:
            self._colours = colours
            self.redraw()

    def redraw(self) -> None:
        self._drawn.clear()
        self.refresh()

    @property
    def row(self) -> DiffRow | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def hunk(self) -> Hunk | None:
        return self.file.hunks[self.row.place[0]] if self.row and self.row.place[0] >= 0 else None

    @property
    def line(self) -> DiffLine | None:
        return self.line_of(self.row) if self.row else None

    def line_of(self, row: DiffRow) -> DiffLine | None:
        hunk, index = row.place
        return self.file.hunks[hunk].lines[index] if index >= 0 else None

    def jump(
        self, step: int, is_wanted: Callable[[DiffRow], object], *, anew: bool = False
    ) -> bool:
        """To the next such row, or with -1 the one before. `anew` looks from the file's edge."""
        first = (0 if step > 0 else self.count - 1) if anew else self.cursor + step
        for index in range(first, self.count if step > 0 else -1, step):
            if is_wanted(self.rows[index]):
                self.move_to(index)
                self.scroll_to(y=max(index - _ABOVE_A_JUMP, 0), animate=False, immediate=True)
                return True
        return False

    def on_resize(self) -> None:
        if self.size.width != self._laid_for:
            self._lay_out(self.line)

    def _lay_out(self, stay_on: DiffLine | None) -> None:
        self._laid_for, on_screen = self.size.width, self.cursor - self.scroll_offset.y
        numbers = (max(each.old, each.new) for hunk in self.file.hunks for each in hunk.lines)
        self._digits = len(str(max(numbers, default=0)))
        # Less the scroll bar, the cursor's column and a margin.
        self.rows = list(self._rows(max((self._laid_for or 80) - 3, self._gutter + 8)))
        self._drawn.clear()
        self.set_count(len(self.rows))
        same = [
            (abs(found.new - stay_on.new) + abs(found.old - stay_on.old), index)
            for index, row in enumerate(self.rows)
            if stay_on and not (row.start or row.remark)
            if (found := self.line_of(row)) and found[:2] == stay_on[:2]
        ]
        if same:
            self.cursor = min(same)[1]
            self.scroll_to(y=max(self.cursor - on_screen, 0), animate=False, immediate=True)

    @property
    def _gutter(self) -> int:
        return 2 * self._digits + 4

    def _rows(self, width: int) -> Iterator[DiffRow]:
        remarks, room = _placed(self.file, self._remarks), width - self._gutter
        yield from _remark_rows(_TOP, remarks[_TOP], width)
        for h, hunk in enumerate(self.file.hunks):
            yield DiffRow((h, -1))
            for n, each in enumerate(hunk.lines):
                code = shown(each.text)
                if len(code) <= (room if code.isascii() else room // 2):
                    yield DiffRow((h, n), 0, code)
                else:
                    parts = list(_wrapped(code, room))
                    starts = accumulate(map(len, parts), initial=0)
                    yield from (DiffRow((h, n), *part) for part in zip(starts, parts, strict=False))
                if (h, n) in remarks:
                    yield from _remark_rows((h, n), remarks[h, n], room)

    def render_row(self, index: int, width: int) -> Content:
        if (index, width) not in self._drawn:
            self._drawn[index, width] = self._draw(self.rows[index], width)
        return self._drawn[index, width]

    def _draw(self, row: DiffRow, width: int) -> Content:
        if remark := row.remark:
            indent = " " * (0 if row.place == _TOP else self._gutter - 2)
            glyph = " " if row.start else remark.mark.glyph
            return text(indent, (f"{glyph} {row.words}", remark.mark.tone))
        hunk, each = self.file.hunks[row.place[0]], self.line_of(row)
        if each is None:
            is_placed = any(each.old for each in hunk.lines) or not hunk.heading
            where = f"{hunk_range(hunk)} " if is_placed else ""
            return text((where, look.SECOND), line(hunk.heading, look.MUTED))
        if each.sign == NO_NEWLINE:
            return text(" " * self._gutter, (row.words.strip(), look.FAINT))
        return self._code(row, each, width)

    def _code(self, row: DiffRow, each: DiffLine, width: int) -> Content:
        old, new = ("" if row.start else number or "" for number in (each.old, each.new))
        numbers, tone = f"{old:>{self._digits}} {new:>{self._digits}} ", _SIGNS.get(each.sign, "")
        sign = ("↪ ", look.FAINT) if row.start else (f"{each.sign} ", tone)
        drawn = fit(text((numbers, look.FAINT), sign, row.words), width + 1)
        spans = [*self._colours.get(row.place, ()), *self._emphasis(row.place, tone)]
        if self.searched and (at := shown(each.text).lower().find(self.searched.lower())) >= 0:
            spans.append((at, at + len(self.searched), "reverse"))
        shift, end = self._gutter - row.start, row.start + len(row.words)
        inside = [
            Span(max(first, row.start) + shift, min(last, end) + shift, style)
            for first, last, style in spans
            if first < end and last > row.start
        ]
        shade = [Span(0, len(drawn), f"on {tone} {_LINE_SHADE}")] if tone else []
        return drawn.add_spans([*shade, *inside])

    def _emphasis(self, place: Place, tone: str) -> Colours:
        """The part of a line that differs from the line that it replaces."""
        hunk, index = place
        lines = self.file.hunks[hunk].lines
        if hunk not in self._partners:
            self._partners[hunk] = _partners(lines)
        if (partner := self._partners[hunk].get(index)) is None:
            return ()
        ours, theirs = shown(lines[index].text), shown(lines[partner].text)
        head = _shared_start(ours, theirs)
        tail = _shared_start(ours[head:][::-1], theirs[head:][::-1])
        shared = len(ours[:head].strip()) + tail
        is_alike = 3 * shared >= min(len(ours.strip()), len(theirs.strip())) > 0
        return [(head, len(ours) - tail, f"on {tone} {_WORD_SHADE}")] if is_alike else ()


def _wrapped(code: str, room: int) -> Iterator[str]:
    """Every character is kept. A row ends at a space, if its second half has one."""
    while code:
        part = code[:room] if code.isascii() else chop_cells(code[:room], room)[0]
        if len(part) < len(code) and (space := part.rfind(" ")) > len(part) // 2:
            part = part[: space + 1]
        yield part
        code = code[len(part) :]


def _shared_start(first: str, second: str) -> int:
    """In whole words, so that no shade begins in the middle of one."""
    pairs = zip(_WORDS.findall(first), _WORDS.findall(second), strict=False)
    return sum(len(word) for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _partners(lines: Sequence[DiffLine]) -> dict[int, int]:
    """Where as many lines are added as were just removed, each goes with the one in its place."""
    runs = [list(run) for _, run in groupby(range(len(lines)), lambda index: lines[index].sign)]
    pairs = [
        pair
        for old, new in pairwise(runs)
        if (lines[old[0]].sign, lines[new[0]].sign, len(old)) == ("-", "+", len(new))
        for pair in zip(old, new, strict=True)
    ]
    return dict(pairs) | {new: old for old, new in pairs}


def _placed(file: FileDiff, remarks: Sequence[Remark]) -> dict[Place, list[Remark]]:
    """One whose line is not in the diff stands at the top."""
    placed = defaultdict(list)
    for remark in remarks:
        place = _place_of(file, remark) if remark.line or remark.comment else _TOP
        if place == _TOP and remark.line:
            words = f"line {remark.line}: {remark.words}"
            remark = Remark(remark.mark, words, remark.line, comment=remark.comment)
        placed[place].append(remark)
    return placed


def _place_of(file: FileDiff, remark: Remark) -> Place:
    """A comment follows its code, wherever edits have moved that."""
    near = sorted(
        (abs((each.old if remark.removed else each.new) - remark.line), (h, n), each)
        for h, hunk in enumerate(file.hunks)
        for n, each in enumerate(hunk.lines)
        if (each.sign == "-") == remark.removed
    )
    if remark.comment and (code := remark.comment.code):
        alike = ((at, each) for _, at, each in near if one_line(each.text)[:4] == code[:4])
        return next((at for at, each in alike if quoted_code(each) == code), _TOP)
    return near[0][1] if remark.line and near and not near[0][0] else _TOP


def _remark_rows(place: Place, remarks: Sequence[Remark], width: int) -> Iterator[DiffRow]:
    for remark in remarks:
        for index, words in enumerate(textwrap.wrap(one_line(remark.words), max(width - 2, 8))):
            yield DiffRow(place, index, words, remark)
