"""A window on the session's receipts, and a node's detail and lineage.

The window is paged by key, so its cost never grows.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection, OperationalError

from plateau_bridge.memory.ancestry import Relative, ancestors, descendants
from plateau_bridge.memory.explain import freshness_of
from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import Arrow, Node, arrows_into, get_nodes, knowledge_between
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import (
    Filter,
    Receipt,
    count_receipts,
    get_receipt,
    page_after,
    page_before,
    receipt_detail,
)
from plateau_tui.runtime.section import Section, Trigger, ViewScope

REACH = 80
"""Receipts loaded on each side of the anchor."""
START = 0
_STEPS_BETWEEN_CHECKS = 50_000
MOST_NEIGHBOURS = 12
MOST_RELATIVES = 100


@dataclass(frozen=True)
class GraphRow:
    node: Node
    receipt: Receipt | None
    """None unless the node is a call."""
    freshness: str


@dataclass(frozen=True)
class Graph:
    """Part of a session's graph, ready to draw: its nodes in order, each live or stale."""

    entries: tuple[GraphRow, ...] = ()
    arrows: tuple[Arrow, ...] = ()


def entry_of(db: Connection, disk: Disk, node: Node, receipt: Receipt | None = None) -> GraphRow:
    if receipt is None and node.id > 0:
        receipt = get_receipt(db, node.id)
    return GraphRow(node, receipt, freshness_of(db, disk, node))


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


@dataclass(frozen=True)
class Query:
    words: str = ""
    file: str = ""
    failures: bool = False
    subagents: bool = False
    anchor: int | None = None
    """The node to load around, `START`, or None to follow the end."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.words.strip() or self.file or self.failures or self.subagents)

    def unfiltered(self) -> Query:
        return Query(anchor=self.anchor)


@dataclass(frozen=True)
class ReceiptsView:
    query: Query
    session: str | None = None
    pinned: bool = False
    graph: Graph = Graph()
    total: int = 0
    matching: int = 0
    has_earlier: bool = False
    has_later: bool = False
    abandoned: bool = False
    """Another query came first, and its view follows."""


class ReceiptsSection(Section[ReceiptsView]):
    """Its question is a `Query`."""

    wakes_on = Trigger.STORE | Trigger.SESSION | Trigger.SOURCE | Trigger.STATE
    on_demand = True
    reports_in = "receipts"

    def load(self, scope: ViewScope) -> ReceiptsView:
        view = ReceiptsView(self.question or Query(), scope.session, scope.pinned)
        if view.session is None:
            return view

        def is_unwanted() -> bool:
            return self.stopping.is_set() or (self.question or Query()) != view.query

        with reading(scope.root) as db:
            # A search reads the whole session; the next key must not wait for it.
            db.set_progress_handler(is_unwanted, _STEPS_BETWEEN_CHECKS)
            try:
                return _filled(view, db, Disk(scope.root), view.session)
            except OperationalError as error:
                if "interrupted" not in str(error):
                    raise
                return replace(view, abandoned=True)


def _filled(view: ReceiptsView, db: Connection, disk: Disk, session: str) -> ReceiptsView:
    query = view.query
    wanted = Filter(
        session=session,
        words=query.words,
        file=query.file,
        failures=query.failures,
        subagents=query.subagents,
    )
    anchor = get_nodes(db, [query.anchor]).get(query.anchor) if query.anchor else None
    middle = anchor.receipt if anchor else START if query.anchor == START else None
    before = page_before(db, wanted, None if middle is None else middle + 1, REACH + 1)
    after = [] if middle is None else page_after(db, wanted, middle, REACH + 1)
    receipts = [*before[-REACH:], *after[:REACH]]
    view = replace(view, has_earlier=len(before) > REACH, has_later=len(after) > REACH)

    nodes = get_nodes(db, [receipt.id for receipt in receipts])
    entries = [entry_of(db, disk, nodes[r.id], r) for r in receipts if r.id in nodes]
    total = count_receipts(db, Filter(session=session))
    if query.is_filtered:
        whole = not (view.has_earlier or view.has_later)
        matching = len(receipts) if whole else count_receipts(db, wanted)
        return replace(view, graph=Graph(tuple(entries)), total=total, matching=matching)
    known = _knowledge(db, session, receipts, from_start=not view.has_earlier)
    known += [anchor] if anchor and anchor.id < 0 and anchor.session == session else []
    entries += [entry_of(db, disk, node) for node in known]
    return replace(view, graph=graph_of(db, entries), total=total, matching=total)


def _knowledge(
    db: Connection, session: str, receipts: list[Receipt], *, from_start: bool
) -> list[Node]:
    first = 0 if from_start else receipts[0].id
    return knowledge_between(db, session, first, receipts[-1].id if receipts else 0, unused=0)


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

    def load(self, scope: ViewScope) -> Detail | None:
        return load_detail(scope.root, self.question) if self.question else None


class LineageSection(Section[Lineage]):
    """Its question is a node's id."""

    wakes_on = Trigger.STORE | Trigger.SOURCE
    on_demand = True

    def load(self, scope: ViewScope) -> Lineage:
        node_id, disk = self.question, Disk(scope.root)
        with reading(scope.root) as db:
            above = ancestors(db, node_id, MOST_RELATIVES)
            below = descendants(db, node_id, MOST_RELATIVES)
            nodes = [*get_nodes(db, [node_id]).values(), *(each.node for each in above + below)]
            graph = graph_of(db, [entry_of(db, disk, node) for node in nodes])
        shown = {node.id for node in nodes}
        inside = tuple(arrow for arrow in graph.arrows if arrow.parent in shown)
        return Lineage(node_id, Graph(graph.entries, inside), len(above), len(below))
