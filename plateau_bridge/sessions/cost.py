"""What a session's steps cost: as the host recorded it, or else at list prices."""

from __future__ import annotations

from collections.abc import Mapping
from sqlite3 import Connection

from plateau_bridge.model.prices import BAND, rates_of
from plateau_core.clock import DAY

_SPENT = f"""SELECT request, model, CAST(time / {DAY} AS INTEGER) AS day,
        (context - 1) / {BAND} AS band, sum(cost),
        total(context - cache_write - cache_read), total(cache_write - cache_write_hour),
        total(cache_write_hour), total(cache_read), total(output)
    FROM steps WHERE session = ? GROUP BY request, model, day, band, cost IS NULL"""

Costs = Mapping[int | None, float | None]


def costs_by_request(db: Connection, session: str) -> Costs:
    """In dollars, subagents included. None where any step's model has no known price."""
    costs: dict[int | None, float | None] = {}
    for request, model, day, band, cost, *tokens in db.execute(_SPENT, (session,)).fetchall():
        if cost is None and (rates := rates_of(model, day, band)):
            cost = sum(n * rate for n, rate in zip(tokens, rates, strict=True))
        so_far = costs.get(request, 0.0)
        costs[request] = None if cost is None or so_far is None else so_far + cost
    return costs


def total_cost(costs: Costs) -> float | None:
    known = [cost for cost in costs.values() if cost is not None]
    return sum(known) if known and len(known) == len(costs) else None


def session_cost(db: Connection, session: str) -> float | None:
    return total_cost(costs_by_request(db, session))


def dollars(cost: float | None) -> str:
    """With a tilde, since it is an estimate; nothing if it is unknown."""
    if cost is None:
        return ""
    return f"~${cost:,.0f}" if cost >= 100 or not cost else f"~${max(cost, 0.01):.2f}"
