"""Why a node is there: its detail with its own arrows, and its whole lineage."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.memory.ancestry import Relative, ancestors, descendants
from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import Arrow, get_nodes
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import receipt_detail
from plateau_tui.view.graph import Graph, GraphRow, entry_of, graph_of
from plateau_tui.view.section import Focus, Section, Trigger

MOST_NEIGHBOURS = 12
MOST_RELATIVES = 100


@dataclass(frozen=True)
class Neighbour:
    entry: GraphRow
    arrow: Arrow


@dataclass(frozen=True)
class Detail:
    entry: GraphRow
    request: str
    causes: tuple[Neighbour, ...]
    """The most telling first: a request is behind every call."""
    effects: tuple[Neighbour, ...]
    has_more_effects: bool


@dataclass(frozen=True)
class Lineage:
    node: int
    graph: Graph
    ancestors: int = 0
    descendants: int = 0


def load_detail(root: Path, node_id: int) -> Detail | None:
    disk = Disk(root)
    with reading(root) as db:
        node = get_nodes(db, [node_id]).get(node_id)
        if node is None:
            return None
        call = receipt_detail(db, node_id) if node_id > 0 else None
        causes = _neighbours(db, disk, ancestors(db, node_id, MOST_NEIGHBOURS))
        effects = _neighbours(db, disk, descendants(db, node_id, MOST_RELATIVES))
        return Detail(
            entry_of(db, disk, node),
            call.request if call else "",
            tuple(causes),
            tuple(effects[:MOST_NEIGHBOURS]),
            len(effects) > MOST_NEIGHBOURS,
        )


def _neighbours(db: Connection, disk: Disk, relatives: list[Relative]) -> list[Neighbour]:
    nearest = [relative for relative in relatives if relative.depth == 1]
    # What led on to something else goes before a name that a call only happened to reveal.
    leading = {relative.arrow.parent for relative in relatives if relative.depth == 2}
    nearest.sort(key=lambda each: each.arrow.child < 0 and each.node.id not in leading)
    return [Neighbour(entry_of(db, disk, each.node), each.arrow) for each in nearest]


class DetailSection(Section[Detail | None]):
    """Its question is a node's id, or None while no detail is on the screen."""

    wakes_on = Trigger.STORE | Trigger.SOURCE
    on_demand = True

    def load(self, scope: Focus) -> Detail | None:
        return load_detail(scope.root, self.question) if self.question else None


class LineageSection(Section[Lineage]):
    """Its question is a node's id."""

    wakes_on = Trigger.STORE | Trigger.SOURCE
    on_demand = True

    def load(self, scope: Focus) -> Lineage:
        node_id, disk = self.question, Disk(scope.root)
        with reading(scope.root) as db:
            above = ancestors(db, node_id, MOST_RELATIVES)
            below = descendants(db, node_id, MOST_RELATIVES)
            nodes = [*get_nodes(db, [node_id]).values(), *(each.node for each in above + below)]
            graph = graph_of(db, [entry_of(db, disk, node) for node in nodes])
        shown = {node.id for node in nodes}
        inside = tuple(arrow for arrow in graph.arrows if arrow.parent in shown)
        return Lineage(node_id, Graph(graph.entries, inside), len(above), len(below))
