"""What the Receipts pane loads, in a session of a million receipts against one of a thousand."""

from __future__ import annotations

import statistics
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bench.fixtures import fill_store, session_name
from bench.harness import Figure, scratch
from bench.large_store import put_large_store
from plateau_tui.runtime.section import ViewScope
from plateau_tui.screens.receipts.view import Query, ReceiptsSection

SMALL, LARGE = 1_000, 1_000_000
_QUERIES = {
    "the last page": Query(),
    "a page with its graph": Query(anchor=SMALL // 2),
    "a page of failures": Query(failures=True),
    "a search that finds nothing": Query(words="nowhere"),
}


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        fill_store(folder, SMALL, 1)
        small = {name: _seconds(folder, query) for name, query in _QUERIES.items()}
        put_large_store(folder, LARGE, is_one_session=True)
        for name, query in _QUERIES.items():
            large = _seconds(folder, query)
            detail = f"{large * 1000:.0f} ms against {small[name] * 1000:.1f} ms"
            label = f"{name}, {LARGE:,} receipts"
            yield Figure(label, large / small[name], f"× {SMALL:,}", None, detail)


def _seconds(root: Path, query: Query) -> float:
    section = ReceiptsSection(lambda _: None, lambda _: None, threading.Event())
    section.question = query
    times = []
    for _ in range(3):
        started = time.perf_counter()
        section.load(ViewScope(root, session=session_name(0)))
        times.append(time.perf_counter() - started)
    return statistics.median(times)
