"""Memory's hooks and queries on a big store, as many sessions and as one."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench import fixtures
from bench.harness import BIN, Figure, against_python, peak_megabytes, scratch, seconds_of
from bench.large_store import put_large_store
from plateau_bridge.memory.ancestry import ancestors
from plateau_bridge.memory.history import injections, last_receipt
from plateau_bridge.memory.lookup import lookup
from plateau_bridge.store.connection import reading
from plateau_core.presence import Presence
from plateau_core.signal.store import set_goal
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.task import control_task
from tests.support.transcripts import Transcript

RECEIPTS = 100_000
CALLS_BEFORE_A_STOP = 10
HOOK = [BIN / "plateau-hook"]
PLAN = "- [ ] T1 | fix the rates | src/module_1.py | GATE: true | EXPECT: exit0\n"


class Session:
    """The store's newest session, carried on through the installed hook."""

    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        self.name = name
        self.transcript = Transcript(root, name)
        self.jobs = fixtures.work(root, seed=7)
        self.sent = 0

    def payload(self, event: str, **fields: object) -> str:
        self.sent += 1  # an event that repeats the last one exactly is taken for a double
        usual = {"session_id": self.name, "cwd": str(self.root), "prompt_id": str(self.sent)}
        path = str(self.transcript.path)
        return json.dumps({**usual, "transcript_path": path, "hook_event_name": event, **fields})

    def inject(self) -> float:
        return seconds_of(HOOK, self.payload("SessionStart", source="compact"), self.root)

    def turn(self) -> float:
        """The Stop after a turn whose calls only the transcript holds."""
        self.transcript.prompt("Fix the next rates")
        for job in islice(self.jobs, CALLS_BEFORE_A_STOP):
            self.transcript.call(
                job.tool, job.input, job.output, failed=job.failed, reason=job.reason
            )
        closing = f"DECISION: round turn {self.sent} half up"
        self.transcript.say(closing)
        return seconds_of(HOOK, self.payload("Stop", last_assistant_message=closing), self.root)


def measure(scale: int) -> Iterator[Figure]:
    for is_one, shape in ((False, "many sessions"), (True, "one session")):
        with scratch() as folder:
            root = _project(folder / "shop")
            session = Session(root, put_large_store(root, RECEIPTS * scale, is_one))
            yield against_python(f"whole Stop, {shape}", session.turn, 8)
            yield against_python(f"injection, {shape}", session.inject, 12)
            peak = peak_megabytes(HOOK, session.payload("SessionStart", source="compact"), root)
            yield Figure(f"injection's memory, {shape}", peak, "MB", 60)
            set_goal(root, "Fix every rate")
            approve(request_approval(control_task(root), PLAN), Presence("bench"))
            yield against_python(f"injection with a goal and a plan, {shape}", session.inject, 12)
            yield from _queries(session, shape)


def _project(root: Path) -> Path:
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    for module in range(fixtures.MODULES):
        (root / f"src/module_{module}.py").write_text(fixtures.module_text(module))
    return root


def _queries(session: Session, shape: str) -> Iterator[Figure]:
    with reading(session.root) as db:
        if "gate T1" not in injections(db, session.name, 1)[0].text:
            sys.exit("the hook that was timed injected no index")
        newest = last_receipt(db, session.name)
        for name, query in (
            ("ancestors of a call", lambda: ancestors(db, newest)),
            ("lookup with no match", lambda: lookup(db, "zebra")),
        ):
            started = time.perf_counter()
            query()
            yield Figure(f"{name}, {shape}", (time.perf_counter() - started) * 1000, "ms")
