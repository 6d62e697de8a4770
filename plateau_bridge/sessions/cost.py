"""What a session's steps would cost at list prices, from the price list inside genai-prices."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from functools import lru_cache
from sqlite3 import Connection

from plateau_bridge.model.events import ModelStep
from plateau_core.clock import DAY

_BAND = 8000  # tokens of context. Prices step up at multiples of it.
_SPENT = f"""SELECT request, model, CAST(time / {DAY} AS INTEGER) AS day,
        (context - 1) / {_BAND} AS band,
        total(context - cache_write - cache_read), total(cache_write - cache_write_hour),
        total(cache_write_hour), total(cache_read), total(output)
    FROM steps WHERE session = ? GROUP BY request, model, day, band"""

Costs = Mapping[int | None, float | None]


def costs_by_request(db: Connection, session: str) -> Costs:
    """In dollars, subagents included. None where any step's model has no known price."""
    costs: dict[int | None, float | None] = {}
    for request, model, day, band, *tokens in db.execute(_SPENT, (session,)).fetchall():
        rates, so_far = _rates(model, day, band), costs.get(request, 0.0)
        if rates is None or so_far is None:
            costs[request] = None
        else:
            costs[request] = so_far + sum(n * rate for n, rate in zip(tokens, rates, strict=True))
    return costs


def step_cost(step: ModelStep) -> float | None:
    """For one who reads a transcript without the store."""
    usage, hour = step.usage, step.usage.cache_write_hour
    rates = _rates(step.model, int(step.time / DAY), max(usage.context - 1, 0) // _BAND)
    tokens = (usage.fresh, usage.cache_write - hour, hour, usage.cache_read, usage.output)
    return sum(n * rate for n, rate in zip(tokens, rates, strict=True)) if rates else None


def total_cost(costs: Costs) -> float | None:
    known = [cost for cost in costs.values() if cost is not None]
    return sum(known) if known and len(known) == len(costs) else None


def session_cost(db: Connection, session: str) -> float | None:
    return total_cost(costs_by_request(db, session))


def dollars(cost: float | None) -> str:
    """With a tilde, since it is an estimate; nothing if it is unknown."""
    if cost is None:
        return ""
    return f"~${cost:,.0f}" if cost >= 100 else f"~${max(cost, 0.01):.2f}"


@lru_cache(maxsize=4096)
def _rates(model: str, day: int, band: int) -> tuple[float, ...] | None:
    """Dollars a token, in the order of `_SPENT`."""
    if not model:
        return None
    from genai_prices import Usage, calc_price  # a quarter of a second
    from genai_prices.types import TieredPrices

    try:
        noon = datetime.fromtimestamp((day + 0.5) * DAY, timezone.utc)
        prices = calc_price(Usage(), model, genai_request_timestamp=noon).model_price
    except (LookupError, ValueError):
        return None

    def rate(name: str, otherwise: float) -> float:
        price = getattr(prices, name, None)
        if isinstance(price, TieredPrices):
            reached = [tier.price for tier in price.tiers if tier.start <= band * _BAND]
            price = reached[-1] if reached else price.base
        return otherwise if price is None else float(price) / 1e6

    fresh = rate("input_mtok", 0)
    written = rate("cache_write_mtok", fresh)
    hour, read = rate("cache_write_1h_mtok", written), rate("cache_read_mtok", fresh)
    return fresh, written, hour, read, rate("output_mtok", 0)
