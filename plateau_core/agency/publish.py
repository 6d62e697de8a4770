"""A fix's branch and pull request. The only code that pushes: it cannot merge or force."""

from __future__ import annotations

import os
import re
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from plateau_core.agency.remotes import Remotes
from plateau_core.errors import PlateauError
from plateau_core.git import GitError, git_value, unhooked_git
from plateau_core.processes import Finished, run_process
from plateau_core.redact import redact
from plateau_core.text import clip

RETRY_SECONDS = (1.0, 4.0, 15.0)
# No protected name (main, master, develop, release/*, prod*, hotfix/*) fits, nor a `+` or a `:`.
_OUR_BRANCH = re.compile(r"fix/[a-z0-9][a-z0-9-]{0,140}|plateau/learn-[0-9]+\.[0-9]+")
_PULL_URL = re.compile(r"https?://[^\s\"]{1,300}/pull/\d+")
_T = TypeVar("_T")


class RemoteUnreachable(PlateauError):
    """A push failed for a reason that is not the branch's own, so any other would fail alike."""


def check_can_publish(root: Path, fix: str = "or use --dry-run-pr to stop at the commit") -> None:
    remotes = Remotes.of(root)
    for remote in (remotes.base, remotes.push):
        if git_value(root, "remote", "get-url", remote) is None:
            raise PlateauError(f"has no remote named {remote}", file=root, fix=f"add one, {fix}")
    if shutil.which("gh") is None:
        raise PlateauError("`gh` is not on PATH", fix=f"install GitHub's CLI, {fix}")


def free_branch(root: Path, item_id: str, step: int, run_id: str) -> str:
    """`fix/<item>-<step>`, with the run's id if an earlier run took that name."""
    name = f"fix/{_slug(item_id)[:40].rstrip('-')}-{step}"
    places = (f"refs/heads/{name}", f"refs/remotes/{Remotes.of(root).push}/{name}")
    return f"{name}-{_slug(run_id)}" if git_value(root, "for-each-ref", *places) else name


def commit(root: Path, tree: str, parent: str, message: str) -> str:
    """Signed if the person's commits are: `commit-tree` does not read that setting itself."""
    signs = git_value(root, "config", "--type=bool", "commit.gpgsign") == "true"
    arguments = ("commit-tree", *["-S"] * signs, "-p", parent, tree)
    return unhooked_git(root, *arguments, stdin=message).strip()


def create_branch(root: Path, branch: str, commit: str) -> None:
    """Never moves a branch that exists."""
    reference = f"refs/heads/{_ours(branch)}"
    if git_value(root, "rev-parse", "-q", "--verify", reference) != commit:
        unhooked_git(root, "update-ref", reference, commit, "")


def push_branch(root: Path, branch: str, cancel: threading.Event | None = None) -> None:
    reference, remote = f"refs/heads/{_ours(branch)}", Remotes.of(root).push
    flags = ("--no-force", "--no-follow-tags", "--recurse-submodules=no")

    def push(_is_retry: bool) -> None:
        if _uses_lfs(root, reference):  # the pre-push hook would do this, but hooks are off
            unhooked_git(root, "lfs", "push", remote, reference)
        unhooked_git(root, "push", *flags, remote, f"{reference}:{reference}", LC_ALL="C")

    try:
        _retried(push, cancel)
    except GitError as error:
        if "rejected]" in error.problem.message:
            raise
        fix = f"{branch} is kept: mend the connection or the login, and try again"
        raise RemoteUnreachable(error.problem.message, file=root, fix=fix) from error


def open_pull_request(
    root: Path,
    branch: str,
    base: str,
    title: str,
    body: Path,
    cancel: threading.Event | None = None,
) -> str:
    """Its address."""
    remotes = Remotes.of(root)
    head = ":".join(filter(None, [remotes.fork_owner(), _ours(branch)]))
    details = ("--base", base, "--head", head, "--title", title, "--body-file", str(body))

    def create(is_retry: bool) -> str:
        # A request whose answer was lost may have been carried out.
        if is_retry and (url := existing_pull_request(root, branch)):
            return url
        done = _gh(remotes, "create", *details)
        if done.exit_code:
            detail = clip(redact(done.stderr or done.stdout), 200)
            raise PlateauError(f"gh pr create failed: {detail}")
        return _address(done.stdout) or clip(done.stdout, 200)

    return _retried(create, cancel)


def existing_pull_request(root: Path, branch: str) -> str:
    remotes = Remotes.of(root)
    # `--head` takes no owner, and another person's fork may have a branch of the same name.
    owner = remotes.fork_owner().lower()
    is_ours = (
        f'(.headRepositoryOwner.login // "" | ascii_downcase) == "{owner}"'
        if owner
        else "(.isCrossRepository | not)"
    )
    fields = ("--json", "url,headRepositoryOwner,isCrossRepository")
    query = ("--head", branch, "--state", "all", *fields, "--jq", f".[] | select({is_ours}) | .url")
    return _address(_gh(remotes, "list", *query).stdout)


def _retried(attempt: Callable[[bool], _T], cancel: threading.Event | None) -> _T:
    for number, seconds in enumerate(RETRY_SECONDS):
        try:
            return attempt(number > 0)
        except PlateauError as error:
            is_taken = "[rejected]" in error.problem.message  # waiting frees no branch's name
            if is_taken or (cancel or threading.Event()).wait(seconds):
                raise
    return attempt(True)


def _uses_lfs(root: Path, reference: str) -> bool:
    search = ("grep", "-l", "-e", "^[^#]*filter=lfs", reference, "--", ":(glob)**/.gitattributes")
    return bool(git_value(root, *search) and git_value(root, "config", "filter.lfs.clean"))


def _gh(remotes: Remotes, *args: str) -> Finished:
    """Left to choose, `gh` would take a remote named `upstream`, which lacks the branch."""
    repository = remotes.repository()
    command = ["gh", "pr", *args, *(["--repo", repository] if repository else [])]
    environment = {**os.environ, "GH_PROMPT_DISABLED": "1"}
    return run_process(command, cwd=remotes.root, env=environment, timeout=120)


def _address(output: str) -> str:
    match = _PULL_URL.search(output)
    return match[0] if match else ""


def _ours(branch: str) -> str:
    if not _OUR_BRANCH.fullmatch(branch):
        raise PlateauError(f"refusing to touch the branch {branch}: it is not one that we make")
    return branch


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-") or "item"
