"""Nodes and arrows as people and agents see them. Every query is bounded."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.store import memory_tables
from plateau_core.errors import PlateauError

ACTION = "action"
_SHOWN_KINDS = {
    memory_tables.CLAIM: memory_tables.FACT,
    memory_tables.DEAD_END: memory_tables.DECISION,
}
_PLAIN_REASONS = {
    memory_tables.ASKED: "made for this request",
    memory_tables.SPAWNED: "made by the subagent that it started",
    memory_tables.REVEALED: "revealed by this call",
    memory_tables.CHECKED: "checks this edit",
    memory_tables.APPLIED: "applies this decision",
}
KNOWLEDGE_COLUMNS = (
    "-id, kind, text, session, agent, time, receipt, last_receipt, path, file_hash,"
    " coalesce(state, ''), name"
)
ACTION_COLUMNS = (
    f"id, '{ACTION}', CASE target WHEN tool THEN tool ELSE tool || ' ' || target END,"
    " session, agent, time, id, id, coalesce(file, ''), hash, outcome, ''"
)
_MAX_PARAMETERS = 500


class Node(NamedTuple):
    id: int  # a receipt's id, or minus the id of a knowledge node
    stored_kind: str
    text: str
    session: str
    agent: str
    time: float
    receipt: int  # the call itself, the call that revealed it, or the last call before it
    last_receipt: int
    file: str
    file_hash: str | None
    state: str  # of a call: ok or fail; of an error: open, superseded or resolved
    name: str

    @property
    def key(self) -> str:
        return key_of(self.id)

    @property
    def kind(self) -> str:
        """request, action, fact, symbol, error or decision."""
        return _SHOWN_KINDS.get(self.stored_kind, self.stored_kind)

    @property
    def is_stated(self) -> bool:
        """Somebody said it; no call measured it."""
        return self.stored_kind in memory_tables.STATED

    @property
    def label(self) -> str:
        """One line that stands by itself."""
        if self.stored_kind in (memory_tables.SYMBOL, memory_tables.FACT):
            return f"{self.file}: {self.text}"
        return f"dead end: {self.text}" if self.stored_kind == memory_tables.DEAD_END else self.text


class Arrow(NamedTuple):
    parent: int
    child: int
    kind: str  # asked, spawned, revealed, named, checked or applied
    inferred: bool  # drawn from wording or order, where the others follow from the record
    shared: str  # the words that the two ends have in common
    stated: str  # what the agent said before the call, if the child is one

    @property
    def basis(self) -> str:
        """Why we drew it."""
        return (
            f"names {self.shared}"
            if self.kind == memory_tables.NAMED
            else _PLAIN_REASONS[self.kind]
        )

    @property
    def reason(self) -> str:
        """The agent's own words where it gave any."""
        return self.stated or self.basis


def key_of(node: int) -> str:
    """`r12` for a receipt, `k7` for knowledge."""
    return f"r{node}" if node > 0 else f"k{-node}"


def parse_key(key: str) -> int:
    match = re.fullmatch(r"\[?([rk]?)([0-9]{1,15})\]?", key.strip().lower())
    if not match:
        raise PlateauError(f"{key!r} is not a receipt", fix="write it as r12")
    return -int(match[2]) if match[1] == "k" else int(match[2])


def _chunks(ids: Iterable[int]) -> list[str]:
    listed = [str(int(each)) for each in ids]
    starts = range(0, len(listed), _MAX_PARAMETERS)
    return [", ".join(listed[start : start + _MAX_PARAMETERS]) for start in starts]


def get_nodes(db: Connection, ids: Collection[int]) -> dict[int, Node]:
    queries = [
        f"SELECT {columns} FROM {table} WHERE id IN ({chunk})"
        for columns, table, sign in (
            (ACTION_COLUMNS, "receipts", 1),
            (KNOWLEDGE_COLUMNS, "knowledge", -1),
        )
        for chunk in _chunks(each * sign for each in ids if each * sign > 0)
    ]
    return {row[0]: Node(*row) for query in queries for row in db.execute(query)}


def _arrows(db: Connection, condition: str) -> list[Arrow]:
    rows = db.execute(
        "SELECT parent, child, arrows.kind, inferred, shared, coalesce(reason, '') FROM arrows"
        f" LEFT JOIN receipts ON id = child WHERE {condition}"
    )
    return [
        Arrow(parent, child, kind, bool(inferred), *rest)
        for parent, child, kind, inferred, *rest in rows
    ]


def arrows_into(db: Connection, ids: Iterable[int]) -> list[Arrow]:
    return [arrow for chunk in _chunks(ids) for arrow in _arrows(db, f"child IN ({chunk})")]


def arrows_from(db: Connection, node: int, limit: int) -> list[Arrow]:
    return _arrows(db, f"parent = {int(node)} ORDER BY child LIMIT {int(limit)}")


def knowledge_between(
    db: Connection, session: str, first: int, last: int, *, unused: int = 2, limit: int = 5000
) -> list[Node]:
    """The nodes to draw after the receipts `first` to `last`, in order; 0 is before any call.

    A read reveals dozens of names: those that something descends from are all here, and at most
    `unused` others a call.
    """
    rows = db.execute(
        f"SELECT {KNOWLEDGE_COLUMNS}, EXISTS (SELECT 1 FROM arrows WHERE parent = -id)"
        " FROM knowledge INDEXED BY knowledge_by_place"
        " WHERE session = ? AND receipt BETWEEN ? AND ? AND kind != ? ORDER BY receipt, id",
        (session, first, last, memory_tables.NEXT),
    )
    nodes: list[Node] = []
    spare: dict[int, int] = {}
    for *columns, has_children in rows:
        kind, receipt = columns[1], columns[6]
        if kind in (memory_tables.SYMBOL, memory_tables.FACT) and not has_children:
            spare[receipt] = spare.get(receipt, 0) + 1
            if spare[receipt] > unused:
                continue
        nodes.append(Node(*columns))
        if len(nodes) == limit:
            break
    return nodes
