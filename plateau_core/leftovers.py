"""Clearing away the temporary files of writers that were killed."""

from __future__ import annotations

import fcntl
import glob
import os
import re
import time
from contextlib import suppress

from plateau_core.errors import StrPath
from plateau_core.host_paths import HOST_FOLDERS
from plateau_core.root import STATE_DIR, authority_dir, is_inside

_TEMPORARY = re.compile(r"\..+\.[0-9a-f]{12}\.tmp")
_TREES = (STATE_DIR, "docs/working/TASK-*", "qa-artifacts/orch")
_OPENING_SECONDS = 60


def remove_leftovers(root: StrPath) -> None:
    """In the folders that we write, and only files that `write_atomic` named."""
    inside = glob.escape(os.fspath(root))
    trees = [top for name in _TREES for top in glob.glob(os.path.join(inside, name))]
    found = [
        os.path.join(folder, name)
        for top in (*(top for top in trees if is_inside(root, top)), authority_dir(root))
        for folder, _, names in os.walk(top)
        for name in names
        if name.endswith(".tmp")
    ]
    for folder in HOST_FOLDERS:
        found += glob.glob(os.path.join(inside, folder, ".*.tmp"))
    for path in found:
        if _TEMPORARY.fullmatch(os.path.basename(path)):
            _remove_if_abandoned(path)


def _remove_if_abandoned(path: str) -> None:
    """A writer locks its file before the first byte, and holds it until it is renamed."""
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW
    with suppress(OSError), open(os.open(path, flags), "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size or abs(time.time() - status.st_mtime) > _OPENING_SECONDS:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            os.unlink(path)
