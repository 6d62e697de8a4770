"""The vendors' models: their public names, and list prices from inside genai-prices."""

from __future__ import annotations

from datetime import datetime, timezone
from functools import lru_cache

from plateau_bridge.model.events import ModelStep, Usage
from plateau_core.clock import DAY

BAND = 8000  # tokens of context. Prices step up at multiples of it.
# A family, then only versions and the words that vendors use, so that a private suffix is left off.
_FAMILIES = r"gpt|o[1-9]|codex|gemini|gemma|llama|qwen|deepseek|(?:mi|code|dev)stral|grok|kimi|glm"
_VARIANTS = "mini|nano|pro|flash|lite|codex|coder|max|turbo|preview|latest|instruct|chat|large"
PUBLIC_MODEL = (
    r"claude-[A-Za-z0-9.\[\]-]{1,50}"
    rf"|(?<![A-Za-z0-9])(?:{_FAMILIES})[\d.]{{0,4}}"
    rf"(?:-(?:[kvr]?\d[\d.]{{0,7}}[a-z]?|{_VARIANTS})(?![A-Za-z0-9])){{0,4}}(?![A-Za-z0-9])"
)


def step_cost(step: ModelStep) -> float | None:
    recorded = step.usage.cost
    return usage_cost(step.usage, step.model, step.time) if recorded is None else recorded


def usage_cost(usage: Usage, model: str, time: float, requests: int = 1) -> float | None:
    """In dollars, for the tokens of that many requests. None if the model has no known price."""
    rates = rates_of(model, int(time / DAY), max(usage.context // requests - 1, 0) // BAND)
    return cost_at(rates, usage) if rates else None


def cost_at(rates: tuple[float, ...], usage: Usage) -> float:
    hour = usage.cache_write_hour
    tokens = (usage.fresh, usage.cache_write - hour, hour, usage.cache_read, usage.output)
    return sum(n * rate for n, rate in zip(tokens, rates, strict=True))


@lru_cache(maxsize=4096)
def rates_of(model: str, day: int, band: int) -> tuple[float, ...] | None:
    """Dollars a token: fresh, cached, cached for an hour, read from cache, output."""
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
            reached = [tier.price for tier in price.tiers if tier.start <= band * BAND]
            price = reached[-1] if reached else price.base
        return otherwise if price is None else float(price) / 1e6

    fresh = rate("input_mtok", 0)
    written = rate("cache_write_mtok", fresh)
    hour, read = rate("cache_write_1h_mtok", written), rate("cache_read_mtok", fresh)
    return fresh, written, hour, read, rate("output_mtok", 0)
