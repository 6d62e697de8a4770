"""A canvas of braille dots: two across and four down in each terminal cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

ACROSS, DOWN = 2, 4
# Mixed with spaces, braille lines come out ragged in some fonts.
BLANK = "\u2800"
_BITS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))


class Cell(NamedTuple):
    character: str
    style: str = ""


class Canvas:
    """Dots count from the bottom left; cells from the top left. Dots hide the backdrop."""

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.width, self.height = columns * ACROSS, rows * DOWN
        self._dots: dict[tuple[int, int], tuple[int, str]] = {}
        self._backdrop: dict[tuple[int, int], Cell] = {}
        self._overlay: dict[tuple[int, int], Cell] = {}

    def row_of(self, y: int) -> int:
        return self.rows - 1 - y // DOWN

    def dot(self, x: int, y: int, style: str) -> None:
        if 0 <= x < self.width and 0 <= y < self.height:
            place = (x // ACROSS, self.row_of(y))
            bits, _ = self._dots.get(place, (0, ""))
            self._dots[place] = (bits | _BITS[x % ACROSS][y % DOWN], style)

    def line(self, start: tuple[int, int], end: tuple[int, int], style: str) -> None:
        (x, y), across, up = start, end[0] - start[0], end[1] - start[1]
        steps = max(abs(across), abs(up), 1)
        for step in range(steps + 1):
            self.dot(x + round(across * step / steps), y + round(up * step / steps), style)

    def behind(self, column: int, row: int, cell: Cell) -> None:
        self._backdrop[column, row] = cell

    def above(self, column: int, row: int, cell: Cell) -> None:
        self._overlay[column, row] = cell

    def cells(self, row: int) -> list[Cell]:
        return [self._cell((column, row)) for column in range(self.columns)]

    def _cell(self, place: tuple[int, int]) -> Cell:
        if place in self._overlay:
            return self._overlay[place]
        if place in self._dots:
            bits, style = self._dots[place]
            return Cell(chr(ord(BLANK) + bits), style)
        return self._backdrop.get(place) or Cell(BLANK)


def extremes(values: Sequence[float], buckets: int) -> list[tuple[int, float]]:
    """The lowest and highest value of each bucket, in order, so that no spike is lost."""
    if len(values) <= 2 * buckets:
        return list(enumerate(values))
    kept = {0, len(values) - 1}
    for bucket in range(buckets):
        start = bucket * len(values) // buckets
        part = values[start : (bucket + 1) * len(values) // buckets]
        kept |= {start + part.index(min(part)), start + part.index(max(part))}
    return [(index, values[index]) for index in sorted(kept)]
