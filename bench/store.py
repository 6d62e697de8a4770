"""The receipt hook, reading and importing, on a store of 100,000 receipts."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from bench.fixtures import module_text, write_transcript
from bench.harness import BIN, Figure, against_python, peak_megabytes, scratch, seconds_of
from bench.large_store import put_large_store
from plateau_bridge.sessions.curve import load_curve
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, count_receipts, page_before
from plateau_bridge.store.sessions import get_session, list_sessions
from plateau_core.settings.load import load_settings

RECEIPTS = 100_000
TRANSCRIPT_MEGABYTES = 200


def measure(scale: int) -> Iterator[Figure]:
    for is_one, shape in ((False, "many sessions"), (True, "one session")):
        with scratch() as folder:
            root = folder / "shop"
            root.mkdir()
            session = put_large_store(root, RECEIPTS * scale, is_one)
            yield from hook_figures(root, session, shape)
            yield from read_figures(root, session, shape)
    yield from import_figures(TRANSCRIPT_MEGABYTES * scale)


def hook_figures(root: Path, session: str, shape: str) -> Iterator[Figure]:
    source, text = root / "module_1.py", module_text(1, functions=30)
    source.write_text(text)
    change = {"file_path": str(source), "old_string": "pass", "new_string": module_text(2, 1)}
    calls: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "Read": ({"file_path": str(source)}, {"file": {"content": text}}),
        "Edit": (change, {"filePath": str(source), "originalFile": text}),
        "Bash": ({"command": "pytest -q 2>&1 | tail -5"}, {"stdout": "...\n3 passed in 0.1s"}),
    }
    numbers = count()

    def hook(tool: str) -> Callable[[], float]:
        payload = {"hook_event_name": "PostToolUse", "session_id": session, "cwd": str(root)}
        call = {"tool_name": tool, "tool_input": calls[tool][0], "tool_response": calls[tool][1]}
        return lambda: seconds_of(
            [BIN / "plateau-hook"],
            json.dumps({**payload, **call, "tool_use_id": f"toolu_hook_{next(numbers)}"}),
            root,
        )

    before = _receipts(root)
    for tool in calls:
        yield against_python(f"receipt hook, {tool}, {shape}", hook(tool), 3.5)
    if _receipts(root) - before != next(numbers):
        raise RuntimeError("the hook did not record every call, so its time means nothing")


def read_figures(root: Path, session: str, shape: str) -> Iterator[Figure]:
    settings = load_settings(root)
    with reading(root) as db:
        curve = load_curve(db, session, settings)
        reads: dict[str, Callable[[], object]] = {
            "last page of receipts": lambda: page_before(db, Filter(session)),
            "last page of failures": lambda: page_before(db, Filter(session, failures=True)),
            "search that finds nothing": lambda: page_before(db, Filter(session, "nowhere")),
            "one session": lambda: get_session(db, session),
            "list of sessions": lambda: list_sessions(db),
            "whole curve": lambda: load_curve(db, session, settings),
            "curve refreshed": lambda: load_curve(db, session, settings, curve),
        }
        for name, read in reads.items():
            yield Figure(f"{name}, {shape}", min(_seconds(read) for _ in range(5)) * 1000, "ms")


def import_figures(megabytes: int) -> Iterator[Figure]:
    with scratch() as folder:
        root = folder / "shop"
        root.mkdir()
        transcript = write_transcript(root, megabytes)
        parse = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
        baseline = seconds_of([sys.executable, "-c", parse, transcript])
        started = time.perf_counter()
        peak = peak_megabytes([BIN / "plateau", "import"], cwd=root)
        seconds = time.perf_counter() - started
        detail = f"{seconds:.1f} s for {_receipts(root):,} receipts"
        yield Figure(
            f"first import of {megabytes} MB", seconds / baseline, "× parsing", None, detail
        )
        yield Figure("memory of that import", peak, "MB", 100)


def _receipts(root: Path) -> int:
    with reading(root) as db:
        return count_receipts(db, Filter())


def _seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started
