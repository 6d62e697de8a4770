"""The session's turns, the calls of those that are unfolded, and what each cost."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection

from plateau_bridge.sessions.cost import Costs, costs_by_request
from plateau_bridge.sessions.turns import (
    SeenCheck,
    Turn,
    all_turns,
    last_turns,
    latest_checks,
    shown_turns,
)
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Receipt, calls_of_turn
from plateau_tui.runtime.section import Section, Trigger, ViewScope

MOST_CALLS = 2000
_CALLS_UNDER_WAY = 3
_CALLS_AT_FIRST = 1000


@dataclass(frozen=True)
class Repeats:
    """The calls of one turn that did the same thing to the same subject."""

    first: int
    last: Receipt
    count: int


@dataclass(frozen=True)
class TurnsView:
    session: str | None = None
    pinned: bool = False
    turns: Sequence[Turn] = ()
    checks: Sequence[SeenCheck] = ()
    """Each command's last run, newest first."""
    unfolded: Mapping[int, Sequence[Repeats]] = field(default_factory=dict)
    under_way: Sequence[Repeats] = ()
    """The latest calls of a last turn that has not ended."""
    is_partial: bool = False
    """Only the end of a long session, for the first frame. The next load is whole."""

    @property
    def unbacked_claim(self) -> str:
        """That of the last turn to edit code, until a later check passes."""
        for turn in reversed(self.turns):
            if turn.unbacked_claim or any(edit.is_code for edit in turn.edits):
                return turn.unbacked_claim
            if any(check.outcome == "ok" for check in turn.checks):
                break
        return ""


class TurnsSection(Section[TurnsView]):
    """Its question is the requests to unfold."""

    wakes_on = Trigger.STORE | Trigger.SESSION
    _has_shown = False

    def load(self, scope: ViewScope) -> TurnsView:
        if (session := scope.session) is None:
            return TurnsView()
        with reading(scope.root) as db:
            db.execute("BEGIN")  # one view of the store for all these queries
            last = [] if self._has_shown else last_turns(db, session, _CALLS_AT_FIRST)
            turns, self._has_shown = shown_turns(last or all_turns(db, session)), True
            unfolded = {
                turn.request: grouped(calls_of_turn(db, session, turn.request, MOST_CALLS))
                for turn in turns
                if turn.request in (self.question or ())
            }
            under_way = _under_way(db, session, turns[-1]) if turns else ()
        checks = latest_checks(turns)
        return TurnsView(session, scope.pinned, turns, checks, unfolded, under_way, bool(last))


def _under_way(db: Connection, session: str, turn: Turn) -> list[Repeats]:
    if turn.ended_on_reply or not turn.calls:
        return []
    calls = calls_of_turn(db, session, turn.request, _CALLS_UNDER_WAY)
    return [Repeats(call.id, call, 1) for call in calls]


def grouped(calls: Iterable[Receipt]) -> list[Repeats]:
    """Each group stands where its last call came, so a check stays below the edits before it."""
    groups: dict[tuple[str, ...], Repeats] = {}
    for call in calls:
        key = (call.agent, call.kind, call.tool * (call.kind == "tool"), call.target)
        before = groups.pop(key, Repeats(call.id, call, 0))
        groups[key] = Repeats(before.first, call, before.count + 1)
    return list(groups.values())


@dataclass(frozen=True)
class CostView:
    session: str | None
    costs: Costs


class CostSection(Section[CostView]):
    """Apart from the turns, since the price list would delay the first frame."""

    wakes_on = Trigger.STORE | Trigger.SESSION
    on_demand = True

    def load(self, scope: ViewScope) -> CostView:
        if scope.session is None:
            return CostView(None, {})
        with reading(scope.root) as db:
            return CostView(scope.session, costs_by_request(db, scope.session))
