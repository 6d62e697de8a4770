"""Which folders the app watches, and what an event in each of them means."""

from __future__ import annotations

import os
from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path

from plateau_bridge.hosts.registry import TRANSCRIPTS, hosts_with
from plateau_core.git import GitError, git, git_value
from plateau_core.host_paths import HOST_FOLDERS
from plateau_core.root import STATE_DIR, authority_dir
from plateau_tui.runtime.section import Trigger

Folders = dict[str, Trigger]

_HOOKS_DIR = "hooks"
_RUNS_DIR = "qa-artifacts"
_MOST_STATE_FOLDERS = 1_000
_MOST_SOURCE_FOLDERS = 20_000
_NOTHING = Trigger(0)


def state_folders(root: Path) -> Folders:
    """Our own files and the hosts'. For a folder that is missing, the nearest one above it."""
    trees = {
        root / STATE_DIR: Trigger.STATE | Trigger.DATABASE_FILES,
        Path(authority_dir(root)): Trigger.STATE,
        root / _RUNS_DIR: Trigger.RUNS,
    }
    folders: Folders = {}
    single = {str(root / name): Trigger.STATE for name in HOST_FOLDERS}
    for transcripts in (host.transcripts for host in hosts_with(TRANSCRIPTS)):
        trees |= {Path(folder): Trigger.TRANSCRIPTS for folder in transcripts.project_folders(root)}
        single |= dict.fromkeys(transcripts.status_folders(), Trigger.TRANSCRIPTS)
        folders[_nearest_folder(Path(transcripts.home()))] = _NOTHING
    for top, trigger in trees.items():
        folders.setdefault(_nearest_folder(top.parent), _NOTHING)
        folders |= dict.fromkeys(islice(_tree(str(top)), _MOST_STATE_FOLDERS), trigger)
    return folders | {folder: change for folder, change in single.items() if os.path.isdir(folder)}


def source_folders(root: Path) -> Folders:
    """Every folder that git does not ignore, and the one that names the branch."""
    apart = {str(root / name) for name in (STATE_DIR, _RUNS_DIR)} | _ignored_folders(root)
    found = list(islice(_tree(str(root), apart), _MOST_SOURCE_FOLDERS))
    if len(found) == _MOST_SOURCE_FOLDERS:
        raise OSError("too many folders to watch")
    git_folder = git_value(root, "rev-parse", "--absolute-git-dir")
    folders = dict.fromkeys(found, Trigger.SOURCE) | ({git_folder: _NOTHING} if git_folder else {})
    return folders or {_nearest_folder(root): Trigger.SOURCE}


def classify(folders: Folders, path: str) -> Trigger:
    folder, name = os.path.split(path)
    trigger = folders.get(folder, _NOTHING)
    if name == "HEAD":
        return trigger | Trigger.SOURCE
    # Taking a lock or saving by rename is not news; the file that follows is.
    if name.endswith((".tmp", ".swp")) or (name.endswith(".lock") and Trigger.STATE in trigger):
        return _NOTHING
    if Trigger.DATABASE_FILES in trigger:
        if os.path.basename(folder) == _HOOKS_DIR and not name.endswith(".jsonl"):
            return _NOTHING  # Each hook event leaves a stamp there; only its log is news.
        return Trigger.DATABASE_FILES if ".sqlite" in name else Trigger.STATE
    return trigger


def _ignored_folders(root: Path) -> set[str]:
    try:
        listing = git(root, "ls-files", "-z", "-oi", "--directory", "--exclude-standard")
    except GitError:
        return set()
    return {str(root / name) for name in listing.split("\0") if name.endswith("/")}


def _tree(top: str, apart: Set[str] = frozenset()) -> Iterator[str]:
    """`top` and the readable folders under it, nearest first. No link is followed."""
    waiting = [top]
    for folder in waiting:
        try:
            with os.scandir(folder) as entries:
                inside = [e for e in entries if e.is_dir(follow_symlinks=False)]
        except OSError:
            continue
        yield folder
        wanted = [e.path for e in inside if e.name != ".git" and e.path not in apart]
        waiting += sorted(wanted, reverse=True)


def _nearest_folder(path: Path) -> str:
    return next(str(folder) for folder in (path, *path.parents) if os.path.isdir(folder))
