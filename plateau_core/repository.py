"""One repository across its worktrees, read from git's files with no process. On the hook path."""

from __future__ import annotations

import os

from plateau_core.errors import StrPath
from plateau_core.files import modified_at, names_in, text_or_empty


def git_dir(root: StrPath) -> str | None:
    """This checkout's own folder of git's, or None if `root` is not the top of one."""
    marker = os.path.join(root, ".git")
    folder = marker if os.path.isdir(marker) else _linked(marker, root)
    return folder if folder and os.path.exists(os.path.join(folder, "HEAD")) else None


def common_dir(root: StrPath) -> str | None:
    """The folder that all worktrees of a repository share, and no clone or submodule does."""
    own = git_dir(root)
    return own and (_linked(os.path.join(own, "commondir"), own) or os.path.realpath(own))


def main_checkout(root: StrPath) -> str:
    """The checkout that a linked worktree was made from; for any other root, that root.

    Where git's folder is not in a checkout, as a bare repository's is not, it is that folder.
    """
    own = git_dir(root) if os.path.isfile(os.path.join(root, ".git")) else None
    shared = own and _linked(os.path.join(own, "commondir"), own)
    if not shared:
        return os.path.realpath(root)
    return os.path.dirname(shared) if os.path.basename(shared) == ".git" else shared


def worktrees_of(root: StrPath) -> list[str]:
    """The main checkout and each linked worktree that still exists, `root` among them."""
    shared = common_dir(root)
    if shared is None:
        return [os.path.realpath(root)]
    top = os.path.join(shared, "worktrees")
    entries = [os.path.join(top, name) for name in names_in(top)]
    linked = [os.path.dirname(_linked(os.path.join(each, "gitdir"), each)) for each in entries]
    found = dict.fromkeys([main_checkout(root), *filter(None, linked), os.path.realpath(root)])
    return [folder for folder in found if common_dir(folder) == shared]


def made_at(root: StrPath) -> float:
    """When a linked worktree was added; 0 for any other root."""
    own = git_dir(root)
    return (own and modified_at(os.path.join(own, "commondir"))) or 0.0


def branch_at(root: StrPath) -> str:
    """Empty if it is on none, or if only git itself can tell, as with a reftable."""
    own = git_dir(root)
    head = text_or_empty(os.path.join(own, "HEAD"), 8192).strip() if own else ""
    return head.partition("ref: refs/heads/")[2].removeprefix(".invalid")


def _linked(file: str, base: StrPath) -> str:
    """The real path that one of git's link files names, or nothing."""
    link = text_or_empty(file, 8192).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(base, link)) if link and "\0" not in link else ""
