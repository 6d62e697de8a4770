"""The first frame and searches that find nothing, at 1,000,000 receipts and 10,000 files."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from bench.app import ALL_FOUR_PANES, first_frame, shop
from bench.harness import BIN, Figure, against_python, scratch
from bench.large_store import put_large_store
from plateau_bridge.memory.lookup import lookup
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, page_before

_RECEIPTS, _FILES = 1_000_000, 10_000
# The second is spelled like the names in every row, so that the index has the most to do.
_ABSENT = ("zebra", "handle_999_7")


def measure(scale: int) -> Iterator[Figure]:
    """It has one size."""
    with scratch() as folder:
        root = shop(folder, _FILES)[0].root
        session = put_large_store(root, _RECEIPTS)
        yield first_frame("first frame, 200 sessions", root, ALL_FOUR_PANES, 1.6)
        yield from _searches(root, session, "200 sessions")
        yield against_python("the whole of `plateau lookup`", partial(_command, root), None, 5)
        session = put_large_store(root, _RECEIPTS, is_one_session=True)
        yield from _searches(root, session, "one session")


def _searches(root: Path, session: str, shape: str) -> Iterator[Figure]:
    for word in _ABSENT:
        queries = {
            "search": partial(page_before, only=Filter(session, word)),
            "lookup": partial(lookup, words=word),
        }
        for name, query in queries.items():
            seconds = partial(_seconds_for_nothing, root, query)
            yield against_python(f"{name} for {word}, {shape}", seconds, 5, pairs=7)


def _seconds_for_nothing(root: Path, query: Callable[[Connection], object]) -> float:
    """On a new connection, as the app and the MCP server make one."""
    started = time.perf_counter()
    with reading(root) as db:
        if query(db):
            raise RuntimeError("it found something, so its time means nothing")
    return time.perf_counter() - started


def _command(root: Path) -> float:
    started = time.perf_counter()
    done = subprocess.run([BIN / "plateau", "lookup", _ABSENT[0]], cwd=root, capture_output=True)
    if not done.stdout.startswith(b"No match"):
        raise RuntimeError(f"the lookup went wrong: {done.stderr!r}")
    return time.perf_counter() - started
