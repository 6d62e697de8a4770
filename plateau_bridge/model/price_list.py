"""The price list inside genai-prices, which takes a quarter of a second and 25 MB to load."""

from __future__ import annotations

import pickle
import sys
import threading
from contextlib import suppress
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from plateau_core.clock import DAY

if TYPE_CHECKING:
    from subprocess import Popen

Rates = tuple[float, ...]
Tiers = list[tuple[int, Rates]]  # ascending, by the tokens of context from which each holds

_LINGER_SECONDS = 3.0


class PriceList:
    def __init__(self) -> None:
        self.is_kept_out = False  # of this process's memory: another loads it, and soon ends
        self._known: dict[tuple[str, int], Tiers] = {}
        self._turn = threading.RLock()
        self._child: Popen[bytes] | None = None

    def tiers(self, model: str, day: int) -> Tiers:
        """Empty for a model that is not listed."""
        with self._turn:
            if (model, day) not in self._known:
                told = self._ask_child(model, day) if self.is_kept_out else None
                self._known[model, day] = _listed(model, day) if told is None else told
            return self._known[model, day]

    def _ask_child(self, model: str, day: int) -> Tiers | None:
        from plateau_core.processes import start_python

        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if self._child is None:
                self._child = start_python(serve)
                timer = threading.Timer(_LINGER_SECONDS, self._end_child)
                timer.daemon = True
                timer.start()
            assert self._child.stdin and self._child.stdout
            pickle.dump((model, day), self._child.stdin)
            self._child.stdin.flush()
            told: Tiers = pickle.load(self._child.stdout)
            return told
        return None

    def _end_child(self) -> None:
        with self._turn:
            child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


PRICE_LIST = PriceList()


def serve() -> None:
    with suppress(EOFError):
        while True:
            pickle.dump(_listed(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _listed(model: str, day: int) -> Tiers:
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    try:
        noon = datetime.fromtimestamp((day + 0.5) * DAY, timezone.utc)
        prices = calc_price(Usage(), model, genai_request_timestamp=noon).model_price
    except (LookupError, ValueError):
        return []

    def rates_from(start: int) -> Rates:
        def rate(name: str, otherwise: float) -> float:
            price = getattr(prices, name, None)
            if isinstance(price, TieredPrices):
                reached = [tier.price for tier in price.tiers if tier.start <= start]
                price = reached[-1] if reached else price.base
            return otherwise if price is None else float(price) / 1e6

        fresh = rate("input_mtok", 0)
        written = rate("cache_write_mtok", fresh)
        hour, read = rate("cache_write_1h_mtok", written), rate("cache_read_mtok", fresh)
        return fresh, written, hour, read, rate("output_mtok", 0)

    tiered = (price for price in vars(prices).values() if isinstance(price, TieredPrices))
    starts = {0, *(tier.start for price in tiered for tier in price.tiers)}
    return [(start, rates_from(start)) for start in sorted(starts)]
