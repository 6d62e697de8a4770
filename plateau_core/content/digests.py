"""Digests of files, hashed again only when the file system says that they may have changed."""

from __future__ import annotations

import json
import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress

from plateau_core.authority.storage import VERSION, read_record, record_path, writable_record_path
from plateau_core.content.stamps import stamp
from plateau_core.errors import PlateauError
from plateau_core.files import hash_bytes, hash_file, write_atomic

EXECUTABLE = "+x"
LINK = "link:"  # with its target, what a snapshot has in place of a link's digest
_CACHE_FILE = "digests.json"
# Hashing less than this again is quicker than saving the cache. An open costs about 64 kB.
_WORTH_SAVING = 16 * 1024 * 1024
_COST_OF_OPENING = 64 * 1024


def short_hash(data: bytes) -> str:
    return _shortened(hash_bytes(data))


def _shortened(digest: str) -> str:
    return digest.removeprefix("sha256:")[:32]


class Digests:
    """One root's cache. It is saved in the authority record, where the worktree cannot edit it."""

    def __init__(self, root: str, remembering: bool = True) -> None:
        self._root = root
        self._known: dict[str, tuple[int, str]] = {}
        self._unsaved_cost = 0
        if remembering:
            with suppress(PlateauError):
                self._known = read_record(record_path(root, _CACHE_FILE), _from_json) or {}

    def of(self, paths: Iterable[str]) -> dict[str, str]:
        """The digest of each path that exists. A path is absolute, or relative to the root."""
        digests = {}
        known, prefix, now = self._known, self._root + os.sep, time.time_ns()
        for path in paths:
            full = path if path[0] == os.sep else prefix + path
            try:
                status = os.lstat(full)
            except (OSError, ValueError):
                continue
            entry = known.get(path)
            if entry and entry[0] == stamp(status, now):
                digests[path] = entry[1]
            elif stat.S_ISLNK(status.st_mode):
                digests[path] = self._of_link(full)
            elif stat.S_ISREG(status.st_mode):
                digests[path] = self._hash(path, full, status)
        return digests

    def save(self, present: Iterable[str]) -> None:
        if self._unsaved_cost < _WORTH_SAVING:
            return
        self._unsaved_cost = 0
        self._known = {path: self._known[path] for path in present if path in self._known}
        with suppress(PlateauError):
            text = json.dumps({"version": VERSION, "files": self._known})
            write_atomic(writable_record_path(self._root, _CACHE_FILE), text, mode=0o600)

    def _hash(self, path: str, full: str, status: os.stat_result) -> str:
        settled = stamp(status, time.time_ns())
        digest = _shortened(hash_file(full) or f"unreadable {status.st_ctime_ns}")
        if status.st_mode & stat.S_IXUSR:
            digest += EXECUTABLE
        if settled is not None:
            self._known[path] = (settled, digest)
            self._unsaved_cost += status.st_size + _COST_OF_OPENING
        return digest

    def _of_link(self, full: str) -> str:
        """Where it points and, for a file, the bytes there: they may lie outside the content."""
        try:
            target = os.readlink(full)
        except OSError:
            return "unreadable"
        real = os.path.realpath(full)
        behind = self.of([real]).get(real, "") if os.path.isfile(real) else ""
        return short_hash(os.fsencode(f"link {target} {behind}"))


def _from_json(data: dict[str, dict[str, tuple[int, str]]]) -> dict[str, tuple[int, str]]:
    return {path: (stamped, digest) for path, (stamped, digest) in data["files"].items()}
