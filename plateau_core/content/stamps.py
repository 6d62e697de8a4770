"""Knowing that a file is unchanged without reading it. On the hook path.

A file's stamp includes its inode change time, which an edit cannot put back as it can the
modification time. A file that changed within the clock's last tick has no stamp yet.
"""

from __future__ import annotations

import os
import time
from functools import lru_cache
from operator import attrgetter

from plateau_core.authority.storage import read_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from typing import Any, TypeVar

    from plateau_core.errors import StrPath

    T = TypeVar("T")

_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 25
_COARSE_TICK = 2 * _SECOND
SETTLE_SECONDS = _FINE_TICK / _SECOND
_STAMPED = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


def stamp(status: os.stat_result, now_ns: int) -> int | None:
    changed = status.st_ctime_ns
    if abs(now_ns - changed) < (_FINE_TICK if changed % _SECOND else _COARSE_TICK):
        return None
    return hash(_STAMPED(status))


def path_stamp(path: str, now_ns: int) -> int | None:
    try:
        return stamp(os.stat(path), now_ns)
    except OSError:
        return 0


def stamps_of(root: str, paths: Iterable[StrPath]) -> dict[str, int | None]:
    now = time.time_ns()
    return {str(path): path_stamp(os.path.join(root, path), now) for path in paths}


def sweep(root: str, paths: Iterable[str]) -> list[int]:
    """The stamp of each, settled or not, with no link followed. 0 for one that is missing."""
    stamps: list[int] = []
    add, lstat, stamped = stamps.append, os.lstat, _STAMPED
    try:
        folder = os.open(root, os.O_RDONLY)
    except OSError:
        return [0 for _ in paths]
    try:
        for path in paths:
            try:
                add(hash(stamped(lstat(path, dir_fd=folder))))
            except (OSError, ValueError):
                add(0)
    finally:
        os.close(folder)
    return stamps


def touched(root: str, paths: Iterable[str], stamps: Iterable[int | None]) -> Iterator[int]:
    """The places in `paths` of those that no longer have the stamp that `path_stamp` gave."""
    folder = os.open(root, os.O_RDONLY)
    try:
        for place, (path, old) in enumerate(zip(paths, stamps, strict=True)):
            try:
                new = hash(_STAMPED(os.stat(path, dir_fd=folder)))
            except OSError:
                new = 0
            if new != old:
                yield place
    finally:
        os.close(folder)


def touched_among(root: str, stamps: Mapping[str, int | None]) -> list[str]:
    paths = list(stamps)
    return [paths[place] for place in touched(root, paths, stamps.values())]


def read_cached(path: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    """As `read_record`, but read once for as long as the file stays unchanged."""
    settled = path_stamp(path, time.time_ns())
    record: T | None = read_record(path, build) if settled is None else _read(path, settled, build)
    return record


@lru_cache(maxsize=16)
def _read(path: str, settled: int, build: Callable[[dict[str, Any]], object]) -> Any:
    return read_record(path, build)
