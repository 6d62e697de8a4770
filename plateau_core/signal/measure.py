"""Taking a measurement, and checking one now. A source is read, never executed."""

from __future__ import annotations

import os
import time
from functools import lru_cache

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import hash_file, object_or_empty
from plateau_core.root import relative
from plateau_core.signal.model import Measurement

KINDS = ("file_hash", "test_result", "exit_code")
MAX_SOURCE_BYTES = 256 * 1024 * 1024
# File times are coarse: a second write within one tick would look like no write at all.
_SETTLED_SECONDS = 2


def measure(source: StrPath, root: StrPath = ".", kind: str = "file_hash") -> Measurement:
    """The file as it is now. A relative `source` is taken from `root`."""
    path = os.path.normpath(os.path.join(os.path.abspath(root), source))
    value, obstacle = _hash_now(path)
    if value is None:
        raise PlateauError(f"cannot be measured: it {obstacle}", file=path)
    return Measurement(relative(os.path.abspath(root), path), value, kind)


def why_not(measurement: Measurement | None, root: StrPath) -> str | None:
    """Why the measurement does not hold now, naming the file; None if it holds."""
    if measurement is None:
        return "no measurement"
    source, kind = measurement.source, measurement.kind
    if kind not in KINDS:
        return f"a measurement of kind {kind} cannot be checked"
    path = os.path.join(root, source)
    value, obstacle = _hash_now(path)
    if value is None:
        return f"{source} {obstacle}"
    if value.removeprefix("sha256:") != measurement.value.strip().lower().removeprefix("sha256:"):
        return f"{source} changed"
    if kind != "file_hash" and not _reports_a_pass(path, kind):
        return f"{source} does not report a pass"
    return None


def _hash_now(path: str) -> tuple[str | None, str]:
    """The file's hash, else None and what is in the way."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None, "is missing"
    if status.st_size > MAX_SOURCE_BYTES:
        return None, f"is over {MAX_SOURCE_BYTES >> 20} MB"
    if time.time() - status.st_ctime < _SETTLED_SECONDS:
        value = hash_file(path)
    else:
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        value = _settled_hash(path, stamp)
    return value, "is not a readable file"


@lru_cache(maxsize=128)
def _settled_hash(path: str, _stamp: tuple[int, ...]) -> str | None:
    return hash_file(path)


def _reports_a_pass(path: str, kind: str) -> bool:
    report = object_or_empty(path)
    if kind == "test_result":
        return report.get("normalized_pass") is True
    return report.get("exit_code") == 0 and report["exit_code"] is not False
