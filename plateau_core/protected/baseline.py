"""The protected files of one task as a person last saw them, and how they differ now."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from plateau_core.authority.storage import VERSION, write_record
from plateau_core.content.digests import EXECUTABLE, short_hash
from plateau_core.content.scanner import Content, digests_of
from plateau_core.content.stamps import read_cached
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.progress import each_of
from plateau_core.protected.host_settings import other_plugins, own_hooks
from plateau_core.protected.parts import judging_part, part_reader
from plateau_core.protected.rust import may_hold_tests, tests_digest
from plateau_core.protected.scope import Scope, configuration_files
from plateau_core.protected.steering import test_sources, usurpers
from plateau_core.redact import redact
from plateau_core.text import encodable

_FILE = "protected.json"
_MAX_SHOWN_BYTES = 1024 * 1024
_ORIGINALS = "originals.sqlite"


@dataclass(frozen=True)
class ProtectedChange:
    """`old` and `new` are digests; an empty one means that there is no such file."""

    path: str
    old: str
    new: str
    lost_hooks: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        if self.lost_hooks or (self.old and self.new):
            return "changed"
        return "added" if self.new else "deleted"


@dataclass(frozen=True)
class Baseline:
    pins: Mapping[str, str]
    watched: Sequence[str]
    exempt: Sequence[str]
    checkers: tuple[str, ...]
    # Each settings file of a host, with the entries of ours that it held.
    settings: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def changes(self, root: str, content: Content) -> tuple[ProtectedChange, ...]:
        now = self._present(root, content)
        lost = {
            path: tuple(sorted(set(entries) - set(_own_hooks(root, path))))
            for path, entries in self.settings.items()
            if entries
        }
        changed = {path for path, digest in now.items() if self.pins.get(path) != digest}
        changed |= self.pins.keys() - now.keys()
        changed |= {path for path, entries in lost.items() if entries}
        return tuple(
            ProtectedChange(path, self.pins.get(path, ""), now.get(path, ""), lost.get(path, ()))
            for path in sorted(changed)
        )

    def text_now(self, root: str, path: str) -> str | None:
        """What a person is shown of the file. None if it is binary or too large."""
        text = _judging_text(root, path, path in self.settings, self.checkers)
        holds_secrets = path in self.settings or path.endswith((".npmrc", ".yarnrc.yml"))
        return redact(text) if text and holds_secrets else text

    def paths(self, content: Content, also: Iterable[str] = ()) -> set[str]:
        """Every protected path, whether or not there is a file there."""
        paths = {*self.pins, *self.watched, *self.settings, *also}
        return (paths | configuration_files(content, self.checkers)).difference(self.exempt)

    def _present(self, root: str, content: Content, also: Iterable[str] = ()) -> dict[str, str]:
        """The digest of every protected file in which something judges the work."""
        paths = self.paths(content, {*also, *other_plugins(root, self.settings)})
        new_tests = test_sources(content).difference(paths, self.exempt)
        paths |= usurpers(root, new_tests, paths, content)
        outside = digests_of(root, (path for path in paths if path not in content.digests))
        present = {}
        for path in paths:
            digest = (content.digests.get(path) or outside.get(path, "")).removesuffix(EXECUTABLE)
            if digest and part_reader(path, path in self.settings):
                digest = self._judging_digest(root, path, digest)
            if digest:
                present[path] = digest
        return present

    def _judging_digest(self, root: str, path: str, digest: str) -> str:
        """Of a file that judges only in part. Its own digest may equal the pin and yet mislead."""
        if may_hold_tests(path):
            return tests_digest(root, path, digest, self.pins.get(path, ""))
        return _part_digest(root, path, digest, path in self.settings, self.checkers)


def read_baseline(folder: str) -> Baseline | None:
    return read_cached(os.path.join(folder, _FILE), _from_json)


def pin(root: str, folder: str, scope: Scope, content: Content) -> None:
    """Pin the files in `scope`. A change that nobody has accepted keeps its earlier pin."""
    settings = {path: _own_hooks(root, path) for path in scope.settings}
    new = Baseline({}, sorted(scope.watched), sorted(scope.exempt), scope.checkers, settings)
    pins = new._present(root, content, scope.existing)
    _keep_texts(root, folder, new, pins)
    watched = set(scope.watched)
    if old := read_baseline(folder):
        for change in old.changes(root, content):
            if change.path not in scope.exempt:
                pins[change.path] = change.old
                watched.add(change.path)
            if change.path in old.settings:
                settings[change.path] = list(old.settings[change.path])
    _save(folder, replace(new, pins=pins, watched=sorted(watched)))


def pin_change(root: str, folder: str, baseline: Baseline, change: ProtectedChange) -> None:
    settings = dict(baseline.settings)
    if change.path in settings:
        settings[change.path] = _own_hooks(root, change.path)
    _keep_texts(root, folder, baseline, {change.path: change.new} if change.new else {})
    pins = {**baseline.pins, change.path: change.new}
    _save(folder, replace(baseline, pins=pins, settings=settings))


def pin_own_hooks(root: str, folder: str) -> None:
    """Hooks that were installed after the approval must stay in place from now on too."""
    if baseline := read_baseline(folder):
        settings = {
            path: sorted({*entries, *_own_hooks(root, path)})
            for path, entries in baseline.settings.items()
        }
        _save(folder, replace(baseline, settings=settings))


def describe_change(root: str, folder: str, baseline: Baseline, change: ProtectedChange) -> str:
    """The change as a diff, or in words where no diff can show it."""
    from plateau_core.diffs import unified_diff  # Every prompt needs the rest of this module.

    events = sorted({entry.partition(" ")[0] for entry in change.lost_hooks})
    notes = [f"Plateau's {event} hook was removed or altered.\n" for event in events]
    if change.old != change.new:
        old = _original_text(folder, change.old) if change.old else ""
        new = baseline.text_now(root, change.path) if change.new else ""
        if old is None or new is None:
            notes.append(f"{change.path} was {change.kind}; it is binary or too large to show.\n")
        else:
            unseen = "No line differs: it is empty, or line ends, an encoding or a secret do.\n"
            notes.append(unified_diff(old, new, change.path) or unseen)
    return "".join(notes)


def _save(folder: str, baseline: Baseline) -> None:
    pins = {path: digest for path, digest in baseline.pins.items() if digest}
    write_record(os.path.join(folder, _FILE), {**vars(baseline), "pins": pins})


def _from_json(data: dict[str, Any]) -> Baseline:
    return Baseline(**{**data, "pins": dict(data["pins"]), "checkers": tuple(data["checkers"])})


def _keep_texts(root: str, folder: str, baseline: Baseline, pins: Mapping[str, str]) -> None:
    listed = each_of(pins.items(), "Keeping the protected files")
    texts = ((digest, baseline.text_now(root, path)) for path, digest in listed)
    _keep_originals(folder, ((digest, text) for digest, text in texts if text is not None))


def _judging_text(root: str, path: str, is_settings: bool, checkers: tuple[str, ...]) -> str | None:
    try:
        text = read_text(os.path.join(root, path), _MAX_SHOWN_BYTES)
    except PlateauError:
        return None
    if text is None or "\0" in text:
        return None
    reader = part_reader(path, is_settings)
    return judging_part(reader, text, checkers) if reader else text


@lru_cache(maxsize=8192)
def _part_digest(
    root: str, path: str, file_digest: str, is_settings: bool, checkers: tuple[str, ...]
) -> str:
    text = _judging_text(root, path, is_settings, checkers)
    if text is None:
        return file_digest
    return short_hash(encodable(text).encode()) if text else ""


def _own_hooks(root: str, path: str) -> list[str]:
    with suppress(PlateauError, AttributeError, TypeError, ValueError, RecursionError):
        return own_hooks(path, read_text(os.path.join(root, path)) or "")
    return []


def _keep_originals(folder: str, texts: Iterable[tuple[str, str]]) -> None:
    """Keep pinned texts by digest, to show changes. One file: there may be thousands of tests."""
    path = os.path.join(folder, _ORIGINALS)
    rows = ((digest, zlib.compress(encodable(text).encode(), 1)) for digest, text in texts)
    try:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"PRAGMA user_version = {VERSION}")
            db.execute("CREATE TABLE IF NOT EXISTS texts (digest TEXT PRIMARY KEY, text BLOB)")
            db.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?)", rows)
    except sqlite3.Error as error:
        cause = f"cannot keep the protected files ({error})"
        raise PlateauError(cause, file=path, fix="free some space, or delete this file") from error


def _original_text(folder: str, digest: str) -> str | None:
    path = os.path.join(folder, _ORIGINALS)
    if os.path.exists(path):
        with suppress(sqlite3.Error, zlib.error), closing(sqlite3.connect(path)) as db:
            row = db.execute("SELECT text FROM texts WHERE digest = ?", (digest,)).fetchone()
            return zlib.decompress(row[0]).decode() if row else None
    return None
