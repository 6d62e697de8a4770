"""File events where the file system raises none, made by comparing stamps.

The poller in watchfiles compares whole seconds, and so misses the second of two quick writes.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from watchfiles import Change

from plateau_core.content.stamps import stamp
from plateau_core.mounts import shared_file_system

Events = set[tuple[Change, str]]

_SHORTEST_REST = 0.5
_LONGEST_REST = 10.0
_REST_PER_WORK = 60  # so that a large tree costs under 2% of a core
_FOLDER = 0


def needs_polling(root: Path) -> bool:
    """WSL's own disk raises events like any other; only Windows's drives do not."""
    if chosen := os.environ.get("WATCHFILES_FORCE_POLLING"):
        return chosen.lower() not in ("false", "disable", "disabled")
    return bool(shared_file_system(root))


def poll(folders: Collection[str], rest: Callable[[float], bool]) -> Iterator[Events]:
    """What changed in `folders`, round after round, until `rest(seconds)` says to stop."""
    before, seconds = _stamps(folders), 0.0
    while not rest(seconds):
        started = time.thread_time()
        after = _stamps(folders)
        events = {(Change.deleted, path) for path in before.keys() - after.keys()}
        for path, new in after.items():
            # A file with no stamp yet may be written again unseen, so it counts until it has one.
            if new is None or new != before.get(path):
                events.add((Change.modified if path in before else Change.added, path))
        work = time.thread_time() - started
        before, seconds = after, min(max(work * _REST_PER_WORK, _SHORTEST_REST), _LONGEST_REST)
        if events:
            yield events


def _stamps(folders: Collection[str]) -> dict[str, int | None]:
    found: dict[str, int | None] = {}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            found[folder], now = _FOLDER, time.time_ns()
            for entry in entries:
                try:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    found[entry.path] = (
                        _FOLDER if is_folder else stamp(entry.stat(follow_symlinks=False), now)
                    )
                except OSError:
                    continue
    return found
