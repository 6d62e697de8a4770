"""The record's files: owner-only, versioned JSON. On the hook path."""

from __future__ import annotations

import os

from plateau_core.checkouts import mark_as_own
from plateau_core.errors import NewerFormat, PlateauError, StrPath, from_os_error
from plateau_core.files import FileLock, read_json, write_json
from plateau_core.root import authority_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    T = TypeVar("T")

VERSION = 1
_MAX_BYTES = 256 * 1024 * 1024


class DamagedRecord(PlateauError):
    """A file of the record that cannot be read. Doing the action again replaces it."""


def record_path(root: StrPath, *parts: str) -> str:
    return os.path.join(authority_dir(root), *parts)


def writable_record_path(root: StrPath, *parts: str) -> str:
    path = record_path(root, *parts)
    try:
        os.makedirs(authority_dir(root), mode=0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise from_os_error(error) from error
    return path


def record_lock(root: StrPath, name: str = "record") -> FileLock:
    """Whatever a person decides is written under one, so here the record becomes the checkout's."""
    path = writable_record_path(root, f"{name}.lock")
    mark_as_own(os.fspath(root), os.path.dirname(path))
    return FileLock(path, timeout=30)


def read_record(path: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    """What `build` makes of the file, or None if there is no such file."""
    try:
        data = read_json(path, _MAX_BYTES)
        if data is None:
            return None
        version = data.pop("version")
        if version <= VERSION:
            return build(data)
    except (PlateauError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise DamagedRecord(
            "the authority record is damaged", file=path, fix="delete this file"
        ) from error
    raise NewerFormat(path, version)


def write_record(path: str, fields: Mapping[str, object]) -> None:
    write_json(path, {"version": VERSION, **fields}, mode=0o600)
