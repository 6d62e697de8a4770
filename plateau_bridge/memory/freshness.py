"""Whether a file is still as it was when something was learned from it."""

from __future__ import annotations

import os

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import hash_bytes, hash_file, read_bytes

LIVE, STALE, GONE, UNCHECKED = "live", "stale", "gone", ""
_LARGEST_TEXT = 512 * 1024
_LARGEST_HASHED = 16 * 1024 * 1024
_ALLOWANCE = 48 * 1024 * 1024


class Disk:
    """The project's files at one moment: each is read once, and only so much in all.

    With no root it knows nothing, which is how a past session is replayed.
    """

    def __init__(self, root: StrPath | None) -> None:
        self._root = root
        self._hashes: dict[str, str | None] = {}
        self._allowance = _ALLOWANCE

    def is_missing(self, path: str) -> bool:
        return self._root is not None and not os.path.exists(os.path.join(self._root, path))

    def freshness(self, path: str, recorded: str | None) -> str:
        """`live`, `stale`, `gone`, or empty when there is no hash to compare."""
        if self._root is None or not path or not recorded:
            return UNCHECKED
        if self.is_missing(path):
            return GONE
        if path not in self._hashes:
            self._hashes[path] = self._hash(os.path.join(self._root, path))
        now = self._hashes[path]
        return UNCHECKED if now is None else LIVE if now == recorded else STALE

    def _hash(self, path: str) -> str | None:
        try:
            size = os.path.getsize(path)
        except OSError:
            return None
        if size > min(_LARGEST_HASHED, self._allowance):
            return None
        self._allowance -= size
        return hash_file(path)

    def content(self, path: str) -> bytes | None:
        """The file's bytes, unless it is missing or too large to search."""
        if self._root is None:
            return None
        try:
            data = read_bytes(os.path.join(self._root, path), _LARGEST_TEXT)
        except PlateauError:
            return None
        if data is not None:
            self._hashes[path] = hash_bytes(data)
        return data
