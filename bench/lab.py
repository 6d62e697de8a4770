"""The lab: a report on a store of many sessions, and what a probe adds to a Stop."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from functools import partial

from bench.fixtures import fill_store
from bench.harness import BIN, Figure, against_python, scratch, seconds_of


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        root = folder / "shop"
        subprocess.run(["git", "init", "-q", root], check=True)
        receipts, count = 10_000 * scale, 100 * scale
        session = fill_store(root, receipts, count)[-1]
        report = partial(seconds_of, [BIN / "plateau", "report"], cwd=root)
        yield Figure(f"first report, {count:,} sessions", report(), "s")
        yield against_python("a later report", report, None, pairs=5)

        # With a budget of nothing, the probe's process starts but can send no request.
        settings = "[lab]\nshadow_probes = true\nshadow_probe_every_turns = 1\nprobe_budget_usd = 0"
        (root / ".plateau/config.toml").write_text(settings)
        transcript = folder / "empty.jsonl"
        transcript.touch()
        payload = {"hook_event_name": "Stop", "session_id": session, "cwd": str(root)}
        event = json.dumps({**payload, "transcript_path": str(transcript)})
        stop = partial(seconds_of, [BIN / "plateau-hook"], event, root)
        yield against_python("Stop that starts a probe", stop, None, pairs=7)
