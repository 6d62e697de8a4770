"""Copies of a linked worktree's checkpoints and handoffs, which outlive `git worktree remove`.

They are in the folder that the repository's worktrees share, so no clone or push carries them.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import names_in, read_bytes, write_atomic
from plateau_core.repository import common_dir, made_at, worktrees_of

CHECKPOINTS = "checkpoint"


def keep_worktree_copies(root: StrPath, folder: str, files: Iterable[StrPath]) -> None:
    """Nothing, in a main checkout. The originals are saved already, so a failure undoes nothing."""
    if not made_at(root):
        return
    with suppress(PlateauError, OSError):
        top = _top(root)
        top.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in files:
            if (data := read_bytes(file)) is not None:
                write_atomic(top / _name(root) / folder / os.path.basename(file), data)


def copies_of_removed(root: StrPath, folder: str) -> list[Path]:
    """That folder of each worktree that is gone."""
    names = names_in(top := _top(root)) if common_dir(root) else []
    present = set(map(_name, worktrees_of(root))) if names else set()
    folders = (top / name / folder for name in names if name not in present)
    return [each for each in folders if each.is_dir()]


def _top(root: StrPath) -> Path:
    return Path(common_dir(root) or root, "plateau", "worktrees")


def _name(root: StrPath) -> str:
    """With its time, since a later worktree may take the same name."""
    return f"{os.path.basename(root)}-{made_at(root) * 1000:.0f}"
