"""200 calls under the real Claude Code on a scripted API, with our hooks and without.

It needs the copy that `make test-host` installs.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, scratch, seconds_of
from plateau_bridge.install.register import install_hooks
from plateau_bridge.store.connection import reading
from scripts.install_hosts import installed_binary
from tests.support.host import Host
from tests.support.host_api import Turn, bash, call, say
from tests.support.project import Project

_CALLS = 200
_FLAGS = ("-p", "--output-format", "json", "--allowedTools", "Bash,Read,Write")


def measure(scale: int, calls: int = _CALLS) -> Iterator[Figure]:
    """The model takes no time here, so the receipts compete with the host for the cores."""
    if not installed_binary("claude"):
        print("  skipped: run `make test-host` first")
        return
    with scratch() as folder:
        _session(folder / "warm", 4, hooked=False)
        bare = _session(folder / "bare", calls, hooked=False)
        hooked = _session(folder / "hooked", calls, hooked=True)
        python = statistics.median(seconds_of([sys.executable, "-c", "pass"]) for _ in range(21))
        with reading(folder / "hooked") as db:
            rows = db.execute("SELECT target, tool, hash FROM receipts ORDER BY id").fetchall()
    detail = f"{hooked:.1f} s with hooks, {bare:.1f} s without; P = {python * 1000:.0f} ms"
    added = (hooked - bare) / calls / python
    yield Figure(f"added to each of {calls} calls, end to end", added, "P", detail=detail)
    yield Figure("calls with no receipt", calls - len(rows), "", 0)
    numbers = [int("".join(filter(str.isdigit, target))) for target, _, _ in rows]
    yield Figure("receipts out of order", sum(map(int.__gt__, numbers, numbers[1:])), "", 0)
    unhashed = sum(tool != "Bash" and not digest for _, tool, digest in rows)
    yield Figure("reads and edits with no hash", unhashed, "", 0)


def _session(root: Path, calls: int, *, hooked: bool) -> float:
    project = Project.create(root)
    for number in range(calls):
        project.write(f"old{number}.py", f"value = {number}\n")
    project.commit()
    if hooked:
        install_hooks(root)
    host = Host(project)
    try:
        turns = [*(_turn(root, number) for number in range(calls)), say("Done.")]
        started = time.perf_counter()
        done, _ = host.execute(_FLAGS, "go", turns, timeout=900)
        seconds = time.perf_counter() - started
    finally:
        host.close()
    if json.loads(done.stdout)["result"] != "Done.":
        raise AssertionError(done.stdout)
    return seconds


def _turn(root: Path, number: int) -> Turn:
    """Half are shell calls, a quarter reads and a quarter edits."""
    if number % 2:
        return bash(f"echo {number}")
    if number % 4:
        return call("Read", file_path=f"{root}/old{number}.py")
    return call("Write", file_path=f"{root}/new{number}.py", content=f"value = {number}\n")
