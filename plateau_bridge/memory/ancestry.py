"""Walking the graph from a node, nearest first and never past a limit."""

from __future__ import annotations

from collections.abc import Collection
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.memory.graph import Arrow, Node, arrows_from, arrows_into, get_nodes

LIMIT = 200


class Relative(NamedTuple):
    node: Node
    depth: int
    arrow: Arrow  # the one by which the walk reached it


def ancestors(db: Connection, node: int, limit: int = LIMIT) -> list[Relative]:
    reached: dict[int, tuple[int, Arrow]] = {}
    for depth, arrow in arrows_above(db, [node], limit):
        if arrow.parent != node:
            reached.setdefault(arrow.parent, (depth, arrow))
    return _relatives(db, reached, limit)


def arrows_above(db: Connection, starts: Collection[int], limit: int) -> list[tuple[int, Arrow]]:
    """The arrows into `starts`, then into their parents, until `limit` ancestors are reached."""
    found: list[tuple[int, Arrow]] = []
    seen, level, depth = set(starts), list(starts), 0
    while level and len(seen) - len(starts) < limit:
        depth += 1
        arrows = sorted(
            arrows_into(db, level), key=lambda arrow: (not arrow.inferred, -abs(arrow.parent))
        )
        found += [(depth, arrow) for arrow in arrows]
        level = [
            each for each in dict.fromkeys(arrow.parent for arrow in arrows) if each not in seen
        ]
        seen.update(level)
    return found


def descendants(db: Connection, node: int, limit: int = LIMIT) -> list[Relative]:
    reached: dict[int, tuple[int, Arrow]] = {}
    queue = [(node, 0)]
    for parent, depth in queue:
        if len(reached) >= limit:
            break
        for arrow in arrows_from(db, parent, limit):
            if arrow.child != node and arrow.child not in reached:
                reached[arrow.child] = (depth + 1, arrow)
                queue.append((arrow.child, depth + 1))
    return _relatives(db, reached, limit)


def _relatives(db: Connection, reached: dict[int, tuple[int, Arrow]], limit: int) -> list[Relative]:
    nearest = list(reached)[:limit]
    nodes = get_nodes(db, nearest)
    return [Relative(nodes[each], *reached[each]) for each in nearest if each in nodes]
