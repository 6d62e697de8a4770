"""The digest of every listed file, kept between processes. An unchanged file costs one stat."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from itertools import compress, count
from operator import ne
from typing import Any

from plateau_core.content.caches import (
    packed,
    packed_stamps,
    read_cache,
    unpacked,
    unpacked_paths,
    unpacked_stamps,
    write_cache,
)
from plateau_core.content.digests import Digests
from plateau_core.content.shared_sweep import shared_sweep
from plateau_core.progress import each_of

_CACHE = "digests"
_WORTH_SAVING = 16 * 1024 * 1024  # Reading less than this again is quicker than saving the table.
_COST_OF_REALIGNING = 2 * 1024


class DigestTable:
    """Its lists are in step, so that two looks are compared without a loop in Python."""

    def __init__(self, root: str) -> None:
        self._root, self.reader = root, Digests(root)
        self.files: list[str] = []
        self.seen: list[int] = []  # each file's stamp at the last look
        self._digests: list[str] = []  # empty for what is missing, or no file
        self._stamps: list[int | None] = []  # under which each digest holds
        if kept := read_cache(root, _CACHE, _columns):
            self.files, self._stamps, self._digests = kept

    def update(self, files: list[str]) -> bool:
        """Look at these files. False if they are the same, with the same digests, as before."""
        has_changed = files is not self.files and files != self.files
        if has_changed:
            self._realign(files)
            self.reader.cost += len(files) * _COST_OF_REALIGNING
        self.files, self.seen = files, shared_sweep(self._root, files)
        places = list(compress(count(), map(ne, self.seen, self._stamps)))
        self.reader.links.difference_update(files[place] for place in places)
        entries = self.reader.entries(each_of([files[at] for at in places], "Sizing up files"))
        for place in places:
            gone = (None if self.seen[place] else 0, "")
            self._stamps[place], digest = entries.get(files[place], gone)
            has_changed |= digest != self._digests[place]
            self._digests[place] = digest
        if self.reader.cost >= _WORTH_SAVING:
            self.reader.cost = 0
            columns = {"paths": packed(files), "digests": packed(self._digests)}
            write_cache(self._root, _CACHE, {**columns, "stamps": packed_stamps(self._stamps)})
        return has_changed

    def digests_of(self, paths: Iterable[str]) -> dict[str, str]:
        """Of any paths. One that is listed, and still has its stamp, is not read again."""
        wanted = list(paths)
        for path in wanted:
            place = bisect_left(self.files, path)
            if self.files[place : place + 1] == [path] and self._digests[place]:
                self.reader.known[path] = self._stamps[place], self._digests[place]
        return self.reader.of(wanted)

    def settled_stamps(self) -> dict[str, int | None]:
        return dict(zip(self.files, self._stamps, strict=True))

    def by_path(self) -> dict[str, str]:
        return dict(compress(zip(self.files, self._digests, strict=True), self._digests))

    def _realign(self, files: list[str]) -> None:
        places = list(map(dict(zip(self.files, count(1))).get, files))
        stamps, digests = [None, *self._stamps], ["", *self._digests]
        self.files = files
        self._stamps = [stamps[place or 0] for place in places]
        self._digests = [digests[place or 0] for place in places]


def _columns(data: dict[str, Any]) -> tuple[list[str], list[int | None], list[str]]:
    if "files" in data:  # as release 0.1.0 kept it
        stamps, digests = map(list, zip(*data["files"].values(), strict=True))
        return list(data["files"]), stamps, digests
    paths, digests = unpacked_paths(data["paths"]), unpacked(data["digests"])
    stamps = [*unpacked_stamps(data["stamps"])]
    if not len(paths) == len(stamps) == len(digests):
        raise ValueError
    return paths, stamps, digests
