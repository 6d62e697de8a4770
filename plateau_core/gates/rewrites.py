"""Files that were written during a run and ended with the bytes that they began with.

`git stash` and `git stash pop` do that, and the run then measured other content. So does a gate
that regenerates its files. That is told by watching, in its next run, the files that it rewrote.
"""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from plateau_core.content.scanner import Content
from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes

_POLL_SECONDS = 0.02
_POLLS_TO_WRITE = 5
_Stamp = tuple[int, int]


class Rewrites(threading.Thread):
    """`with Rewrites(...) as rewrites:` around a run. `usual` were written in the run before."""

    def __init__(self, root: str, before: Content, usual: Collection[str]) -> None:
        super().__init__(daemon=True)
        self._root, self._before = root, before
        self._stamps = {path: self._stamp(path) for path in before.digests}
        self._unaltered = {path: self._read(path) for path in usual if path in before.digests}
        self._ended = threading.Event()

    def __enter__(self) -> Rewrites:
        if self._unaltered:
            self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self.is_alive():
            self.join()

    def run(self) -> None:
        cut_short: Counter[str] = Counter()
        while not self._ended.wait(_POLL_SECONDS):
            for path, original in list(self._unaltered.items()):
                if self._stamp(path) == self._stamps[path]:
                    continue
                now = self._read(path)
                # A file that is being written again is empty, or short for a moment.
                cut_short[path] += now not in (b"", original)
                if not original.startswith(now) or cut_short[path] > _POLLS_TO_WRITE:
                    del self._unaltered[path]

    def restored(self, after: Content) -> list[str]:
        same = (
            path
            for path, digest in self._before.digests.items()
            if after.digests.get(path) == digest
        )
        return [path for path in same if self._stamp(path) != self._stamps[path]]

    def is_harmless(self, path: str) -> bool:
        return path in self._unaltered

    def _stamp(self, path: str) -> _Stamp:
        try:
            status = os.lstat(os.path.join(self._root, path))
        except OSError:
            return 0, 0
        return status.st_ino, status.st_ctime_ns

    def _read(self, path: str) -> bytes:
        with suppress(PlateauError):
            return read_bytes(os.path.join(self._root, path)) or b""
        return b""
