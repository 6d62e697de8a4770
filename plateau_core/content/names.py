"""Whether a folder or git's index, once touched, still names the same files. On the hook path."""

from __future__ import annotations

import os

from plateau_core.content.stamps import stamps_of
from plateau_core.files import hash_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping


def restamped(
    root: str, paths: Collection[str], checksums: Mapping[str, int]
) -> dict[str, int | None] | None:
    """New stamps for these paths. None unless each has a checksum, and its names still match it."""
    if not all(path in checksums for path in paths):
        return None
    stamps = stamps_of(root, paths)  # before the names are read
    return stamps if all(_present(root, path) == checksums[path] for path in paths) else None


def is_folder(path: str) -> bool:
    """Of a path that has a checksum. Any other is an index."""
    return path.endswith("/")


def entries_of(root: str, folder: str) -> tuple[list[str], list[str]]:
    """The files and subfolders of `folder`, which is empty or ends in a slash."""
    files, folders = [], []
    try:
        with os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                else:
                    files.append(folder + entry.name)
    except OSError:
        pass  # Gone or unreadable: its stamp shows when that changes.
    return sorted(files), sorted(folders)


def checksum(files: list[str], folders: Collection[str] = ()) -> int:
    return int(hash_bytes(os.fsencode("\0".join([*files, *folders])))[-15:], 16)


def _present(root: str, path: str) -> int | None:
    if is_folder(path):
        return checksum(*entries_of(root, path[len(root) + 1 :]))
    from plateau_core.git import GitError, git

    try:  # An index is in git's own folder.
        return checksum([git(os.path.dirname(path), "ls-files", "-z", "--cached")])
    except GitError:
        return None
