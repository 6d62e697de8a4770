"""Where a project's files are. On the hook path, so it finds the worktree without running git."""

from __future__ import annotations

import os

from plateau_core.checkouts import own_record, stored_spelling
from plateau_core.errors import PlateauError, StrPath, from_os_error
from plateau_core.files import hash_bytes, text_or_empty, write_atomic

STATE_DIR = ".plateau"


def find_root(start: StrPath = ".") -> str:
    """The top of the git worktree, else the nearest folder up with `.plateau/`, else `start`."""
    given = os.path.realpath(start)
    home = os.path.realpath(os.path.expanduser("~"))
    folder, nearest = given, None
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")):
            return folder
        # ~/.plateau holds the user's settings; it does not make the home folder a project.
        if nearest is None and folder != home and os.path.isdir(os.path.join(folder, STATE_DIR)):
            nearest = folder
        folder, child = os.path.dirname(folder), folder
        if folder == child:
            return nearest or given


def is_linked_worktree(folder: StrPath) -> bool:
    """Made by `git worktree add`, unlike a submodule or a repository of its own."""
    link = text_or_empty(os.path.join(folder, ".git"), 8192)
    return os.path.basename(os.path.dirname(link.strip())) == "worktrees"


def is_inside(folder: StrPath, path: StrPath) -> bool:
    """Whether `path`, with its links followed, is `folder` or lies under it."""
    top = os.path.realpath(folder).rstrip(os.sep) + os.sep
    return (os.path.realpath(path) + os.sep).startswith(top)


def relative(root: StrPath, path: StrPath) -> str:
    """`path` as people name it: from the root if it is under the root, else unchanged."""
    return os.fspath(path).removeprefix(os.fspath(root).rstrip(os.sep) + os.sep)


def state_path(root: StrPath, *parts: str) -> str:
    """A path under `.plateau/`, for reading. It creates nothing."""
    return os.path.join(root, STATE_DIR, *parts)


def writable_path(root: StrPath, *parts: str) -> str:
    """A path under the root with its folder made. A cloned link cannot lead it outside."""
    path = os.path.join(root, *parts)
    if not is_inside(root, path):
        raise PlateauError("leads outside the project", file=path, fix="remove the link")
    try:
        if is_inside(state_path(root), path):
            _make_state_dir(root)
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise from_os_error(error) from error
    return path


def writable_state_path(root: StrPath, *parts: str) -> str:
    return writable_path(root, STATE_DIR, *parts)


def _make_state_dir(root: StrPath) -> None:
    ignore = state_path(root, ".gitignore")
    if not os.path.lexists(ignore):
        os.makedirs(state_path(root), exist_ok=True)
        os.chmod(state_path(root), 0o700)
        write_atomic(ignore, "*\n")


def authority_home() -> str:
    """The folder, outside every repository, that holds what people have authorised."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "plateau")


def authority_dir(root: StrPath) -> str:
    """One root's folder in `authority_home`. It creates nothing."""
    given = os.path.realpath(root)
    folder = _named_after(stored := stored_spelling(given))
    # Release 0.1.0 named a record after the path as it was typed.
    if stored != given and _has_tasks(typed := _named_after(given)) and not _has_tasks(folder):
        folder = typed
    return own_record(given, folder)


def _has_tasks(record: str) -> bool:
    return os.path.isdir(os.path.join(record, "tasks"))


def _named_after(path: str) -> str:
    digest = hash_bytes(os.fsencode(path)).removeprefix("sha256:")
    return os.path.join(authority_home(), digest[:24])
