"""The digest of every listed file, kept between processes. An unchanged file costs one stat."""

from __future__ import annotations

from itertools import compress, count
from operator import ne
from typing import Any

from plateau_core.content.caches import read_cache, write_cache
from plateau_core.content.digests import Digests
from plateau_core.content.stamps import sweep

_CACHE = "digests"
_WORTH_SAVING = 16 * 1024 * 1024  # Reading less than this again is quicker than saving the table.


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
        self.files, self.seen = files, sweep(self._root, files)
        places = list(compress(count(), map(ne, self.seen, self._stamps)))
        self.reader.links.difference_update(files[place] for place in places)
        entries = self.reader.entries(files[place] for place in places)
        for place in places:
            gone = (None if self.seen[place] else 0, "")
            self._stamps[place], digest = entries.get(files[place], gone)
            has_changed |= digest != self._digests[place]
            self._digests[place] = digest
        if self.reader.cost >= _WORTH_SAVING:
            self.reader.cost = 0
            columns = {"paths": files, "stamps": self._stamps, "digests": self._digests}
            write_cache(self._root, _CACHE, columns)
        return has_changed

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
    if not len(data["paths"]) == len(data["stamps"]) == len(data["digests"]):
        raise ValueError
    return data["paths"], data["stamps"], data["digests"]
