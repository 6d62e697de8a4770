"""The carry rule, applied to a recorded session."""

from __future__ import annotations

from sqlite3 import Connection

from plateau_bridge.memory.ancestry import arrows_above
from plateau_bridge.memory.carry import Placed, carry
from plateau_bridge.memory.graph import ACTION, Node, get_nodes
from plateau_bridge.memory.naming import holders_of, matches, named
from plateau_bridge.memory.notes import open_request
from plateau_bridge.memory.terms import Terms
from plateau_bridge.store import memory_tables

_STARTS = 40  # the newest calls of the open request
_ANCESTORS = 300
_NOW, _EARLIER = 2, 1


def carried_knowledge(db: Connection, session: str) -> list[Node]:
    """What the open request descends from, nearest first. A compaction leaves no turn in reach."""
    request = open_request(db, session)
    starts = _work_on(db, session, request)
    asked_about = _named_by(db, session, request) if request else []
    arrows = [
        (each.parent, each.child) for _, each in arrows_above(db, starts + asked_about, _ANCESTORS)
    ]
    if request:
        arrows += [(node, request.id) for node in asked_about]
        starts.append(request.id)
    nodes = get_nodes(db, {end for arrow in arrows for end in arrow})
    current = set(starts)
    placed = {
        key: Placed(
            _NOW if key in current else _EARLIER, node.kind not in (ACTION, memory_tables.REQUEST)
        )
        for key, node in nodes.items()
    }
    return [nodes[key] for key in carry(placed, arrows, _NOW, window=0).carried]


def _work_on(db: Connection, session: str, request: Node | None) -> list[int]:
    """The request's statements and calls, newest first."""
    given = {"session": session, "request": int(request.name) if request else None, "most": _STARTS}
    decisions = db.execute(
        "SELECT -id FROM (SELECT id, request FROM knowledge WHERE session = :session"
        " AND kind = 'decision' ORDER BY last_receipt DESC LIMIT :most) WHERE request IS :request",
        given,
    ).fetchall()
    calls = db.execute(
        "SELECT id FROM (SELECT id, request FROM receipts WHERE session = :session"
        " ORDER BY id DESC LIMIT :most) WHERE request IS :request",
        given,
    ).fetchall()
    return [node for (node,) in decisions + calls]


def _named_by(db: Connection, session: str, request: Node) -> list[int]:
    terms = Terms(request.text)
    found = named(matches(holders_of(db, session, [terms]), terms, request.receipt + 1))
    return [-match.node for match in found if match.node < -request.id]
