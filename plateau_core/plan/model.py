"""A plan and its rows."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from plateau_core.errors import Problem

EXIT_ZERO = "exit0"
NO_GATE = "none"
MAX_PLAN_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class Row:
    """One piece of work, and the gate that says whether it is done. A step has no command."""

    id: str
    action: str
    deliverable: str
    command: str
    expect: str = EXIT_ZERO
    ticked: bool = False
    line: int = 0

    @property
    def is_step(self) -> bool:
        return not self.command

    @property
    def gate(self) -> tuple[str, str]:
        """What a result belongs to."""
        return self.command, self.expect

    @property
    def files(self) -> tuple[str, ...]:
        """The paths that the deliverable spells out. A folder or a glob names no file."""
        quoted = re.findall(r"`([^`]+)`", self.deliverable)
        words = re.findall(r"(?:\{[^{}\s]{1,500}\}|[^\s,;|`])+", self.deliverable)
        names = [name for word in words for name in _expand(word.strip("\"'()"))]
        paths = (posixpath.normpath(name) for name in (self.deliverable, *quoted, *names) if name)
        return tuple(dict.fromkeys(path for path in paths if "*" not in path))

    def as_text(self) -> str:
        """A gate is written as the original Plateau reads it too."""
        box = "x" if self.ticked else " "
        gate = NO_GATE if self.is_step else f"{self.command} | EXPECT: {self.expect}"
        return f"- [{box}] {self.id} | {self.action} | {self.deliverable} | GATE: {gate}"


@dataclass(frozen=True)
class Plan:
    """Steps are kept apart from `rows`, so that nothing which runs or counts gates meets one."""

    rows: tuple[Row, ...] = ()
    problems: tuple[Problem, ...] = ()
    steps: tuple[Row, ...] = ()
    # What a draft says that it could not take from its source.
    left_out: tuple[str, ...] = ()

    @property
    def all_rows(self) -> list[Row]:
        return in_plan_order(self.rows, self.steps)


def in_plan_order(gates: Iterable[Row], steps: Iterable[Row]) -> list[Row]:
    return sorted((*gates, *steps), key=lambda row: row.line)


def _expand(word: str) -> list[str]:
    """`src/{a,b}.py` is two files."""
    head, _, rest = word.partition("{")
    choices, closed, tail = rest.partition("}")
    return [head + choice + tail for choice in choices.split(",")] if closed else [word]
