"""The vendors' models: their public names, and list prices from inside genai-prices."""

from __future__ import annotations

from plateau_bridge.model.events import ModelStep, Usage
from plateau_bridge.model.price_list import PRICE_LIST, Rates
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


def cost_at(rates: Rates, usage: Usage) -> float:
    hour = usage.cache_write_hour
    tokens = (usage.fresh, usage.cache_write - hour, hour, usage.cache_read, usage.output)
    return sum(n * rate for n, rate in zip(tokens, rates, strict=True))


def rates_of(model: str, day: int, band: int) -> Rates | None:
    """Dollars a token: fresh, cached, cached for an hour, read from cache, output."""
    tiers = PRICE_LIST.tiers(model, day) if model else []
    return next((rates for start, rates in reversed(tiers) if start <= band * BAND), None)
