"""Big synthetic stores and transcripts, made through the real recorder."""

from __future__ import annotations

import json
import os
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.claude_code.calls import call_events
from plateau_bridge.hosts.claude_code.transcript_files import folder_name, projects_dir
from plateau_bridge.ingest.recorder import Recorder
from plateau_bridge.memory.arrows import lift_arrows
from plateau_bridge.model.events import (
    TRANSCRIPT,
    Compaction,
    Event,
    ModelStep,
    Origin,
    Request,
    Text,
    Usage,
)
from plateau_bridge.store.connection import transaction, writing
from plateau_bridge.store.trigrams import index_full_pages
from plateau_core.clock import iso_time
from plateau_core.settings.load import load_settings

MODEL = "claude-bench"
MODULES = 400
CALLS_A_TURN = 25
CALLS_A_COMPACTION = 300
_BATCH = 5000


@dataclass(frozen=True)
class Work:
    """One made-up call."""

    tool: str
    input: dict[str, Any]
    output: str
    reason: str
    failed: bool = False


def session_name(index: int) -> str:
    return f"{index:08x}-0000-4000-8000-000000000000"


def module_text(module: int, functions: int = 3) -> str:
    return "".join(
        f"def handle_{module}_{index}(order):\n    return order.total_{index} * RATE_{module}\n\n"
        for index in range(functions)
    )


def work(root: Path, seed: int, functions: int = 3) -> Iterator[Work]:
    """Endless reads, searches, edits and test runs over a few hundred files."""
    draw = random.Random(seed)
    while True:
        module = draw.randrange(MODULES)
        path, name = str(root / f"src/module_{module}.py"), f"handle_{module}_1"
        hit = f"src/module_{module}.py:4:def {name}(order):"
        yield Work("Grep", {"pattern": name}, hit, "")
        yield Work("Read", {"file_path": path}, module_text(module, functions), f"Look at {name}.")
        change = {"file_path": path, "old_string": "pass", "new_string": f"def {name}(order): ..."}
        yield Work("Edit", change, "", f"{name} drops the rate.")
        failed = draw.random() < 0.2
        output = f"Exit code 1\nValueError: bad rate in {name}" if failed else "3 passed in 0.1s"
        yield Work("Bash", {"command": f"pytest tests/test_{module}.py"}, output, "", failed)


def fill_store(root: Path, receipts: int, sessions: int = 1) -> list[str]:
    """Fill the root's store, as an import would. Returns the sessions' ids, the newest last."""
    names, each = [session_name(index) for index in range(sessions)], receipts // sessions
    with writing(root) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA cache_size = -200000")
        recorder = Recorder(db, root, load_settings(root))
        for index, name in enumerate(names):
            start = time.time() - (sessions - index) * each
            events = _events(root, name, index, each, start)
            while batch := list(islice(events, _BATCH)):
                with transaction(db):
                    recorder.record(batch)
                    lift_arrows(db, name)
                    index_full_pages(db)
    return names


def _context(number: int) -> int:
    return 20_000 + 500 * (number % CALLS_A_COMPACTION)


def _events(root: Path, session: str, seed: int, calls: int, start: float) -> Iterator[Event]:
    origin = Origin(session, TRANSCRIPT, str(root))
    for number, job in enumerate(islice(work(root, seed), calls)):
        now, step = start + number, f"msg_{seed}_{number}"
        if number and number % CALLS_A_COMPACTION == 0:
            yield Compaction(origin, now, step, "auto", _context(number - 1))
        if number % CALLS_A_TURN == 0:
            yield Request(origin, now, f"Fix the rates in batch {number}", line_id=step)
        yield ModelStep(origin, now, step, MODEL, Usage(10, 0, _context(number) - 10, 50))
        if number % CALLS_A_TURN == 10:
            yield Text(origin, now, f"DECISION: round batch {number} half up", step)
        call: Any = call_events(
            origin, now, f"toolu_{seed}_{number}", job.tool, job.input, job.output, job.failed
        )[0]
        call.step, call.reason = step, job.reason
        yield call


def write_transcript(root: Path, megabytes: float, session: str = session_name(0xFFFF)) -> Path:
    """A transcript of that size where the host would put it, at about 13 kB a call."""
    path = Path(projects_dir(), folder_name(root), f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    start = time.time() - megabytes * 100
    with path.open("w") as file:
        for number, job in zip(count(), work(root, seed=1, functions=40)):
            if file.tell() >= megabytes * 1e6:
                break
            common = {"sessionId": session, "cwd": str(root), "timestamp": iso_time(start + number)}
            for row in _rows(f"{session[:8]}_{number}", number, job):
                file.write(json.dumps({**row, **common, "uuid": os.urandom(16).hex()}) + "\n")
    return path


def _rows(name: str, number: int, job: Work) -> Iterator[dict[str, Any]]:
    if number and number % CALLS_A_COMPACTION == 0:
        facts = {"trigger": "auto", "preTokens": _context(number - 1)}
        yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": facts}
    if number % CALLS_A_TURN == 0:
        yield {"type": "user", "message": {"content": f"Fix the rates in batch {number}"}}
    usage = {"input_tokens": _context(number), "output_tokens": 50}
    for block in (
        {"type": "thinking", "thinking": "Let me think. " * 150},
        {"type": "text", "text": job.reason},
        {"type": "tool_use", "id": f"toolu_{name}", "name": job.tool, "input": job.input},
    ):
        message = {"id": f"msg_{name}", "model": MODEL, "usage": usage, "content": [block]}
        yield {"type": "assistant", "message": message}
    yield {"type": "progress", "data": {"output": "working… " * 600}}
    result = {"tool_use_id": f"toolu_{name}", "content": job.output, "is_error": job.failed}
    yield {"type": "user", "message": {"content": [{"type": "tool_result", **result}]}}
