"""Figures and how they are taken: always beside a baseline from the same run."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: float | None = None  # the most that `value` may be
    detail: str = ""

    @property
    def misses(self) -> bool:
        return self.target is not None and self.value > self.target


@contextmanager
def scratch() -> Iterator[Path]:
    """A throwaway folder, with a home of its own and no agent's variables, as the environment."""
    with tempfile.TemporaryDirectory(prefix="plateau-bench-") as name:
        folder = Path(name).resolve()
        home = folder / "home"
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        environment = {
            "HOME": str(home),
            "XDG_STATE_HOME": str(home / "state"),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        with patch.dict(os.environ, environment, clear=True):
            yield folder


def seconds_of(argv: Sequence[str | Path], stdin: str = "", cwd: Path | None = None) -> float:
    started = time.perf_counter()
    subprocess.run(argv, input=stdin.encode(), cwd=cwd, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def against_python(
    name: str, run: Callable[[], float], target: float | None, pairs: int = 21
) -> Figure:
    """The median of `run` (it returns its seconds) in P, the time of `python -c pass`.

    The two alternate, so that a busy machine slows both. The first pair only warms the caches.
    """
    timings = [(seconds_of([sys.executable, "-c", "pass"]), run()) for _ in range(pairs + 1)][1:]
    baseline, measured = (statistics.median(column) for column in zip(*timings, strict=True))
    detail = f"{measured * 1000:.0f} ms; P = {baseline * 1000:.0f} ms"
    return Figure(name, measured / baseline, "P", target, detail)


def peak_megabytes(argv: Sequence[str | Path], stdin: str = "", cwd: Path | None = None) -> float:
    """A command's peak memory. A small parent starts it, since a child inherits the peak."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output(
        [sys.executable, "-c", parent, *argv], input=stdin.encode(), cwd=cwd
    )
    return int(peak) / (1024**2 if sys.platform == "darwin" else 1024)
