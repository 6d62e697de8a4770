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

from plateau_core.content.scanner import Content, stamps_seen
from plateau_core.content.stamps import sweep
from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes

_POLL_SECONDS = 0.02
_POLLS_TO_WRITE = 5


class Rewrites(threading.Thread):
    """`with Rewrites(...) as rewrites:` around a run, once `before` has just been measured.

    `usual` were written in the run before.
    """

    def __init__(self, root: str, before: Content, usual: Collection[str]) -> None:
        super().__init__(daemon=True)
        self._root, self._before = root, before
        self._seen = stamps_seen(root)
        self._unaltered = {path: self._read(path) for path in usual if path in before.digests}
        self._stamps = dict(zip(self._unaltered, sweep(root, self._unaltered), strict=True))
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
                if sweep(self._root, [path]) == [self._stamps[path]]:
                    continue
                now = self._read(path)
                # A file that is being written again is empty, or short for a moment.
                cut_short[path] += now not in (b"", original)
                if not original.startswith(now) or cut_short[path] > _POLLS_TO_WRITE:
                    del self._unaltered[path]

    def restored(self, after: Content) -> list[str]:
        """`after` has just been measured."""
        if (seen := stamps_seen(self._root)) == self._seen:
            return []
        then, now = (dict(zip(*each, strict=True)) for each in (self._seen, seen))
        written = (path for path in self._before.digests if then.get(path) != now.get(path))
        return [path for path in written if after.digests.get(path) == self._before.digests[path]]

    def is_harmless(self, path: str) -> bool:
        return path in self._unaltered

    def _read(self, path: str) -> bytes:
        with suppress(PlateauError):
            return read_bytes(os.path.join(self._root, path)) or b""
        return b""
