"""Lifting: drawing the arrows into every call and statement that awaits them. On the hook path."""

from __future__ import annotations

from plateau_bridge.memory.definitions import is_prose
from plateau_bridge.memory.failures import command_of
from plateau_bridge.memory.knowledge import add_arrow, find_node
from plateau_bridge.memory.naming import Match, holders_of, matches, named
from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.model.events import AGENT, COMMAND, EDIT, READ, TEST
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection
    from typing import Any

    from plateau_bridge.memory.naming import Holders

MAX_CHECKED = 4
MAX_APPLIED = 3
_LOOKBACK = 80  # calls
_EVERYDAY = 8  # a word in this many of those calls, such as the project's name, names nothing
_BATCH = 200


class _Call:
    COLUMNS = "id, agent, agent_id, kind, target, reason, file, request, step, outcome = 'fail'"

    def __init__(self, row: tuple[Any, ...]) -> None:
        self.id, self.agent, self.agent_id, self.kind, self.target = row[:5]
        self.reason, self.file, self.request, self.step, self.failed = row[5:]
        self.wording = f"{self.reason} {self.target}".lower()

    def terms(self, names: str) -> Terms:
        terms = Terms(
            self.reason if self.target == self.file else f"{self.reason} {self.target}", names
        )
        terms.files += [self.file] if self.file else []
        terms.prose = self.reason
        terms.quoted.update(map(term_of, names.split()) if self.kind != EDIT else ())
        return terms


def lift_arrows(db: Connection, session: str, batches: int = 1_000_000) -> None:
    """Draw what is pending, oldest first. A hook limits the batches; the rest waits its turn."""
    for _ in range(batches):
        with transaction(db):
            _lift_statements(db, session)
            pending = db.execute(
                "SELECT receipt, names FROM motives INDEXED BY motives_pending"
                " WHERE session = ? AND pending ORDER BY receipt LIMIT ?",
                (session, _BATCH),
            ).fetchall()
            _lift_calls(db, session, dict(pending))
        if len(pending) < _BATCH:
            return


def _lift_calls(db: Connection, session: str, pending: dict[int, str]) -> None:
    if not pending:
        return
    db.executemany("UPDATE motives SET pending = 0 WHERE receipt = ?", zip(pending))
    db.executemany("DELETE FROM arrows WHERE child = ?", zip(pending))
    calls = dict(_with_those_before(db, session, list(pending)))
    terms = {call: call.terms(pending[call.id]) for call in calls}
    holders = holders_of(db, session, terms.values())
    requests = {
        request: find_node(db, session, memory_tables.REQUEST, "", str(request))
        for request in {call.request for call in calls}
    }
    has_decided = db.execute(
        "SELECT 1 FROM knowledge WHERE session = ? AND kind = ?", (session, memory_tables.DECISION)
    ).fetchone()
    for call, before in calls.items():
        _link_origin(db, session, call, requests[call.request])
        if call.kind == TEST:
            _link_edits(db, call, before)
        first = _first_sibling(call, before)
        candidates = _candidates(holders, terms[call], first, before)
        if has_decided and call.kind in (EDIT, COMMAND):
            _link_decisions(db, session, call, before, candidates)
        _link_named(db, call.id, candidates)
        if call.kind == READ and call.file and before:
            _link_blame(db, session, call, since=before[-5:][0].id, first=first)


def _with_those_before(
    db: Connection, session: str, receipts: list[int]
) -> Iterator[tuple[_Call, list[_Call]]]:
    """Pending calls mostly follow one another, so they are read a stretch at a time."""
    places: dict[int, int] = {}
    for receipt in receipts:
        if receipt not in places:
            later = db.execute(
                f"SELECT {_Call.COLUMNS} FROM receipts WHERE session = ? AND id > ? AND id <= ?"
                " ORDER BY id LIMIT ?",
                (session, receipt, receipts[-1], _BATCH),
            ).fetchall()
            stretch = [*_calls_up_to(db, session, receipt), *map(_Call, later)]
            places = {call.id: place for place, call in enumerate(stretch)}
        if (place := places.get(receipt)) is not None:
            yield stretch[place], stretch[max(place + 1 - _LOOKBACK, 0) : place]


def _calls_up_to(db: Connection, session: str, receipt: int) -> list[_Call]:
    rows = db.execute(
        f"SELECT {_Call.COLUMNS} FROM receipts WHERE session = ? AND id <= ?"
        " ORDER BY id DESC LIMIT ?",
        (session, receipt, _LOOKBACK),
    ).fetchall()
    return list(map(_Call, reversed(rows)))


def _link_origin(db: Connection, session: str, call: _Call, request: int | None) -> None:
    """The request's node, or the spawning call, which may be recorded before its calls or after."""
    if request and not call.agent_id:
        add_arrow(db, -request, call.id, memory_tables.ASKED, inferred=False)
    spawns = (
        "SELECT parent.id, child.id FROM subagents"
        " JOIN receipts parent ON parent.call_id = subagents.call_id"
        " JOIN receipts child ON child.session = subagents.session"
        " AND child.agent_id = subagents.agent_id AND child.agent_id != ''"
        " WHERE subagents.session = ? AND "
    )
    sides = ["child.id = ?"] * bool(call.agent_id) + ["parent.id = ?"] * (call.kind == AGENT)
    for side in sides:
        for parent, child in db.execute(spawns + side, (session, call.id)).fetchall():
            add_arrow(db, parent, child, memory_tables.SPAWNED, inferred=False)


def _link_edits(db: Connection, test: _Call, before: list[_Call]) -> None:
    """The last edit of each file since this same test last ran."""
    command = command_of(TEST, test.target)
    edits: dict[str, int] = {}
    for call in reversed(before):
        if len(edits) == MAX_CHECKED or (
            call.kind == TEST and command_of(TEST, call.target) == command
        ):
            break
        file = call.file or call.target
        if call.kind == EDIT and not call.failed and (not is_prose(file) or file.endswith(".json")):
            edits.setdefault(file, call.id)
    for edit in edits.values():
        add_arrow(db, edit, test.id, memory_tables.CHECKED, inferred=True)


def _first_sibling(call: _Call, before: list[_Call]) -> int:
    """Calls of one reply run side by side, so none was made for what another revealed."""
    siblings = [each.id for each in before if each.step == call.step] if call.step else []
    return int(siblings[0] if siblings else call.id)


def _candidates(holders: Holders, terms: Terms, first: int, before: list[_Call]) -> list[Match]:
    def is_everyday(word: str) -> bool:
        return len([each for each in before if word in each.wording]) >= _EVERYDAY

    return matches(holders, terms, first, is_everyday)


def _link_named(db: Connection, child: int, candidates: list[Match]) -> None:
    for match in named(candidates) if candidates else ():
        add_arrow(db, -match.node, child, memory_tables.NAMED, inferred=True, shared=match.shared)


def _link_decisions(
    db: Connection, session: str, call: _Call, before: list[_Call], candidates: list[Match]
) -> None:
    """A decision is applied by the turn's next edit, and by acts of the turn that share a word."""
    shared = {match.node: match.shared for match in candidates}
    decisions = db.execute(
        "SELECT id, receipt, request, agent FROM knowledge INDEXED BY knowledge_by_kind"
        " WHERE session = ? AND kind = ? AND last_receipt < ? ORDER BY last_receipt DESC LIMIT ?",
        (session, memory_tables.DECISION, call.id, MAX_APPLIED),
    ).fetchall()
    for node, receipt, request, agent in decisions:
        edits = [each.id for each in before if each.kind == EDIT and each.agent == call.agent]
        is_next_edit = call.kind == EDIT and receipt >= max(edits, default=0)
        if (request, agent) == (call.request, call.agent) and (is_next_edit or node in shared):
            add_arrow(
                db,
                -node,
                call.id,
                memory_tables.APPLIED,
                inferred=True,
                shared=shared.get(node, ""),
            )


def _link_blame(db: Connection, session: str, read: _Call, since: int, first: int) -> None:
    """Opening a file that a failure has just pointed at."""
    row = db.execute(
        "SELECT id FROM sightings JOIN knowledge INDEXED BY knowledge_by_kind"
        " ON knowledge.session = sightings.session AND kind = ?"
        " AND last_receipt = sightings.receipt"
        " WHERE sightings.session = ? AND sightings.receipt BETWEEN ? AND ?"
        " AND sightings.path = ? AND how = ?"
        " ORDER BY knowledge.path = sightings.path DESC, id DESC",
        (memory_tables.ERROR, session, since, first - 1, read.file, memory_tables.BLAMED),
    ).fetchone()
    if row:
        add_arrow(db, -row[0], read.id, memory_tables.NAMED, inferred=True, shared=read.file)


def _lift_statements(db: Connection, session: str) -> None:
    rows = db.execute(
        "SELECT id, kind, text, receipt, request FROM knowledge INDEXED BY knowledge_pending"
        " WHERE session = ? AND pending ORDER BY id",
        (session,),
    ).fetchall()
    for node, kind, text, receipt, request in rows:
        terms = Terms(text)
        if kind == memory_tables.DECISION:
            receipt = _move_before_its_edit(db, session, node, terms, receipt, request)
        elif db.execute(
            "SELECT 1 FROM receipts WHERE id = ? AND request IS ?", (receipt, request)
        ).fetchone():
            add_arrow(db, receipt, -node, memory_tables.REVEALED, inferred=True)
        earlier = [
            match
            for match in matches(holders_of(db, session, [terms]), terms, receipt + 1)
            if match.node < node or match.kind not in memory_tables.STATED
        ]
        _link_named(db, -node, earlier)
        db.execute("UPDATE knowledge SET pending = 0 WHERE id = ?", (node,))


def _move_before_its_edit(
    db: Connection, session: str, node: int, terms: Terms, receipt: int, request: int | None
) -> int:
    """A decision reported at the end of its turn belongs before the edit that carried it out."""
    following = db.execute(
        "SELECT request FROM receipts WHERE session = ? AND id > ? ORDER BY id", (session, receipt)
    ).fetchone()
    if following and following[0] == request:
        return receipt
    calls = _calls_up_to(db, session, receipt)
    for position, call in enumerate(calls):
        if call.kind != EDIT or call.request != request:
            continue
        row = db.execute("SELECT names FROM motives WHERE receipt = ?", (call.id,)).fetchone()
        shared = call.terms(row[0] if row else "").spelling.keys() & terms.spelling.keys()
        if len(shared) > 1 or shared & terms.exact or terms.names_file(call.file or ""):
            place = calls[position - 1].id if position else call.id - 1
            db.execute(
                "UPDATE knowledge SET receipt = ?, last_receipt = ? WHERE id = ?",
                (place, place, node),
            )
            db.execute("UPDATE motives SET pending = 1 WHERE receipt = ?", (call.id,))
            return int(place)
    return receipt
