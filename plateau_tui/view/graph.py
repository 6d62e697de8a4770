"""Part of a session's graph, ready to draw: its nodes in order, each live or stale."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from sqlite3 import Connection

from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import Arrow, Node, arrows_into
from plateau_bridge.store import memory_tables
from plateau_bridge.store.receipts import Receipt, get_receipt


@dataclass(frozen=True)
class GraphRow:
    node: Node
    receipt: Receipt | None
    """None unless the node is a call."""
    freshness: str


@dataclass(frozen=True)
class Graph:
    entries: tuple[GraphRow, ...] = ()
    arrows: tuple[Arrow, ...] = ()


def entry_of(db: Connection, disk: Disk, node: Node, receipt: Receipt | None = None) -> GraphRow:
    if receipt is None and node.id > 0:
        receipt = get_receipt(db, node.id)
    return GraphRow(node, receipt, disk.freshness(node.file, node.file_hash))


def graph_of(db: Connection, entries: Iterable[GraphRow]) -> Graph:
    """The entries as they happened, with the arrows into them."""
    by_id = {entry.node.id: entry for entry in entries}
    arrows = arrows_into(db, by_id)
    # A call that waits for its subagent is recorded after that agent's calls; draw it before them.
    starts: dict[int, int] = {}
    for arrow in arrows:
        if arrow.kind == memory_tables.SPAWNED and arrow.child < starts.get(
            arrow.parent, arrow.parent
        ):
            starts[arrow.parent] = arrow.child
    ordered = sorted(by_id.values(), key=lambda entry: _place(entry.node, starts))
    return Graph(tuple(ordered), tuple(arrows))


def _place(node: Node, starts: Mapping[int, int]) -> tuple[int, int, int]:
    if node.id in starts:
        return starts[node.id], -1, node.id
    if node.id > 0:
        return node.id, 0, 0
    return node.receipt, 2 if node.is_stated else 1, -node.id
