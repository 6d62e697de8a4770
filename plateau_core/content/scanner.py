"""Measuring the content now. An unchanged tree costs one stat a file, and runs no git."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from operator import ne

from plateau_core.content.digest_table import DigestTable
from plateau_core.content.digests import short_hash
from plateau_core.content.kept_listing import current_listing, selected
from plateau_core.content.listing import Listing
from plateau_core.errors import StrPath
from plateau_core.looks import present_look
from plateau_core.progress import ActivityGroup

# A job uses one look for as long again as it took, within these limits.
_LOOK_SECONDS, _MOST_LOOK_SECONDS = 1.0, 5.0


@dataclass(frozen=True, eq=False)
class Content:
    """One measurement. While nothing changes, `measure` returns the very same object."""

    digests: Mapping[str, str]
    others: Sequence[str]
    links: Set[str]
    listing: Listing

    @cached_property
    def manifest(self) -> bytes:
        return manifest_of(self.digests)

    @cached_property
    def id(self) -> str:
        return short_hash(self.manifest)

    @cached_property
    def tracked(self) -> Set[str]:
        return set(self.listing.files) - self.listing.untracked

    def named(self, kind: str, is_one: Callable[[str], bool]) -> list[str]:
        """The files that pass a test of their path alone. It is remembered under `kind`."""
        return [path for path in selected(self.listing, kind, is_one) if path in self.digests]


def content_id(digests: Mapping[str, str]) -> str:
    return short_hash(manifest_of(digests))


def manifest_of(digests: Mapping[str, str]) -> bytes:
    """Every path and then every digest, parted by NULs."""
    return os.fsencode("\0".join([*digests, *digests.values()]))


def differing_from(manifest: bytes, new: Mapping[str, str]) -> list[str]:
    text, same_paths = os.fsdecode(manifest), "\0".join([*new, ""])
    if text.startswith(same_paths):  # as after most edits, and it spares building a table
        digests = text[len(same_paths) :].split("\0")
        if len(digests) == len(new):
            return sorted(compress(new, map(ne, digests, new.values())))
    fields = text.split("\0") if text else []
    half = len(fields) // 2
    return differing(dict(zip(fields[:half], fields[half:], strict=True)), new)


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The paths that were added, changed or deleted."""
    return [] if old is new else sorted({path for path, _ in old.items() ^ new.items()})


def measure(root: StrPath, known_rules: Sequence[str] | None = None) -> Content:
    """With `known_rules`, a file that some newer ignore rule hides is still content."""
    return _scanner(os.fspath(root)).measure(known_rules)


def listing_of(root: StrPath, known_rules: Sequence[str] | None = None) -> Listing:
    """The files that `measure` would look at now."""
    return _scanner(os.fspath(root)).listing(known_rules)


def digests_of(root: StrPath, paths: Iterable[str]) -> dict[str, str]:
    """Digests of files that need not be content, through the same cache."""
    return _scanner(os.fspath(root)).digests_of(paths)


def stamps_seen(root: StrPath) -> tuple[list[str], list[int]]:
    """The files of the last measurement, and in step with them their stamps."""
    return _scanner(os.fspath(root)).stamps_seen()


def measure_stamped(
    root: StrPath, known_rules: Sequence[str] | None
) -> tuple[Content, dict[str, int | None]]:
    """With the stamp under which each listed file is as measured. A link has none."""
    return _scanner(os.fspath(root)).measure_stamped(known_rules)


class _Scanner:
    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.RLock()
        self._table = DigestTable(root)
        self._listings: dict[frozenset[str] | None, Listing] = {}
        self._content: Content | None = None
        self._look: tuple[object, ...] = ()
        self._look_ends = 0.0

    def listing(self, known_rules: Sequence[str] | None) -> Listing:
        rules = None if known_rules is None else frozenset(known_rules)
        with self._lock:
            listing = self._listings[rules] = current_listing(
                self._root, rules, self._listings.get(rules)
            )
            return listing

    def measure(self, known_rules: Sequence[str] | None) -> Content:
        with self._lock, ActivityGroup():
            last, look = self._content, (present_look(), known_rules)
            started = time.monotonic()
            if last and look[0] and look == self._look and started < self._look_ends:
                return last
            listing = self.listing(known_rules)
            self._content = None  # An update that is cut short has still changed the table.
            has_changed = self._table.update(listing.files)
            if has_changed or not (last and _names_the_same(last, listing)):
                links = frozenset(self._table.reader.links)
                last = Content(self._table.by_path(), listing.others, links, listing)
            self._content, self._look, ended = last, look, time.monotonic()
            self._look_ends = ended + min(max(ended - started, _LOOK_SECONDS), _MOST_LOOK_SECONDS)
            return last

    def measure_stamped(
        self, known_rules: Sequence[str] | None
    ) -> tuple[Content, dict[str, int | None]]:
        with self._lock:
            return self.measure(known_rules), self._table.settled_stamps()

    def digests_of(self, paths: Iterable[str]) -> dict[str, str]:
        with self._lock:
            return self._table.digests_of(paths)

    def stamps_seen(self) -> tuple[list[str], list[int]]:
        with self._lock:
            return self._table.files, self._table.seen


def _names_the_same(content: Content, listing: Listing) -> bool:
    old = content.listing
    return old is listing or (old.untracked, old.others, old.caches) == (
        listing.untracked,
        listing.others,
        listing.caches,
    )


@lru_cache(maxsize=8)
def _scanner(root: str) -> _Scanner:
    return _Scanner(root)
