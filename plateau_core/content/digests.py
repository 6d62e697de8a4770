"""Digests of files, hashed again only when the file system says that they may have changed."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from plateau_core.content.stamps import stamp
from plateau_core.files import hash_bytes, hash_file
from plateau_core.progress import Activity
from plateau_core.text import counted

EXECUTABLE = "+x"
LINK = "link:"  # with its target, what a snapshot has in place of a link's digest
_COST_OF_OPENING = 64 * 1024  # as so many bytes
_LARGE_BYTES = 4 * 1024 * 1024
_MOST_IN_A_HURRY = 400 * 1024 * 1024
_is_hurried = ContextVar("is_hurried", default=False)

# A digest, and the stamp for as long as which it holds: none for a link, or a file just written.
Entry = tuple[int | None, str]


class TooMuchToRead(Exception):
    """Raised `in_a_hurry`, before anything is read."""


@contextmanager
def in_a_hurry() -> Iterator[None]:
    """For a caller that would rather have no answer than wait a second for one."""
    before = _is_hurried.set(True)
    try:
        yield
    finally:
        _is_hurried.reset(before)


def short_hash(data: bytes) -> str:
    return _shortened(hash_bytes(data))


def _shortened(digest: str) -> str:
    return digest.removeprefix("sha256:")[:32]


class Digests:
    """The digests of one root's files that this process has asked for."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.known: dict[str, Entry] = {}
        self.links: set[str] = set()
        self.cost = 0  # of all that it has read, in bytes

    def of(self, paths: Iterable[str]) -> dict[str, str]:
        """The digest of each path that exists. A path is absolute, or relative to the root."""
        entries = self.entries(paths)
        self.known |= entries
        return {path: digest for path, (_, digest) in entries.items() if digest}

    def entries(self, paths: Iterable[str]) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        unread, now = {}, time.time_ns()
        for path in paths:
            try:
                status = os.lstat(full := os.path.join(self._root, path))
            except (OSError, ValueError):
                continue
            settled, known = stamp(status, now), self.known.get(path)
            if settled is not None and known and known[0] == settled:
                entries[path] = known
            elif stat.S_ISLNK(status.st_mode):
                entries[path] = None, self._of_link(full)
                self.links.add(path)
            elif stat.S_ISREG(status.st_mode):
                entries[path], unread[path] = (settled, ""), status
            else:
                entries[path] = settled, ""  # a submodule's folder, say
        for path, digest in self._read(unread):
            entries[path] = entries[path][0], digest
        return entries

    def _read(self, files: Mapping[str, os.stat_result]) -> Iterator[tuple[str, str]]:
        cost = sum(status.st_size + _COST_OF_OPENING for status in files.values())
        if cost > _MOST_IN_A_HURRY and _is_hurried.get():
            raise TooMuchToRead
        self.cost += cost
        large = [path for path, status in files.items() if status.st_size > _LARGE_BYTES]
        with Activity(f"Reading {counted(len(files), 'file')}", cost, _COST_OF_OPENING) as activity:

            def read(path: str) -> tuple[str, str]:
                status = files[path]
                digest = hash_file(os.path.join(self._root, path), on_read=activity.advance)
                activity.advance(_COST_OF_OPENING)
                mark = EXECUTABLE * bool(status.st_mode & stat.S_IXUSR)
                return path, _shortened(digest or f"unreadable {status.st_ctime_ns}") + mark

            yield from map(read, (p for p in files if files[p].st_size <= _LARGE_BYTES))
            if large:
                from concurrent.futures import ThreadPoolExecutor

                with ThreadPoolExecutor(os.cpu_count()) as pool:  # hashing frees the interpreter
                    yield from pool.map(read, large)

    def _of_link(self, full: str) -> str:
        """Where it points and, for a file, the bytes there: they may lie outside the content."""
        try:
            target = os.readlink(full)
        except OSError:
            return "unreadable"
        real = os.path.realpath(full)
        behind = self.of([real]).get(real, "") if os.path.isfile(real) else ""
        return short_hash(os.fsencode(f"link {target} {behind}"))
