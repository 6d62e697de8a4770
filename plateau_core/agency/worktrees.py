"""The driver's own git worktrees. They live outside the repository and run none of its hooks."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from plateau_core.authority.storage import record_lock
from plateau_core.errors import from_os_error
from plateau_core.git import GitError, git_value, unhooked_git
from plateau_core.root import authority_dir, authority_home

_SNAPSHOT_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "plateau"), ("EMAIL", "plateau@localhost"))
}


def workspace(root: Path, run_id: str) -> Path:
    """Where a run keeps its worktrees, and notes that a cloned run folder must not supply."""
    project = os.path.basename(authority_dir(root))
    return Path(os.path.realpath(authority_home()), "worktrees", project, run_id)


def add_worktree(root: Path, path: Path, commit: str) -> None:
    """A fresh checkout of `commit`, in place of whatever a killed driver left there."""
    remove_worktree(root, path)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise from_os_error(error) from error
    with record_lock(root, "worktrees"):
        unhooked_git(root, "worktree", "add", "-ff", "--no-checkout", "--detach", str(path), commit)
    unhooked_git(path, "reset", "-q", "--hard", "--no-recurse-submodules")
    fill_submodules(root, path)


def submodules(checkout: Path) -> dict[str, str]:
    """The commit that the checkout's HEAD records for each submodule, by its folder."""
    if not (checkout / ".gitmodules").exists():
        return {}
    rows = (
        row.partition("\t") for row in unhooked_git(checkout, "ls-tree", "-rz", "HEAD").split("\0")
    )
    return {name: about.split()[2] for about, _, name in rows if about.startswith("160000")}


def fill_submodules(root: Path, worktree: Path) -> None:
    """Clone the submodules that the person has checked out, from their copies.

    `git submodule update` would download each again for every worker, and write to their config.
    """
    for name, commit in submodules(worktree).items():
        source, copy = root / name, worktree / name
        if not (source / ".git").exists():
            continue
        shutil.rmtree(copy, ignore_errors=True)
        unhooked_git(
            worktree,
            "clone",
            "-q",
            "--shared",
            "--no-checkout",
            "-o",
            "origin",
            str(source),
            str(copy),
        )
        if url := git_value(source, "remote", "get-url", "origin"):
            unhooked_git(copy, "remote", "set-url", "origin", url)
        if git_value(copy, "cat-file", "-t", commit) is None:  # the base is ahead of their copy
            unhooked_git(copy, "fetch", "-q", "--no-recurse-submodules", "origin", commit)
        unhooked_git(copy, "checkout", "-qf", "--detach", "--no-recurse-submodules", commit)
        fill_submodules(source, copy)


def remove_worktree(root: Path, path: Path) -> None:
    if os.path.lexists(path):
        shutil.rmtree(path, ignore_errors=True)
        with record_lock(root, "worktrees"), suppress(GitError):
            unhooked_git(root, "worktree", "remove", "-ff", str(path))


def snapshot(folder: Path) -> str:
    """A commit of the files as they are now, made without touching the index or any branch."""
    with tempfile.TemporaryDirectory(prefix="plateau-") as scratch:
        index = os.path.join(scratch, "index")
        unhooked_git(folder, "read-tree", "HEAD", GIT_INDEX_FILE=index)
        unhooked_git(folder, "add", "-A", GIT_INDEX_FILE=index)
        tree = unhooked_git(folder, "write-tree", GIT_INDEX_FILE=index).strip()
    arguments = ("commit-tree", tree, "-p", "HEAD", "-m", "snapshot", "--no-gpg-sign")
    return unhooked_git(folder, *arguments, **_SNAPSHOT_AUTHOR).strip()
