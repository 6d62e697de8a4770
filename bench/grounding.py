"""Re-grounding a signal: checking that the file behind each fact is still as it was measured."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, scratch
from plateau_core import Fact, Signal, ground
from plateau_core import measure as measure_file
from plateau_core.signal.measure import _SETTLED_SECONDS, _settled_hash

_FACTS = 50
_TEXT = "value = 1\n" * 400


def measure(scale: int) -> Iterator[Figure]:
    """Cold is as in a hook, which reads every file. Warm is as in the app, which knows them."""
    with scratch() as root:
        names = [f"module{number}.py" for number in range(_FACTS * scale)]
        for name in names:
            (root / name).write_text(f"# {name}\n{_TEXT}")
        facts = tuple(Fact(f"{name} is read", measure_file(name, root)) for name in names)
        time.sleep(_SETTLED_SECONDS)
        for warmth in ("cold", "warm"):
            one, every = (_seconds(root, each, warmth) for each in (facts[:1], facts))
            yield Figure(f"one fact on a 4 kB file, {warmth}", one * 1e6, "µs")
            yield Figure(f"{len(facts)} facts, {warmth}", every * 1e3, "ms")


def _seconds(root: Path, facts: tuple[Fact, ...], warmth: str) -> float:
    signal, timings = Signal(verified_facts=facts), []
    for _ in range(201):
        if warmth == "cold":
            _settled_hash.cache_clear()
        started = time.perf_counter()
        grounded = ground(signal, root)
        timings.append(time.perf_counter() - started)
    if grounded.stale:
        raise AssertionError("a fact is stale")
    return statistics.median(timings)
