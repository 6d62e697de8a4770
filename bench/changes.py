"""The Changes screen on a terminal: a 5,000-line diff against a 100-line one."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import BIN, Figure, scratch
from bench.terminal import Terminal
from tests.support.project import Project

_SHORT, _LONG = 100, 5000
_PAGE_DOWN, _PAGE_UP = "\x04", "\x15"
_ROUNDS = 20


def measure(scale: int) -> Iterator[Figure]:
    lines = _LONG * scale
    with (
        scratch() as folder,
        _reading(folder / "short", _SHORT) as short,
        _reading(folder / "long", lines) as long,
    ):
        keys = {"a page": [_PAGE_UP, _PAGE_UP, _PAGE_DOWN, _PAGE_DOWN], "a line": ["k", "j"]}
        for name, presses in keys.items():
            pairs = [(short.press(key, "▌"), long.press(key, "▌")) for key in presses * _ROUNDS]
            yield _figure(f"scrolling {name} of a {lines:,}-line diff", pairs)


@contextmanager
def _reading(root: Path, lines: int) -> Iterator[Terminal]:
    """The app at the end of a diff of that many lines."""
    project = Project.create(root)
    project.write("prices.py", _code(lines // 2, price=1))
    project.commit()
    project.write("prices.py", _code(lines // 2, price=2))
    with Terminal([BIN / "plateau-tui"], root) as app:
        app.seconds_until("Receipts", since=app.started)
        app.wait_until_quiet(1)
        app.press("d", "total_1")
        app.wait_until_quiet(2)
        app.press("\r", "▌")
        app.press("G", f"total_{lines // 2 - 1}")
        yield app


def _code(lines: int, price: int) -> str:
    return "".join(f'total_{n} = price("item {n}", {price})  # cents\n' for n in range(lines))


def _figure(name: str, pairs: list[tuple[float, float]]) -> Figure:
    short, long = (statistics.median(column) for column in zip(*pairs, strict=True))
    detail = f"{long * 1000:.1f} ms against {short * 1000:.1f} ms"
    return Figure(name, long / short, f"× {_SHORT} lines", 1.25, detail)
