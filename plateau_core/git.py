"""Running git without disturbing the person or the agent who is also using it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Container, Mapping

from plateau_core.errors import PlateauError, StrPath
from plateau_core.text import clip

# Inherited from a git hook, these would point us at another repository or index.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false")
_MAIN_BRANCHES = ("origin/HEAD", "main", "master")
_UNHOOKED = {"GIT_CONFIG_PARAMETERS": "'core.hooksPath=/dev/null'", "GIT_LITERAL_PATHSPECS": "1"}


class GitError(PlateauError):
    """Git is missing, timed out or refused."""


def git(
    folder: StrPath,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
    ok: Container[int] = (0,),
) -> str:
    """Git's output, exactly. It takes no optional lock, starts no monitor and never prompts."""
    try:
        done = subprocess.run(
            [*_GIT, *args],
            cwd=folder,
            env=_environment(env),
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {args[0]} took over {timeout:g} s", file=folder) from error
    except OSError as error:
        raise GitError(f"cannot run git ({error.strerror})", file=folder) from error
    if done.returncode not in ok:
        from plateau_core.redact import redact

        detail = clip(redact(os.fsdecode(done.stderr or done.stdout)), 400)
        raise GitError(f"git {args[0]} failed: {detail}", file=folder)
    return os.fsdecode(done.stdout)


def start_git(folder: StrPath, *args: str) -> subprocess.Popen[bytes]:
    """As `git`, for a caller with other work to do meanwhile."""
    try:
        return subprocess.Popen(
            [*_GIT, *args],
            cwd=folder,
            env=_environment(None),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        raise GitError(f"cannot run git ({error.strerror})", file=folder) from error


def _environment(added: Mapping[str, str] | None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    return {**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(added or {})}


def unhooked_git(folder: StrPath, *args: str, stdin: str = "", **env: str) -> str:
    """For checkouts, commits and pushes. Nobody approved a hook, and a worker could edit one."""
    return git(folder, *args, stdin=os.fsencode(stdin), env=_UNHOOKED | env, timeout=600)


def git_value(folder: StrPath, *args: str) -> str | None:
    """A one-line answer, or None where git has none: no repository, no commit, no remote."""
    try:
        return git(folder, *args).strip() or None
    except GitError:
        return None


def raise_if_refused(root: StrPath) -> None:
    """Before blaming a missing commit: git gives none either where it distrusts the owner."""
    if os.path.lexists(os.path.join(root, ".git")):
        git(root, "rev-parse", "--git-dir")


def current_branch(root: StrPath) -> str | None:
    return git_value(root, "symbolic-ref", "--short", "-q", "HEAD")


def head_commit(root: StrPath) -> str | None:
    return git_value(root, "rev-parse", "-q", "--verify", "HEAD")


def branch_point(root: StrPath) -> tuple[str, str] | None:
    """The main branch, and the commit where HEAD left it. None if it has not left."""
    head = head_commit(root)
    forks = ((name, git_value(root, "merge-base", "HEAD", name)) for name in _MAIN_BRANCHES)
    return next(((name, fork) for name, fork in forks if fork and fork != head), None)
