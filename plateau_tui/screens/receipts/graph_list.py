"""A list of nodes, with lanes for the selection's ancestors and descendants alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from textual.content import Content

from plateau_bridge.model.events import COMMAND, TEST
from plateau_tui import look
from plateau_tui.screens.receipts.drawing import label_of, mark_of, state_of, subject_of
from plateau_tui.screens.receipts.lanes import LaneRow, Link, Stroke, lay_out
from plateau_tui.screens.receipts.view import Graph, GraphRow
from plateau_tui.widgets.lists import CursorList
from plateau_tui.widgets.text import fit, line, spread, text

_ANCESTOR, _DESCENDANT = look.SECOND, look.ACCENT
_COLUMNS_A_LANE, _FEWEST_LANES, _MOST_LANES = 20, 2, 5
_ROOMY, _ROOM_FOR_A_REASON, _ROOM_FOR_A_VERB = 50, 24, 40


class GraphList(CursorList):
    graph = Graph()
    draws_all_lanes = False
    """For a list that holds one lineage and nothing else."""

    def __init__(self, *, classes: str = "") -> None:
        super().__init__(classes=classes)
        self._rows: dict[int, int] = {}
        self._parents: Mapping[int, Sequence[int]] = {}
        self._children: Mapping[int, Sequence[int]] = {}
        self._ancestors: set[int] = set()
        self._descendants: set[int] = set()
        self._lanes: list[LaneRow] = []
        self._drawn: dict[tuple[object, ...], Content] = {}
        self._lane_count = self._lanes_width = self._label_width = 0

    @property
    def selected(self) -> GraphRow | None:
        return self.graph.entries[self.cursor] if self.graph.entries else None

    def show(self, graph: Graph) -> None:
        """The cursor stays on its node, and on its line of the screen."""
        selected, line_on_screen = self.selected, self.cursor - self.scroll_offset.y
        self.graph = graph
        self._rows = {entry.node.id: row for row, entry in enumerate(graph.entries)}
        self._parents = _grouped((arrow.child, arrow.parent) for arrow in graph.arrows)
        self._children = _grouped((arrow.parent, arrow.child) for arrow in graph.arrows)
        self._label_width = max((label_of(e).cell_length for e in graph.entries), default=0)
        self._lane_count, self._drawn = 0, {}
        if selected is not None:
            self.cursor = self._rows.get(selected.node.id, self._row_near(selected.node.receipt))
        self.set_count(len(graph.entries))
        self.scroll_to(y=self.cursor - line_on_screen, animate=False, force=True, immediate=True)
        self._trace()

    def select(self, node: int) -> bool:
        """Move to a node, if it is here. One that was out of sight comes to the middle."""
        row = self._rows.get(node)
        if row is None:
            return False
        if not 0 <= row - self.scroll_offset.y < self.size.height:
            self.scroll_to(y=row - self.size.height // 2, animate=False, force=True, immediate=True)
        self.move_to(row)
        return True

    def move_to(self, index: int) -> None:
        """Only the rows whose lighting changes are drawn again, unless the list scrolls."""
        top = self.scroll_offset.y
        in_sight = range(top, min(top + self.size.height, self.count))
        stays = self._lane_count and index in in_sight
        before = [self._lighting(row) for row in in_sight] if stays else []
        super().move_to(index)
        self._trace()
        if not stays:
            self.refresh()
        for row, lighting in zip(in_sight, before, strict=False):
            if self._lighting(row) != lighting:
                self.refresh_line(row)

    def _row_near(self, receipt: int) -> int:
        rows = range(len(self.graph.entries))
        return min(rows, key=lambda r: abs(self.graph.entries[r].node.receipt - receipt), default=0)

    def _trace(self) -> None:
        if self.selected is not None:
            self._ancestors = _reachable(self.selected.node.id, self._parents)
            self._descendants = _reachable(self.selected.node.id, self._children)
            if self._lane_count and not self.draws_all_lanes:
                self._lay_out(self._lane_count)

    def _lay_out(self, lanes: int) -> None:
        own = self.graph.entries[self.cursor].node.id
        above, below = self._ancestors | {own}, self._descendants | {own}
        links = [
            Link(arrow.parent, arrow.child, arrow.inferred)
            for arrow in self.graph.arrows
            if self.draws_all_lanes or arrow.child in above or arrow.parent in below
        ]
        self._lane_count, self._lanes = lanes, lay_out(list(self._rows), links, lanes)
        # Where lanes come and go with the cursor, the words must not move with them.
        widest = max(len(row.strokes) for row in self._lanes)
        self._lanes_width = widest if self.draws_all_lanes else 2 * lanes - 1

    def render_row(self, index: int, width: int) -> Content:
        lanes = min(max(width // _COLUMNS_A_LANE, _FEWEST_LANES), _MOST_LANES)
        if (lanes := lanes + self.draws_all_lanes) != self._lane_count:
            self._lay_out(lanes)
        row, tones, kin = self._lighting(index)
        key = (index, width, row, tones, kin)
        if key not in self._drawn:
            self._drawn[key] = self._row_text(index, width, tones, kin)
        return self._drawn[key]

    def _lighting(self, index: int) -> tuple[LaneRow, tuple[str, ...], str]:
        """All that a move of the cursor changes in a row: its strokes, their tones, its arrow."""
        strokes, node = self._lanes[index].strokes, self.graph.entries[index].node.id
        if not (self.has_focus or self.always_lit):
            return self._lanes[index], (look.FAINT,) * len(strokes), " "
        kin = "↑" if node in self._ancestors else "↓" if node in self._descendants else " "
        return self._lanes[index], tuple(self._tone(stroke, index) for stroke in strokes), kin

    def _row_text(self, index: int, width: int, tones: tuple[str, ...], kin: str) -> Content:
        row, gap = self._lanes[index], int(width >= _ROOMY)
        strokes = [(each.character, tone) for each, tone in zip(row.strokes, tones, strict=True)]
        mark = mark_of(self.graph.entries[index])
        strokes[row.column] = (mark.glyph, mark.tone)
        padding = " " * (self._lanes_width + gap - len(strokes))
        lead = text(*strokes, padding, (kin + " " * gap, _ANCESTOR if kin == "↑" else _DESCENDANT))
        if (index, width) not in self._drawn:
            self._drawn[index, width] = self._words(index, width - lead.cell_length)
        return text(lead, self._drawn[index, width])

    def _words(self, index: int, room: int) -> Content:
        """The part of a row that the cursor does not change."""
        entry = self.graph.entries[index]
        label, state = fit(label_of(entry), self._label_width + 1), state_of(entry)
        if room < _ROOM_FOR_A_VERB and entry.receipt and entry.receipt.kind in (COMMAND, TEST):
            label = text((f"{entry.node.key} ", look.MUTED))
        left = text(label, subject_of(entry, room - label.cell_length - state.cell_length - 1))
        reason = entry.receipt.reason if entry.receipt else ""
        if reason and room - left.cell_length > _ROOM_FOR_A_REASON:
            left = text(left, "  ", line(reason[:room], f"italic {look.MUTED}"))
        return spread(left, state, room)

    def _tone(self, stroke: Stroke, index: int) -> str:
        if index > self.cursor:
            own = self.graph.entries[self.cursor].node.id
            from_here = stroke.parent == own or stroke.parent in self._descendants
            return _DESCENDANT if from_here else look.FAINT
        on_the_way = index == self.cursor or self.graph.entries[index].node.id in self._ancestors
        leads_here = stroke.parent in self._ancestors and (on_the_way or not stroke.is_level)
        return _ANCESTOR if leads_here else look.FAINT


def _grouped(pairs: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _reachable(start: int, steps: Mapping[int, Sequence[int]]) -> set[int]:
    seen, waiting = {start}, [start]
    while waiting:
        new = set(steps.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return seen - {start}
