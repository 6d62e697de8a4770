"""A temporary folder that goes away even if we are killed outright."""

from __future__ import annotations

import fcntl
import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from plateau_core.files import hex_digest

# It waits for its input to close. The retry outlasts a gate that is still being ended.
_SWEEPER = 'read _; rm -rf -- "$1" || { sleep 2; chmod -R u+rwx "$1"; rm -rf -- "$1"; }'


@contextmanager
def scratch_folder(root: str) -> Iterator[str]:
    """Its name is the same each time for one root, since compilers key their caches by path."""
    folder, lock = _claim(root)
    try:
        with _sweeper(folder, lock):
            yield folder
    finally:
        os.close(lock)


def _claim(root: str) -> tuple[str, int]:
    """A new folder, and a descriptor that locks it. One that a power cut left is swept first."""
    stem = os.path.join(
        os.path.realpath(tempfile.gettempdir()), f"plateau-{hex_digest(root, str(os.getuid()))[:8]}"
    )
    for folder in (f"{stem}{slot}" for slot in itertools.count()):
        if (abandoned := _lock(folder)) is not None:
            _sweeper(folder, abandoned).communicate()
            os.close(abandoned)
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
            if (lock := _lock(folder)) is not None:
                return folder, lock
    raise AssertionError("the slots never end")


def _lock(folder: str) -> int | None:
    """None if there is no such folder of ours, or it is in use."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        status = os.fstat(descriptor)
        if status.st_uid == os.getuid() and os.path.samestat(status, os.lstat(folder)):
            return descriptor
    os.close(descriptor)
    return None


def _sweeper(folder: str, lock: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, "sh", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        pass_fds=[lock],
        start_new_session=True,
    )
