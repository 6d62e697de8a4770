"""Which files are content. Git only names them: its view of what changed is never trusted."""

from __future__ import annotations

import os
import stat
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

from plateau_core.content.ignores import IGNORE_FILE, newly_ignored
from plateau_core.content.kinds import (
    BUILD_FOLDERS,
    CACHE_FOLDERS,
    SANDBOX_PLACEHOLDERS,
    VENDOR_FOLDERS,
    folders_of,
    is_by_product,
    is_content,
    is_under,
)
from plateau_core.content.stamps import path_stamp
from plateau_core.git import GitError, git
from plateau_core.root import is_linked_worktree

# Ignored folders can be vast. This many of their entries are looked at, nearest first.
MAX_IGNORED_ENTRIES = 20_000
_NEVER_ENTERED = CACHE_FOLDERS | VENDOR_FOLDERS | BUILD_FOLDERS
_TRUSTED_NS = 30 * 1_000_000_000


@dataclass
class Listing:
    """The files of a root, and the stamps that show whether this list still holds."""

    root: str
    known_rules: Collection[str] | None
    made_at: int = field(default_factory=time.time_ns)
    files: list[str] = field(default_factory=list)
    tracked: set[str] = field(default_factory=set)
    # Files that are not content, among which a test runner may still find its configuration.
    others: list[str] = field(default_factory=list)
    stamps: dict[str, int | None] = field(default_factory=dict)

    def is_current(self) -> bool:
        now = time.time_ns()
        return 0 <= now - self.made_at < _TRUSTED_NS and all(
            old is not None and path_stamp(path, now) == old for path, old in self.stamps.items()
        )

    def watch(self, path: str) -> None:
        full = os.path.join(self.root, path)
        try:
            overtaken = os.stat(full).st_ctime_ns >= self.made_at
        except OSError:
            overtaken = False
        self.stamps[full] = None if overtaken else path_stamp(full, self.made_at)

    def enter(self, folder: str) -> tuple[list[str], list[str]]:
        """The files and subfolders of `folder`, which is empty or ends in a slash."""
        files, folders = [], []
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        files.append(folder + entry.name)
        except OSError:
            pass  # Gone or unreadable: its stamp shows when that changes.
        self.watch(folder)
        return files, sorted(folders)


def list_files(root: str, known_rules: Collection[str] | None) -> Listing:
    listing = Listing(root, known_rules)
    if not _add_repository(listing, ""):
        _add_plain_folder(listing, "")
    listing.files = sorted(path for path in listing.files if not _is_placeholder(listing, path))
    listing.others.sort()
    for path in (*listing.files, *listing.others):
        if path.endswith(IGNORE_FILE):
            listing.watch(path)
    return listing


def _is_placeholder(listing: Listing, path: str) -> bool:
    """Besides its usual names, a sandbox stands a read-only one at any path that is denied."""
    if path in listing.tracked:
        return False
    is_usual = path.rpartition("/")[2] in SANDBOX_PLACEHOLDERS
    if not is_usual and ("/" in path or not path.startswith(".")):
        return False  # An empty `conftest.py` or `src/__init__.py` is work, whatever its mode.
    try:
        status = os.lstat(os.path.join(listing.root, path))
    except OSError:
        return False
    is_blank = stat.S_ISREG(status.st_mode) and not status.st_size
    if is_blank and (is_usual or not status.st_mode & stat.S_IWUSR):
        listing.watch(path)  # It is content once something is written in it.
        return True
    return False


def _add_repository(listing: Listing, prefix: str) -> bool:
    """Add the repository at `prefix`, with those inside it. False if git cannot read one there."""
    top = os.path.join(listing.root, prefix)
    if not os.path.lexists(os.path.join(top, ".git")):
        return False
    try:
        tracked = _ls_files(top, prefix, "--cached")
        untracked = _ls_files(top, prefix, "--others", "--exclude-standard")
        own_files = git(top, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
    except GitError:
        return False
    for path in own_files.splitlines():
        listing.watch(os.path.join(top, path))
    named = tracked | {path for path in untracked if not is_under(path, CACHE_FOLDERS)}
    listing.tracked |= tracked
    others = _walk_named(listing, prefix, named)
    hidden = set(_hidden_by_new_rules(listing, prefix, others))
    listing.files += [*named, *hidden]
    listing.others += [path for path in others if path not in hidden]
    return True


def _ls_files(top: str, prefix: str, *options: str) -> set[str]:
    names = git(top, "ls-files", "-z", *options).split("\0")[:-1]
    return {path.rstrip("/") for name in names if is_content(path := prefix + name)}


def _walk_named(listing: Listing, prefix: str, named: set[str]) -> list[str]:
    """Visit the folders that hold `named`, and return the files there that git did not name."""
    holding = folders_of(named)
    others: list[str] = []
    outlying: list[str] = []
    pending = [prefix]
    while pending:
        files, folders = listing.enter(pending.pop())
        others += [path for path in files if path not in named]
        for folder in folders:
            if folder in holding:
                pending.append(folder)
            elif folder[:-1] not in named or _is_side_worktree(listing.root, folder):
                outlying.append(folder)
            elif not _add_repository(listing, folder):
                _add_plain_folder(listing, folder)
    return others + _walk_outlying(listing, outlying)


def _walk_outlying(listing: Listing, starts: list[str]) -> list[str]:
    """The files of ignored or empty folders, less other checkouts, environments and builds."""
    found: list[str] = []
    pending, room = deque(sorted(starts)), MAX_IGNORED_ENTRIES
    while pending and room > 0:
        folder = pending.popleft()
        name = _name(folder)
        if name.startswith(".") or name in _NEVER_ENTERED:
            if name not in (".git", ".plateau", *CACHE_FOLDERS):
                listing.watch(folder)
        elif not _is_self_contained(os.path.join(listing.root, folder)):
            files, folders = listing.enter(folder)
            found += sorted(files)[:room]
            room -= len(files) + len(folders)
            pending += folders
    return found


def _is_side_worktree(root: str, folder: str) -> bool:
    """Another checkout of the project, kept where test runners do not look: `.worktrees/fix/`."""
    return folder.startswith(".") and is_linked_worktree(os.path.join(root, folder))


def _is_self_contained(folder: str) -> bool:
    return any(os.path.exists(folder + mark) for mark in (".git", "pyvenv.cfg", "conda-meta"))


def _hidden_by_new_rules(listing: Listing, prefix: str, others: list[str]) -> list[str]:
    if listing.known_rules is None:
        return []
    suspects = [path for path in others if is_content(path) and not is_by_product(path)]
    return newly_ignored(listing.root, prefix, suspects, listing.known_rules) if suspects else []


def _add_plain_folder(listing: Listing, start: str) -> None:
    outlying: list[str] = []
    pending = [start]
    while pending:
        files, folders = listing.enter(pending.pop())
        listing.files += files
        for folder in folders:
            skipped = _name(folder) in (".git", *CACHE_FOLDERS) or not is_content(folder)
            (outlying if skipped else pending).append(folder)
    listing.others += _walk_outlying(listing, outlying)


def _name(folder: str) -> str:
    return folder[:-1].rpartition("/")[2]
