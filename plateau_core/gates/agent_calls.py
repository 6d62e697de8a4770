"""When an agent last ran a command or made an edit, and which files it wrote. On the hook path.

A gate's run cannot otherwise tell its own products from what an agent wrote meanwhile, nor know
that a failure may have been cured by something that is no file, such as starting a service.
"""

from __future__ import annotations

import os
import time

from plateau_core.authority.storage import record_path
from plateau_core.errors import StrPath
from plateau_core.files import modified_at
from plateau_core.root import relative

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_FILE = "agent-calls"  # paths, each ending in a NUL; its time is that of the last call
_MAX_BYTES = 256 * 1024


def calls_path(root: StrPath) -> str:
    return record_path(root, _FILE)


def note_call(root: StrPath, written: Iterable[str]) -> None:
    """Does nothing in a project where no gate has run."""
    try:
        file = os.open(calls_path(root), os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
    except FileNotFoundError:
        return
    try:
        paths = [relative(root, os.path.realpath(path)) for path in written]
        inside = "".join(f"{path}\0" for path in paths if not os.path.isabs(path))
        if os.fstat(file).st_size < _MAX_BYTES:
            os.write(file, inside.encode("utf-8", "replace"))
        os.utime(file, (time.time(),) * 2)  # The file system's own clock lags.
    finally:
        os.close(file)


def last_call(root: StrPath) -> float:
    return modified_at(calls_path(root)) or 0.0


def start_noting(root: StrPath) -> int:
    """A position to give `written_since`."""
    called = last_call(root)
    file = os.open(calls_path(root), os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if not 0 < os.fstat(file).st_size < _MAX_BYTES // 2:
            os.ftruncate(file, 0)
            os.utime(file, (called, called))
        return os.fstat(file).st_size
    finally:
        os.close(file)


def written_since(root: StrPath, position: int) -> frozenset[str]:
    try:
        with open(calls_path(root), "rb") as file:
            file.seek(position)
            return frozenset(file.read().decode("utf-8", "replace").split("\0")[:-1])
    except FileNotFoundError:
        return frozenset()
