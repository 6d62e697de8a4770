"""A file that two sessions edited, as it would be with only the others' edits."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from plateau_core.checks.calls import WritingCall, version_path
from plateau_core.content.digests import EXECUTABLE, short_hash
from plateau_core.files import read_bytes
from plateau_core.git import git
from plateau_core.proof.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class MergedSnapshot(Snapshot):
    """Some of its files never were on disk as it has them."""

    merged: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, path: str) -> bytes | None:
        return self.merged[path] if path in self.merged else super().read(path)


def with_edits(start: Snapshot, paths: Iterable[str], calls: list[WritingCall]) -> Snapshot:
    """`start`, with what `calls` did to those paths done again. Where lines clash, theirs win."""
    merged: dict[str, bytes] = {}
    for path in paths:
        for call in (call for call in calls if call.before.get(path) and call.after.get(path)):
            before, after = (
                read_bytes(version_path(start.root, side[path]))
                for side in (call.before, call.after)
            )
            if before is not None and after is not None and before != after:
                so_far = merged[path] if path in merged else start.read(path)
                merged[path] = after if so_far is None else _merge(so_far, before, after)
    files = dict(start.files)
    for path, data in merged.items():
        files[path] = short_hash(data) + EXECUTABLE * files.get(path, "").endswith(EXECUTABLE)
    return MergedSnapshot(start.root, files, start.folder, start.commit, merged)


def _merge(ours: bytes, base: bytes, theirs: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        git(folder, "merge-file", "--theirs", "ours", "base", "theirs")
        return Path(folder, "ours").read_bytes()
