"""A sweep of a large project on two cores. Threads would be slower: a stat is too brief."""

from __future__ import annotations

import os
import threading
from contextlib import suppress

from plateau_core.content.caches import packed_stamps, unpacked_stamps
from plateau_core.content.stamps import sweep

_WORTH_A_FORK = 20_000  # files


def shared_sweep(root: str, paths: list[str]) -> list[int]:
    """As `sweep`. A fork takes the second half, unless there are threads, which make one unsafe."""
    if len(paths) >= _WORTH_A_FORK and threading.active_count() == 1 and os.cpu_count() != 1:
        with suppress(OSError, ValueError, TypeError):  # No fork, or it was killed.
            if len(stamps := _in_halves(root, paths)) == len(paths):
                return stamps
    return sweep(root, paths)


def _in_halves(root: str, paths: list[str]) -> list[int]:
    half = len(paths) // 2
    reading, writing = os.pipe()
    with open(reading) as ours, open(writing, "w") as theirs:
        if (fork := os.fork()) == 0:
            try:
                ours.close()
                theirs.write(packed_stamps(sweep(root, paths[half:])))
                theirs.close()
            finally:
                os._exit(0)
        theirs.close()
        stamps = sweep(root, paths[:half])
        sent = ours.read()
    os.waitpid(fork, 0)
    return [*stamps, *unpacked_stamps(sent)]
