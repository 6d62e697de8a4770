"""Telling a person about work that turns out to take a while. On the hook path.

The work says how far it is. Whoever has a screen listens, and hears nothing of what is quick.
"""

from __future__ import annotations

import time
from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator
    from typing import TypeVar

    T = TypeVar("T")

_QUIET_SECONDS = 0.5
_FEWEST_FILES = 200  # Less work than this is slow only while the machine is busy.
_UPDATE_SECONDS = 0.4
_listeners: list[Callable[[str], None]] = []


def listen(listener: Callable[[str], None]) -> None:
    """It gets a line, from any thread, and an empty one at the end."""
    _listeners.append(listener)


def stop_listening(listener: Callable[[str], None]) -> None:
    _listeners[:] = [each for each in _listeners if each != listener]


class ActivityGroup:
    """`with ActivityGroup():` around activities that are quick alone, yet slow together."""

    def __init__(self) -> None:
        self._due, self._has_spoken = time.monotonic() + _QUIET_SECONDS, False

    def report(self, words: str, share: float) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due, self._has_spoken = now + _UPDATE_SECONDS, True
            _tell(f"{words}: {share:.0%}")

    def end(self) -> None:
        if self._has_spoken:
            _tell("")

    def __enter__(self) -> None:
        self._outside = _group.set(_group.get() or self)

    def __exit__(self, *_: object) -> None:
        _group.reset(self._outside)
        self.end()


_group: ContextVar[ActivityGroup | None] = ContextVar("group", default=None)


class Activity:
    """`with Activity("Reading files", total) as activity:`, which calls `advance` as it goes."""

    def __init__(self, words: str, total: int, per_file: int = 1) -> None:
        self._words, self._total, self._done = words, max(total, 1), 0
        self._is_much = total >= _FEWEST_FILES * per_file
        self._own_group = ActivityGroup()
        self._group = _group.get() or self._own_group

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        if _listeners and self._is_much:
            self._group.report(self._words, min(self._done / self._total, 1))

    def __enter__(self) -> Activity:
        return self

    def __exit__(self, *_: object) -> None:
        self._own_group.end()


def each_of(items: Collection[T], words: str) -> Iterator[T]:
    with Activity(words, len(items)) as activity:
        for item in items:
            yield item
            activity.advance()


def _tell(line: str) -> None:
    for listener in tuple(_listeners):
        listener(line)
