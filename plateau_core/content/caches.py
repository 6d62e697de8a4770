"""What one process measured, kept for the next in the authority record."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

from plateau_core.authority.storage import VERSION, read_record, record_path, writable_record_path
from plateau_core.errors import PlateauError
from plateau_core.files import write_atomic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")


def read_cache(root: str, name: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    with suppress(PlateauError):
        return read_record(record_path(root, f"{name}.json"), build)
    return None


def write_cache(root: str, name: str, fields: Mapping[str, object]) -> None:
    """Not indented, which would take five times as long. If it fails, the next one measures."""
    with suppress(PlateauError):
        text = json.dumps({"version": VERSION, **fields}, separators=(",", ":"))
        write_atomic(writable_record_path(root, f"{name}.json"), text, mode=0o600)


def packed(texts: Iterable[str]) -> str:
    """Paths or digests as one string, which is parsed several times faster than a list."""
    return "//".join(["", *texts])


def unpacked(text: str) -> list[str]:
    return text.split("//")[1:]


@lru_cache(maxsize=1)
def unpacked_paths(text: str) -> list[str]:
    """The listing and the digests mostly name the same files, and then share one list."""
    return unpacked(text)


def packed_stamps(stamps: Iterable[int | None]) -> str:
    """As `packed`. For want of a stamp it has -1, which no hash is."""
    from array import array

    return array("q", [-1 if stamp is None else stamp for stamp in stamps]).tobytes().hex()


def unpacked_stamps(text: str) -> list[int]:
    return memoryview(bytes.fromhex(text)).cast("q").tolist()
