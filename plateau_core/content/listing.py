"""Which files are content. Git only names them: its view of what changed is never trusted."""

from __future__ import annotations

import os
import stat
import time
from collections import deque
from dataclasses import dataclass, field

from plateau_core.content.ignores import IGNORE_FILE, newly_ignored, not_ignored, users_git_files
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
from plateau_core.content.names import checksum, entries_of
from plateau_core.content.stamps import path_stamp
from plateau_core.git import GitError, git
from plateau_core.progress import Activity
from plateau_core.root import is_linked_worktree

# Ignored folders can be vast. This many of their entries are looked at, nearest first.
MAX_IGNORED_ENTRIES = 20_000
_GITS_FILES = ("index", "info/exclude", "config")
_NEVER_ENTERED = CACHE_FOLDERS | VENDOR_FOLDERS | BUILD_FOLDERS


@dataclass
class Listing:
    """The files of a root, and the stamps that show whether this list still holds."""

    root: str
    known_rules: frozenset[str] | None
    made_at: int = field(default_factory=time.time_ns)
    files: list[str] = field(default_factory=list)
    untracked: set[str] = field(default_factory=set)
    # Files that are not content, among which a test runner may still find its configuration.
    others: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)  # the folders that hold a `__pycache__`
    stamps: dict[str, int | None] = field(default_factory=dict)
    # Of the names in each stamped folder or index, which an edit or a `git status` leaves alone.
    checksums: dict[str, int] = field(default_factory=dict)
    selections: dict[str, list[str]] = field(default_factory=dict)
    predecessor: Listing | None = None

    def watch(self, path: str) -> None:
        full = os.path.join(self.root, path)
        try:
            overtaken = os.stat(full).st_ctime_ns >= self.made_at
        except OSError:
            overtaken = False
        self.stamps[full] = None if overtaken else path_stamp(full, self.made_at)

    def enter(self, folder: str) -> tuple[list[str], list[str]]:
        """As `entries_of`, and the folder is watched from now on."""
        files, folders = entries_of(self.root, folder)
        self.watch(folder)
        # If it changed as git was listing it, these may not be the names that git saw.
        if self.stamps[full := os.path.join(self.root, folder)] is not None:
            self.checksums[full] = checksum(files, folders)
        if f"{folder}__pycache__/" in folders:
            self.caches.append(folder)
        return files, folders


def list_files(root: str, known_rules: frozenset[str] | None) -> Listing:
    listing = Listing(root, known_rules)
    if not _add_repository(listing, ""):
        _add_plain_folder(listing, "")
    placeholders = {path for path in listing.untracked if _is_placeholder(listing, path)}
    listing.untracked -= placeholders
    listing.files = sorted(path for path in listing.files if path not in placeholders)
    listing.others.sort()
    for path in (*listing.files, *listing.others):
        if path.endswith(IGNORE_FILE):
            listing.watch(path)
    return listing


def _is_placeholder(listing: Listing, path: str) -> bool:
    """Besides its usual names, a sandbox stands a read-only one at any path that is denied."""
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
        indexed = git(top, "ls-files", "-z", "--cached")
        unindexed = git(top, "ls-files", "-z", "--others", "--exclude-standard")
        places = (word for name in _GITS_FILES for word in ("--git-path", name))
        own_files = [
            os.path.join(top, path) for path in git(top, "rev-parse", *places).splitlines()
        ]
    except GitError:
        return False
    tracked, untracked = _content_in(prefix, indexed), _content_in(prefix, unindexed)
    listing.checksums[own_files[0]] = checksum([indexed])
    for path in (*own_files, *(() if prefix else users_git_files(top))):
        listing.watch(path)
    named = tracked | {path for path in untracked if not is_under(path, CACHE_FOLDERS)}
    others = _walk_named(listing, prefix, named)
    hidden = set(_hidden_by_new_rules(listing, prefix, others))
    listing.files += [*named, *hidden]
    listing.untracked |= (named - tracked) | hidden
    listing.others += [path for path in others if path not in hidden]
    return True


def _content_in(prefix: str, output: str) -> set[str]:
    names = output.split("\0")[:-1]
    return {path.rstrip("/") for name in names if is_content(path := prefix + name)}


def _walk_named(listing: Listing, prefix: str, named: set[str]) -> list[str]:
    """Visit the folders that hold `named`, and return the files there that git did not name."""
    holding = folders_of(named)
    others: list[str] = []
    outlying: list[str] = []
    pending = [prefix]
    with Activity("Listing files", len(holding)) as activity:
        while pending:
            files, folders = listing.enter(pending.pop())
            activity.advance()
            others += [path for path in files if path not in named]
            for folder in folders:
                if folder in holding:
                    pending.append(folder)
                elif folder[:-1] not in named or _is_side_worktree(listing.root, folder):
                    outlying.append(folder)
                elif not _add_repository(listing, folder):
                    _add_plain_folder(listing, folder)
    found, left_out = _walk_outlying(listing, outlying)
    _watch_unignored(listing, prefix, left_out)
    return others + found


def _walk_outlying(listing: Listing, starts: list[str]) -> tuple[list[str], list[str]]:
    """The files of ignored or empty folders, and the folders that were left out.

    Those are other checkouts, environments, builds, and whatever is past the limit.
    """
    found: list[str] = []
    left_out: list[str] = []
    pending, room = deque(sorted(starts)), MAX_IGNORED_ENTRIES
    while pending and room > 0:
        folder = pending.popleft()
        name = _name(folder)
        if name.startswith(".") or name in _NEVER_ENTERED:
            if name not in (".git", ".plateau", *CACHE_FOLDERS):
                listing.watch(folder)
                left_out.append(folder)
        elif _is_self_contained(os.path.join(listing.root, folder)):
            left_out.append(folder)
        else:
            files, folders = listing.enter(folder)
            found += files[:room]
            room -= len(files) + len(folders)
            pending += folders
    return found, [*left_out, *pending]


def _watch_unignored(listing: Listing, prefix: str, folders: list[str]) -> None:
    """They hold no content yet, but git would name a new file at any depth in them."""

    def may_gain_content(folder: str) -> bool:
        is_checkout = os.path.lexists(os.path.join(listing.root, folder, ".git"))
        return is_content(folder) and not (is_checkout or _name(folder) in (".git", *CACHE_FOLDERS))

    while asked := list(filter(may_gain_content, folders)):
        folders = []
        for folder in not_ignored(listing.root, prefix, asked):
            files, inner = listing.enter(folder)
            folders += inner
            if folder + IGNORE_FILE in files:
                listing.watch(folder + IGNORE_FILE)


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
        listing.untracked.update(files)
        for folder in folders:
            skipped = _name(folder) in (".git", *CACHE_FOLDERS) or not is_content(folder)
            (outlying if skipped else pending).append(folder)
    listing.others += _walk_outlying(listing, outlying)[0]


def _name(folder: str) -> str:
    return folder[:-1].rpartition("/")[2]
