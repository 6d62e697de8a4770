"""Whether an entry's source is still here. It hashes files and runs nothing of the entry's."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.memory import freshness
from plateau_bridge.ring.entry import SharedEntry
from plateau_core.git import GitError, git
from plateau_core.root import is_inside
from plateau_core.text import counted

UNCHANGED, STALE, UNVERIFIABLE, ASSERTED = "unchanged", "stale", "unverifiable", "asserted"
# Asked for a commit that it lacks, a partial clone would fetch it.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


@dataclass(frozen=True)
class Recheck:
    state: str
    detail: str


def recheck(root: Path, entries: list[SharedEntry]) -> dict[str, Recheck]:
    disk = freshness.Disk(root)
    commits = _present(root, {entry.commit for entry in entries})
    return {entry.id: _recheck(root, disk, entry, entry.commit in commits) for entry in entries}


def _present(root: Path, commits: Iterable[str]) -> set[str]:
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    try:
        lines = git(root, "cat-file", "--batch-check", stdin=asked, env=_OFFLINE) if asked else ""
    except GitError:
        return set()
    return {line.split()[0] for line in lines.splitlines() if " commit " in line}


def _recheck(root: Path, disk: freshness.Disk, entry: SharedEntry, has_commit: bool) -> Recheck:
    states = {path: _file_state(root, disk, path, recorded) for path, recorded in entry.files}

    def those(state: str) -> str:
        paths = [path for path, found in states.items() if found == state]
        return counted(len(paths), "file") if paths[1:] else "".join(paths)

    if gone := those(freshness.GONE):
        return Recheck(UNVERIFIABLE, f"{gone} gone")
    if unread := those(freshness.UNCHECKED):
        return Recheck(UNVERIFIABLE, f"{unread} cannot be compared")
    changed = those(freshness.STALE)
    if states and not changed:  # true even after a squash or a rebase took the commit away
        return Recheck(UNCHANGED, f"{those(freshness.LIVE)} as when it was promoted")
    if not has_commit:
        return Recheck(UNVERIFIABLE, f"commit {entry.commit[:8]} is not in this clone")
    return Recheck(STALE, f"{changed} changed") if changed else Recheck(ASSERTED, "cites no file")


def _file_state(root: Path, disk: freshness.Disk, path: str, recorded: str) -> str:
    if not (os.path.exists(root / path) and is_inside(root, root / path)):
        return freshness.GONE
    return disk.freshness(path, recorded)
