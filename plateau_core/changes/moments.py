"""The content as a session or a turn began or ended: a commit, and the files that were unlike it.

Taking one costs a `git status` and a copy of each uncommitted file that is not yet kept.
On the hook path.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from subprocess import Popen, TimeoutExpired

from plateau_core.authority.storage import (
    DamagedRecord,
    read_record,
    record_lock,
    record_path,
    write_record,
)
from plateau_core.clock import DAY
from plateau_core.content.blobs import keep_blobs, keep_only_blobs
from plateau_core.content.digests import LINK, Digests
from plateau_core.content.kinds import (
    CACHE_FOLDERS,
    VENDOR_FOLDERS,
    installed_among,
    is_content,
    is_under,
)
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import file_stamp, hex_digest, names_in, remove
from plateau_core.git import GitError, git, start_git
from plateau_core.root import is_linked_worktree

SESSION, START, END = "session", "start", "end"
KEPT_DAYS = 14
MAX_FILES = 5000
_MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_BYTES = 64 * 1024 * 1024
_GIT_SECONDS = 5
_PATIENCE_SECONDS, _LEAST_PATIENCE_SECONDS = 0.4, 0.02
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("-uall", "--ignore-submodules=none"),
)
_started: dict[str, tuple[Popen[bytes], float]] = {}  # by root, with the time
_FOLDER = "moments"
_NAME = rf"([0-9a-f]+)-(\d+)-({SESSION}|{START}|{END})\.json"
UNCOPIED = "uncopied:"
_INSTALLED = CACHE_FOLDERS | VENDOR_FOLDERS
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Moment:
    def __init__(self, kind: str, time: float, path: str) -> None:
        self.kind = kind
        self.time = time
        self.path = path  # of its record

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Moment) and other.path == self.path

    def __hash__(self) -> int:
        return hash(self.path)


class MomentRecord:
    def __init__(self, commit: str, files: Mapping[str, str]) -> None:
        self.commit = commit
        # Digests. An empty one is a deleted file; a folder's says that all its files are listed.
        self.files = files


def start_looking(root: str) -> None:
    """Sets git to work for the `take_moment` that is about to follow."""
    if root not in _started and os.path.lexists(os.path.join(root, ".git")):
        with suppress(GitError):
            _started[root] = _start_status(root)


def take_moment(root: StrPath, owner: str, kind: str) -> Moment | None:
    """For a session's id, or any other name. None if there is too much to look at."""
    root, folder, now = os.fspath(root), record_path(root, _FOLDER), time.time_ns()
    try:
        commit, paths = _unlike_head(root)
    except GitError:
        return None
    if len(paths) > MAX_FILES:
        return None
    files, copied = _measured(root, paths)
    path = os.path.join(folder, f"{_key(owner)}-{now}-{kind}.json")
    with record_lock(root, _FOLDER):
        keep_blobs(root, copied, folder)
        write_record(path, {"commit": commit, "files": files})
    return Moment(kind, now / 1e9, path)


def moments_of(root: StrPath, owner: str) -> list[Moment]:
    """Oldest first."""
    key = _key(owner)
    return [moment for owned_by, moment in _all_moments(root) if owned_by == key]


def first_moment_after(root: StrPath, then: float) -> Moment | None:
    """Whoever's it is."""
    return next((moment for _, moment in _all_moments(root) if moment.time > then), None)


def read_moment(moment: Moment) -> MomentRecord:
    kept = read_record(moment.path, lambda it: MomentRecord(str(it["commit"]), dict(it["files"])))
    if kept is None:
        raise PlateauError(f"a snapshot is kept for only {KEPT_DAYS} days", file=moment.path)
    return kept


def forget_old_moments(root: StrPath) -> None:
    """It waits until the oldest is a day overdue, so that most calls only list the folder."""
    moments, expiry = [moment for _, moment in _all_moments(root)], time.time() - KEPT_DAYS * DAY
    if not moments or moments[0].time > expiry - DAY:
        return
    with record_lock(root, _FOLDER):
        needed: set[str] = set()
        for _, moment in _all_moments(root):
            if moment.time < expiry:
                remove(moment.path)
                continue
            with suppress(DamagedRecord):
                needed.update(read_moment(moment).files.values())
        keep_only_blobs(record_path(root, _FOLDER), needed)


def _key(owner: str) -> str:
    return hex_digest(owner)[:16]


def _all_moments(root: StrPath) -> list[tuple[str, Moment]]:
    folder = record_path(root, _FOLDER)
    found = [
        (match[1], Moment(match[3], int(match[2]) / 1e9, os.path.join(folder, match[0])))
        for match in filter(None, map(re.compile(_NAME).fullmatch, names_in(folder)))
    ]
    return sorted(found, key=lambda pair: pair[1].time)


def _unlike_head(root: str) -> tuple[str, list[str]]:
    """HEAD's commit, and the paths that may differ from it. With no repository, all of them."""
    if not os.path.lexists(os.path.join(root, ".git")):
        found = list(islice(_walk(root, ""), MAX_FILES + 1))
        return "", found if len(found) > MAX_FILES else _less_installed(found)
    status, tracked = _git_status(root)
    commit = ""
    untracked: list[str] = []
    for entry in status.split("\0")[:-1]:
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            commit = entry.split()[-1]
        elif (before := _FIELDS_BEFORE_PATH.get(entry[0])) is not None:
            path = entry.split(" ", before)[-1]
            (untracked if entry[0] == "?" else tracked).append(path)
    named = filter(is_content, [*tracked, *_less_installed(untracked)])
    return commit, [each for path in named for each in _with_inner_files(root, path.rstrip("/"))]


def _start_status(root: str) -> tuple[Popen[bytes], float]:
    return start_git(root, *_STATUS), time.monotonic()


def _git_status(root: str) -> tuple[str, list[str]]:
    """With the large files that were touched, which git would read through at every call."""
    child, since = _started.pop(root) if root in _started else _start_status(root)
    with child:
        try:
            patience = max(since + _PATIENCE_SECONDS - time.monotonic(), _LEAST_PATIENCE_SECONDS)
            if (status := _output(child, patience)) is None:
                touched = git(root, "diff-files", "-z", "--name-only", "--ignore-submodules")
                if large := [path for path in touched.split("\0")[:-1] if _is_large(root, path)]:
                    child.kill()
                    spared = (f":(exclude,literal){path}" for path in large)
                    return git(root, *_STATUS, "--", *spared, timeout=_GIT_SECONDS), large
                status = _output(child, _GIT_SECONDS)
        finally:
            child.kill()
    if status is None or child.returncode:
        raise GitError("git status failed", file=root)
    return status, []


def _output(child: Popen[bytes], seconds: float) -> str | None:
    with suppress(TimeoutExpired):
        return os.fsdecode(child.communicate(timeout=seconds)[0])
    return None


def _is_large(root: str, path: str) -> bool:
    return (file_stamp(os.path.join(root, path)) or (0,))[-1] > _MAX_FILE_BYTES


def _less_installed(untracked: list[str]) -> list[str]:
    """What the present content leaves out must not look deleted beside it."""
    named = [path for path in untracked if not is_under(path, CACHE_FOLDERS)]
    installed = installed_among(named)
    return [path for path in named if path not in installed]


def _with_inner_files(root: str, path: str) -> list[str]:
    """Git names a submodule, or a repository inside this one, as one path."""
    full = os.path.join(root, path)
    if os.path.islink(full) or not os.path.lexists(os.path.join(full, ".git")):
        return [path]
    if path.startswith(".") and is_linked_worktree(full):
        return []
    options = ("-z", "--cached", "--others", "--exclude-standard")
    names = git(full, "ls-files", *options, timeout=_GIT_SECONDS).split("\0")[:-1]
    inner = (_with_inner_files(root, f"{path}/{name.rstrip('/')}") for name in names)
    return [f"{path}/", *(each for found in inner for each in found)]


def _walk(root: str, prefix: str) -> Iterator[str]:
    """Folders are named too, so that a tree of empty ones also reaches the limit."""
    with suppress(OSError), os.scandir(os.path.join(root, prefix)) as entries:
        for entry in entries:
            path = prefix + entry.name
            if not entry.is_dir(follow_symlinks=False):
                yield path
            elif entry.name not in (".git", *_INSTALLED) and is_content(f"{path}/"):
                yield f"{path}/"
                yield from _walk(root, f"{path}/")


def _measured(root: str, paths: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Every path's digest, and those of the files to copy: the smallest, while there is room."""
    files = dict.fromkeys(paths, "")
    sizes: dict[str, int] = {}
    for path in paths:
        full = os.path.join(root, path)
        with suppress(OSError):
            if os.path.islink(full):
                files[path] = LINK + os.readlink(full)
            elif os.path.isfile(full):
                sizes[path] = os.path.getsize(full)
    room, small = _MAX_BYTES, []
    for path in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[path]
        if room < 0 or sizes[path] > _MAX_FILE_BYTES:
            files[path] = uncopied_mark(root, path)
        else:
            small.append(path)
    copied = Digests(root).of(small)
    return files | copied, copied


def uncopied_mark(root: str, path: str) -> str:
    """Stands for the digest of a file that is too large to read at every turn."""
    return f"{UNCOPIED}{file_stamp(os.path.join(root, path))}"
