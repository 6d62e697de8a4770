"""Lanes in the manner of `git log --graph`, one row a node, causes above their effects.

A node keeps one lane down to its last child, and each child taps it, so a request with fifty
calls costs one lane. Inferred arrows are dashed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

_ABOVE = -1  # the row of a parent that is not among the nodes
# By whether the parent's lane goes on down, and whether the arrow runs to its left and right.
_TAPS = {
    (True, False, True): "├",
    (True, True, False): "┤",
    (True, True, True): "┼",
    (False, False, True): "╰",
    (False, True, False): "╯",
    (False, True, True): "┴",
}


class Link(NamedTuple):
    parent: Hashable
    child: Hashable
    inferred: bool = False


class Stroke(NamedTuple):
    """One character of the drawing, and the parent whose arrow it is part of."""

    character: str
    parent: Hashable = None

    @property
    def is_level(self) -> bool:
        return self.character in "─╌"


class LaneRow(NamedTuple):
    strokes: tuple[Stroke, ...]
    column: int  # the stroke that the node's own glyph replaces


def lay_out(nodes: Sequence[Hashable], links: Iterable[Link], most_lanes: int) -> list[LaneRow]:
    """A row for each node. What would need more lanes is left out: inferred and long first."""
    rows = {node: row for row, node in enumerate(nodes)}
    into: dict[Hashable, list[Link]] = defaultdict(list)
    ahead: dict[Hashable, list[Link]] = defaultdict(list)
    for link in sorted(_fitting(rows, links, most_lanes), key=lambda link: -rows[link.child]):
        into[link.child].append(link)
        ahead[link.parent].append(link)
    only_child = {parent for parent, arrows in ahead.items() if len(arrows) == 1}
    entering = [parent for parent in ahead if parent not in rows]
    lanes: list[Hashable] = sorted(entering, key=lambda parent: -len(ahead[parent]))
    lanes += [None] * (most_lanes - len(lanes))
    drawn: list[LaneRow] = []
    linked, follows_a_loner = {*into, *ahead}, False
    for node in nodes:
        if follows_a_loner and node not in linked:  # as most are, and it looks the same
            drawn.append(drawn[-1])
            continue
        follows_a_loner = node not in linked
        arrows = {lanes.index(link.parent): link for link in into[node]}
        for link in arrows.values():
            ahead[link.parent].pop()
        ending = sorted(lane for lane, link in arrows.items() if not ahead[link.parent])
        # A straight line cannot be dashed, and would make a last child look unlike its siblings.
        straight = [n for n in ending if lanes[n] in only_child and not arrows[n].inferred]
        free = [lane for lane, parent in enumerate(lanes) if parent is None]
        to_the_right = [lane for lane in free if lane > min(arrows, default=-1)]
        own = (straight or to_the_right or ending[-1:] or free)[0]
        drawn.append(_row(lanes, own, arrows, ahead))
        for lane in ending:
            lanes[lane] = None
        lanes[own] = node if ahead[node] else None
    return drawn


def _fitting(rows: dict[Hashable, int], links: Iterable[Link], most_lanes: int) -> list[Link]:
    """The links that leave every row a lane for its own node."""

    def span(link: Link) -> int:
        return rows[link.child] - rows.get(link.parent, _ABOVE)

    downward = [link for link in links if link.child in rows and span(link) > 0]
    passing = [0] * len(rows)
    reach: dict[Hashable, int] = {}
    kept: dict[tuple[Hashable, Hashable], Link] = {}
    for link in sorted(downward, key=lambda link: (link.inferred, span(link))):
        start = reach.get(link.parent, rows.get(link.parent, _ABOVE) + 1)
        end = rows[link.child]
        # A parent above the first row needs a lane there even if its child is that row.
        enters = link.parent not in rows and link.parent not in reach
        stretch = range(start, max(end, 1) if enters else end)
        if all(passing[row] < most_lanes - 1 for row in stretch):
            for row in stretch:
                passing[row] += 1
            reach[link.parent] = max(start, stretch.stop)
            kept.setdefault((link.parent, link.child), link)
    return list(kept.values())


def _row(
    lanes: list[Hashable], own: int, arrows: dict[int, Link], ahead: dict[Hashable, list[Link]]
) -> LaneRow:
    left, right = min([own, *arrows]), max([own, *arrows])
    strokes = []
    for lane, parent in enumerate(lanes):
        if lane == own:
            strokes.append(Stroke("*"))
        elif lane in arrows:
            strokes.append(Stroke(_TAPS[bool(ahead[parent]), lane > left, lane < right], parent))
        elif parent is not None:
            strokes.append(Stroke("│" if _any_structural(ahead[parent]) else "┆", parent))
        else:
            strokes.append(_across(lane, own, arrows))
        strokes.append(_across(lane + 0.5, own, arrows))
    while strokes[-1].character == " ":
        strokes.pop()
    return LaneRow(tuple(strokes), 2 * own)


def _across(place: float, own: int, arrows: dict[int, Link]) -> Stroke:
    """The level stretch at `place`, drawn as the nearest arrow that runs through it."""
    through = [lane for lane in arrows if lane < place < own or own < place < lane]
    if not through:
        return Stroke(" ")
    link = arrows[min(through, key=lambda lane: abs(lane - place))]
    return Stroke("╌" if link.inferred else "─", link.parent)


def _any_structural(links: list[Link]) -> bool:
    return any(not link.inferred for link in links)
