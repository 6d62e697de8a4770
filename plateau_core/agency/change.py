"""What a worker changed in its worktree, taken only as far as it is declared and allowed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from plateau_core.git import unhooked_git
from plateau_core.host_paths import HOST_FOLDERS
from plateau_core.protected.names import CHECKERS, is_configuration, is_test
from plateau_core.protected.scripts import named_scripts, shadowing_paths

_JUDGING_FOLDERS = tuple(
    f"{name}/"
    for name in (".github", ".circleci", ".husky", ".githooks", ".plateau", *HOST_FOLDERS)
)
_JUDGING_NAMES = frozenset(
    {".gitattributes", ".gitmodules", ".gitlab-ci.yml", "setup.py", "build.rs", "Cargo.toml"}
)
_JUDGING_ENDS = (".config.js", ".config.ts", ".config.mjs", ".config.cjs")


@dataclass(frozen=True)
class WorkerChange:
    tree: str
    patch: str


def changed_paths(worktree: Path, commit: str) -> list[str]:
    """Edited, deleted and new files, ignored ones included."""
    flags = ("--name-only", "--no-renames", "--ignore-submodules", "-z")
    edited = unhooked_git(worktree, "diff", *flags, commit)
    new = unhooked_git(worktree, "ls-files", "--others", "-z")
    return sorted(set((edited + new).split("\0")) - {""})


def judges_among(
    paths: Iterable[str], existing: Collection[str], worktree: Path, commands: Iterable[str]
) -> list[str]:
    """The paths that judge the work. A new test is free; new configuration is not."""
    named = {
        path
        for command in commands
        for path in named_scripts(str(worktree), command)
        + shadowing_paths(str(worktree), command, "")
    }

    def judges(path: str) -> bool:
        name = path.rpartition("/")[2]
        return (
            path in named
            or (is_test(path) and (path in existing or name == "__init__.py"))
            or is_configuration(path, CHECKERS)
            or path.startswith(_JUDGING_FOLDERS)
            or name in _JUDGING_NAMES
            or name.endswith(_JUDGING_ENDS)
        )

    return list(filter(judges, paths))


def stage(worktree: Path, commit: str, paths: Collection[str]) -> WorkerChange:
    """Exactly these paths on top of `commit`, in the worktree's own index."""
    unhooked_git(worktree, "read-tree", commit)
    unhooked_git(
        worktree, "update-index", "--add", "--remove", "-z", "--stdin", stdin="\0".join(paths)
    )
    tree = unhooked_git(worktree, "write-tree").strip()
    patch = unhooked_git(worktree, "diff-tree", "-p", "--no-renames", commit, tree)
    return WorkerChange(tree, patch + _lfs_patch(worktree, commit, tree, paths))


def _lfs_patch(worktree: Path, commit: str, tree: str, paths: Collection[str]) -> str:
    """What changed in the files that git holds only a pointer to, since that is pushed as well."""
    query = ("check-attr", "-z", "--stdin", "filter")
    fields = unhooked_git(worktree, *query, stdin="\0".join(paths)).split("\0")
    large = [path for path, kind in zip(fields[::3], fields[2::3], strict=False) if kind == "lfs"]
    if not large:
        return ""
    # A converter is handed the file as it is checked out.
    diff = ("-c", "diff.lfs.textconv=cat", "diff-tree", "-p", "--no-renames", "--textconv")
    return unhooked_git(worktree, *diff, commit, tree, "--", *large)


def size_of(worktree: Path, commit: str, tree: str) -> tuple[int, int]:
    """How many files, and how many lines, a change of text adds and removes."""
    rows = unhooked_git(worktree, "diff-tree", "-r", "--numstat", commit, tree).splitlines()
    counts = (count for row in rows for count in row.split("\t")[:2])
    return len(rows), sum(int(count) for count in counts if count.isdecimal())


def check_out(worktree: Path, tree: str) -> None:
    """Leave that tree and nothing else, so that the tests judge exactly what is committed."""
    unhooked_git(worktree, "read-tree", "--reset", "-u", tree)
    unhooked_git(worktree, "clean", "-ffdxq")
