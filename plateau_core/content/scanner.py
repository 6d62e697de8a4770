"""Measuring the content now. An unchanged tree costs one stat a file, and runs no git."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from plateau_core.content.digests import Digests, short_hash
from plateau_core.content.listing import Listing, list_files
from plateau_core.errors import StrPath


@dataclass(frozen=True, eq=False)
class Content:
    """One measurement. While nothing changes, `measure` returns the very same object."""

    digests: Mapping[str, str]
    tracked: Set[str]
    others: Sequence[str]

    @cached_property
    def id(self) -> str:
        return content_id(self.digests)


def content_id(digests: Mapping[str, str]) -> str:
    return short_hash(os.fsencode("\0".join([*digests, *digests.values()])))


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The paths that were added, changed or deleted."""
    changed = [path for path, digest in new.items() if old.get(path) != digest]
    return sorted([*changed, *(path for path in old if path not in new)])


def measure(root: StrPath, known_rules: Sequence[str] | None = None) -> Content:
    """With `known_rules`, a file that some newer ignore rule hides is still content."""
    return _scanner(os.fspath(root)).measure(known_rules)


def listing_of(root: StrPath, known_rules: Sequence[str] | None = None) -> Listing:
    """The files that `measure` would look at now."""
    return _scanner(os.fspath(root)).listing(known_rules)


def digests_of(root: StrPath, paths: Iterable[str]) -> dict[str, str]:
    """Digests of files that need not be content, through the same cache."""
    return _scanner(os.fspath(root)).digests_of(paths)


class _Scanner:
    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.RLock()
        self._digests = Digests(root)
        self._listing: Listing | None = None
        self._content = Content({}, frozenset(), ())

    def listing(self, known_rules: Sequence[str] | None) -> Listing:
        rules = None if known_rules is None else frozenset(known_rules)
        with self._lock:
            listing = self._listing
            if listing is None or listing.known_rules != rules or not listing.is_current():
                listing = self._listing = list_files(self._root, rules)
            return listing

    def measure(self, known_rules: Sequence[str] | None) -> Content:
        with self._lock:
            listing = self.listing(known_rules)
            digests = self._digests.of(listing.files)
            self._digests.save(digests)
            last = self._content
            if (digests, listing.tracked, listing.others) != (
                last.digests,
                last.tracked,
                last.others,
            ):
                self._content = Content(digests, listing.tracked, listing.others)
            return self._content

    def digests_of(self, paths: Iterable[str]) -> dict[str, str]:
        with self._lock:
            return self._digests.of(paths)


@lru_cache(maxsize=8)
def _scanner(root: str) -> _Scanner:
    return _Scanner(root)
