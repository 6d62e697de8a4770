"""What the Receipts pane loads, in a session of a million receipts against one of a thousand."""

from __future__ import annotations

import statistics
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bench.fixtures import fill_store, session_name
from bench.harness import Figure, scratch
from plateau_bridge.store.connection import transaction, writing
from plateau_tui.runtime.section import ViewScope
from plateau_tui.screens.receipts.view import Query, ReceiptsSection

SMALL, LARGE = 1_000, 1_000_000
_COPIED = (
    "session, time, source, agent, agent_id, tool, kind, target, outcome, detail, reason, step"
)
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
        _multiply(folder)
        for name, query in _QUERIES.items():
            large = _seconds(folder, query)
            detail = f"{large * 1000:.0f} ms against {small[name] * 1000:.1f} ms"
            label = f"{name}, {LARGE:,} receipts"
            yield Figure(label, large / small[name], f"× {SMALL:,}", None, detail)


def _multiply(root: Path) -> None:
    """Copies of the receipts alone, with no arrows: recording a million would take minutes."""
    with writing(root) as db, transaction(db):
        for copy in range(1, LARGE // SMALL):
            db.execute(
                f"INSERT INTO receipts (call_id, {_COPIED})"
                f" SELECT ? || '-' || id, {_COPIED} FROM receipts WHERE id <= ?",
                (copy, SMALL),
            )


def _seconds(root: Path, query: Query) -> float:
    section = ReceiptsSection(lambda _: None, lambda _: None, threading.Event())
    section.question = query
    times = []
    for _ in range(3):
        started = time.perf_counter()
        section.load(ViewScope(root, session=session_name(0)))
        times.append(time.perf_counter() - started)
    return statistics.median(times)
