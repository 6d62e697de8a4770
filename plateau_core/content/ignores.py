"""Git's ignore rules. One that is newer than the approval hides nothing from a result."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator

from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes
from plateau_core.git import GitError, git, git_value

IGNORE_FILE = ".gitignore"


def present_rules(root: str, paths: Iterable[str]) -> tuple[str, ...]:
    """Every rule in force: those of the `.gitignore` files among `paths`, and git's own lists."""
    sources = [
        *(path for path in paths if posixpath.basename(path) == IGNORE_FILE),
        git_value(root, "rev-parse", "--git-path", "info/exclude") or "",
        users_ignore_file(root),
    ]
    return tuple(sorted({rule for source in sources for rule in _rules_in(root, source)}))


def users_ignore_file(root: str) -> str:
    return git_value(root, "config", "--path", "core.excludesFile") or _users_file("ignore")


def users_git_files(root: str) -> list[str]:
    """The user's ignore file, and the settings that could name another."""
    return [users_ignore_file(root), os.path.expanduser("~/.gitconfig"), _users_file("config")]


def _users_file(name: str) -> str:
    return f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git/{name}"


def newly_ignored(root: str, prefix: str, paths: list[str], known: Collection[str]) -> list[str]:
    """Those of `paths`, in the repository at `prefix`, that a rule not in `known` ignores."""
    fields = _check_ignore(root, prefix, paths, "-v")
    return [
        prefix + path.removeprefix("./")
        for source, pattern, path in zip(fields[0::4], fields[2::4], fields[3::4], strict=False)
        if _rule(posixpath.join(prefix, source), pattern) not in known
    ]


def not_ignored(root: str, prefix: str, folders: list[str]) -> list[str]:
    """Each ends in a slash. Git is asked without it, or `data/*` would match `data/` itself."""
    answer = _check_ignore(root, prefix, [folder[:-1] for folder in folders])
    ignored = {f"{prefix}{path.removeprefix('./')}/" for path in answer}
    return [folder for folder in folders if folder not in ignored]


def _check_ignore(root: str, prefix: str, paths: list[str], *options: str) -> list[str]:
    asked = b"".join(b"./" + os.fsencode(path.removeprefix(prefix)) + b"\0" for path in paths)
    command = ("check-ignore", "-z", *options, "--no-index", "--stdin")
    try:
        return git(os.path.join(root, prefix), *command, stdin=asked).split("\0")
    except GitError:
        return []  # Git exits 1 when none is ignored.


def _rules_in(root: str, source: str) -> Iterator[str]:
    try:
        data = read_bytes(os.path.join(root, source)) or b""
    except PlateauError:
        return
    for line in os.fsdecode(data.removeprefix(b"\xef\xbb\xbf")).split("\n"):
        if line.strip() and not line.startswith("#"):
            yield _rule(source, line)


def _rule(source: str, pattern: str) -> str:
    folder, name = posixpath.split(source)
    in_tree = name == IGNORE_FILE and not posixpath.isabs(source)
    return f"{folder if in_tree else ''}:{pattern.strip()}"
