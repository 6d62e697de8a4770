"""A large project's listing, kept between processes with what has been picked out of it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from plateau_core.content.caches import packed, read_cache, unpacked_paths, write_cache
from plateau_core.content.listing import Listing, list_files
from plateau_core.content.names import is_folder, restamped
from plateau_core.content.stamps import touched_among
from plateau_core.files import hex_digest
from plateau_core.progress import each_of
from plateau_core.version import VERSION

LARGE = 2_000  # files
# What no stamp shows does so after this long: a file that git's settings include, say.
_TRUSTED_SECONDS, _TRUSTED_IF_LARGE = 30, 1800
_FIELDS: dict[str, Callable[[Any], Any]] = {
    "made_at": int,
    "others": list,
    "caches": list,
    "stamps": dict,
    "checksums": dict,
    "selections": dict,
}


def current_listing(root: str, rules: frozenset[str] | None, known: Listing | None) -> Listing:
    """`known` is the one that this process had last."""
    old = known or read_cache(root, _name(rules), lambda data: _from_json(root, rules, data))
    if old:
        trusted = _TRUSTED_IF_LARGE if len(old.files) >= LARGE else _TRUSTED_SECONDS
        if 0 <= time.time() - old.made_at / 1e9 < trusted and _is_current(old):
            return old
        old.predecessor = None
    listing = list_files(root, rules)
    listing.predecessor = old
    _keep(listing)
    return listing


def selected(listing: Listing, kind: str, is_one: Callable[[str], bool]) -> list[str]:
    """Only the files that the last listing did not have are tried."""
    if kind not in listing.selections:
        old = listing.predecessor
        if old and kind in old.selections:
            tried, found = set(old.files), set(old.selections[kind])
            chosen = [p for p in listing.files if p in found or (p not in tried and is_one(p))]
        else:
            chosen = list(
                filter(is_one, each_of(listing.files, "Finding tests and their settings"))
            )
        listing.selections = {**listing.selections, kind: chosen}
        _keep(listing)
    return listing.selections[kind]


def _is_current(listing: Listing) -> bool:
    """What was touched but names the same files is stamped afresh."""
    stamps = restamped(listing.root, touched_among(listing.root, listing.stamps), listing.checksums)
    if stamps is None:
        return False
    listing.stamps |= stamps
    if any(stamp and not is_folder(path) for path, stamp in stamps.items()):
        _keep(listing)  # or every later process would ask git again
    return True


def _keep(listing: Listing) -> None:
    if len(listing.files) >= LARGE:
        fields = {name: getattr(listing, name) for name in _FIELDS}
        fields["files"] = packed(listing.files)
        fields["untracked"] = list(listing.untracked)
        rules = listing.known_rules
        write_cache(listing.root, _name(rules), {**fields, "key": _key(listing.root, rules)})


def _from_json(root: str, rules: frozenset[str] | None, data: dict[str, Any]) -> Listing | None:
    if data["key"] != _key(root, rules):
        return None
    files = unpacked_paths(data["files"])
    rest = {name: kind(data[name]) for name, kind in _FIELDS.items()}
    return Listing(root, rules, files=files, untracked=set(data["untracked"]), **rest)


def _name(rules: object) -> str:
    return "listing" if rules is None else "listing-approved"


def _key(root: str, rules: frozenset[str] | None) -> str:
    return hex_digest(VERSION, root, *sorted(rules or ()))
