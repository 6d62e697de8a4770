"""A window on the session's receipts. It is paged by key, so its cost never grows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from sqlite3 import Connection, OperationalError

from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import Node, get_nodes, knowledge_between
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, Receipt, count_receipts, page_after, page_before
from plateau_tui.view.graph import Graph, entry_of, graph_of
from plateau_tui.view.section import Focus, Section, Trigger

REACH = 80
"""Receipts loaded on each side of the anchor."""
START = 0
_STEPS_BETWEEN_CHECKS = 50_000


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
    graph: Graph = Graph()  # noqa: RUF009
    total: int = 0
    matching: int = 0
    has_earlier: bool = False
    has_later: bool = False
    abandoned: bool = False
    """Another query came first, and its view follows."""


class ReceiptsSection(Section[ReceiptsView]):
    """Its question is a `Query`."""

    wakes_on = Trigger.STORE | Trigger.SESSION | Trigger.SOURCE | Trigger.STATE

    def load(self, scope: Focus) -> ReceiptsView:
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
