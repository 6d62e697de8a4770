"""Reading a file of the record once, for as long as it stays unchanged."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from plateau_core.authority.storage import read_record
from plateau_core.content.digests import path_stamp

T = TypeVar("T")


def read_cached(path: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    stamp = path_stamp(path, time.time_ns())
    return (
        read_record(path, build) if stamp is None else cast("T | None", _read(path, stamp, build))
    )


@lru_cache(maxsize=16)
def _read(path: str, stamp: int, build: Callable[[dict[str, Any]], object]) -> object:
    return read_record(path, build)
