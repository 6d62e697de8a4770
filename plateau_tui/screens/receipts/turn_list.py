"""The list of turns. A turn takes a few lines, and unfolds to its calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from types import MappingProxyType

from textual.content import Content
from textual.geometry import Region

from plateau_bridge.sessions.cost import Costs
from plateau_bridge.sessions.turns import Turn
from plateau_tui.screens.receipts import turn_drawing as draw
from plateau_tui.screens.receipts.turns_view import Repeats, TurnsView
from plateau_tui.widgets.lists import CursorList

_HEAD, _REPLY, _FACTS, _CALL, _UNDER_WAY = range(5)


@dataclass(frozen=True)
class TurnLine:
    turn: Turn
    part: int
    calls: Repeats | None = None

    @property
    def key(self) -> tuple[int, int]:
        return self.turn.request, self.calls.first if self.calls else 0


class TurnList(CursorList):
    """The cursor stops on a turn's first line and on its unfolded calls."""

    lines: Sequence[TurnLine] = ()
    costs: Costs = MappingProxyType({})
    _view = TurnsView()

    @property
    def selected(self) -> TurnLine | None:
        return self.lines[self.cursor] if self.lines else None

    @property
    def is_at_end(self) -> bool:
        return not any(map(self._is_stop, range(self.cursor + 1, self.count)))

    def show(self, view: TurnsView) -> None:
        """The cursor follows the end while it is there, and otherwise stays on its line."""
        was, on_screen = self.selected, self.cursor - self.scroll_offset.y
        is_same_fold = view.unfolded.keys() == self._view.unfolded.keys()
        follows = view.session != self._view.session or (self.is_at_end and is_same_fold)
        self._view = view
        self.lines = [line for turn in view.turns for line in _lines_of(turn, view)]
        self.set_count(len(self.lines))
        if follows or was is None:
            self.move_to(self.count - 1)
            return
        keys = [line.key if self._is_stop(n) else None for n, line in enumerate(self.lines)]
        kept = (keys.index(key) for key in (was.key, (was.turn.request, 0)) if key in keys)
        self.cursor = next(kept, self.cursor)
        self.scroll_to(y=self.cursor - on_screen, animate=False, force=True, immediate=True)
        self.move_to(self.cursor)

    def _is_stop(self, index: int) -> bool:
        return self.lines[index].part in (_HEAD, _CALL)

    def move_to(self, index: int) -> None:
        above = range(min(index, self.count - 1), 0, -1)
        super().move_to(next(filter(self._is_stop, above), 0))
        self._reveal_cursor()

    def action_step(self, rows: int) -> None:
        below = range(self.cursor + rows, self.count) if rows > 0 else ()
        self.move_to(next(filter(self._is_stop, below), self.cursor + rows))

    def _reveal_cursor(self) -> None:
        """With the lines that belong to it, and the start of a turn's calls."""
        below = range(self.cursor + 1, self.count)
        end = next(filter(self._is_stop, below), self.count)
        if end < self.count and self.lines[self.cursor].part < self.lines[end].part:
            end = min(end + self.size.height // 2, self.count)
        rows = Region(0, self.cursor, 1, max(min(end - self.cursor, self.size.height), 1))
        self.scroll_to_region(rows, animate=False, force=True, immediate=True, x_axis=False)

    def render_row(self, index: int, width: int) -> Content:
        turn, part, calls = (line := self.lines[index]).turn, line.part, line.calls
        if calls:
            return draw.calls_row(calls, width)
        if part == _REPLY:
            return draw.reply_row(turn)
        cost = self.costs.get(turn.request or None)
        if part == _FACTS:
            return draw.facts_row(turn, cost, width)
        is_unfolded = turn.request in self._view.unfolded
        return draw.head_row(turn, None if _has_facts(turn) else cost, is_unfolded, width)


def _has_facts(turn: Turn) -> bool:
    return bool(turn.calls or turn.refused_stops)


def _lines_of(turn: Turn, view: TurnsView) -> list[TurnLine]:
    parts = [_HEAD, *[_REPLY] * bool(turn.reply), *[_FACTS] * _has_facts(turn)]
    lines = [TurnLine(turn, part) for part in parts]
    if turn.request in view.unfolded:
        return lines + [TurnLine(turn, _CALL, each) for each in view.unfolded[turn.request]]
    under_way = view.under_way if turn is view.turns[-1] else ()
    return lines + [TurnLine(turn, _UNDER_WAY, each) for each in under_way]
