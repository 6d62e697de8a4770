"""A fix's branch and pull request. The only code that pushes: it cannot merge or force."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from plateau_core.errors import PlateauError
from plateau_core.git import git_value, unhooked_git
from plateau_core.processes import Finished, run_process
from plateau_core.redact import redact
from plateau_core.text import clip

REMOTE = "origin"
# No protected name (main, master, develop, release/*, prod*, hotfix/*) fits, nor a `+` or a `:`.
_OUR_BRANCH = re.compile(r"fix/[a-z0-9][a-z0-9-]{0,140}|plateau/learn-[0-9]+\.[0-9]+")
_PULL_URL = re.compile(r"https?://[^\s\"]{1,300}/pull/\d+")


def check_can_publish(root: Path, fix: str = "or use --dry-run-pr to stop at the commit") -> None:
    if git_value(root, "remote", "get-url", REMOTE) is None:
        raise PlateauError(f"has no remote named {REMOTE}", file=root, fix=f"add one, {fix}")
    if shutil.which("gh") is None:
        raise PlateauError("`gh` is not on PATH", fix=f"install GitHub's CLI, {fix}")


def free_branch(root: Path, item_id: str, step: int, run_id: str) -> str:
    """`fix/<item>-<step>`, with the run's id if an earlier run took that name."""
    name = f"fix/{_slug(item_id)[:40].rstrip('-')}-{step}"
    places = (f"refs/heads/{name}", f"refs/remotes/{REMOTE}/{name}")
    return f"{name}-{_slug(run_id)}" if git_value(root, "for-each-ref", *places) else name


def create_branch(root: Path, branch: str, commit: str) -> None:
    """Never moves a branch that exists."""
    reference = f"refs/heads/{_ours(branch)}"
    if git_value(root, "rev-parse", "-q", "--verify", reference) != commit:
        unhooked_git(root, "update-ref", reference, commit, "")


def push_branch(root: Path, branch: str) -> None:
    reference = f"refs/heads/{_ours(branch)}"
    flags = ("--no-force", "--no-follow-tags", "--recurse-submodules=no")
    unhooked_git(root, "push", *flags, REMOTE, f"{reference}:{reference}")


def open_pull_request(root: Path, branch: str, base: str, title: str, body: Path) -> str:
    """Its address."""
    place = ("--base", base, "--head", _ours(branch))
    done = _gh(root, "create", *place, "--title", title, "--body-file", str(body))
    if done.exit_code:
        raise PlateauError(f"gh pr create failed: {clip(redact(done.stderr or done.stdout), 200)}")
    return _address(done.stdout) or clip(done.stdout, 200)


def existing_pull_request(root: Path, branch: str) -> str:
    return _address(_gh(root, "list", "--head", branch, "--state", "all", "--json", "url").stdout)


def _gh(root: Path, *args: str) -> Finished:
    environment = {**os.environ, "GH_PROMPT_DISABLED": "1"}
    return run_process(["gh", "pr", *args], cwd=root, env=environment, timeout=120)


def _address(output: str) -> str:
    match = _PULL_URL.search(output)
    return match[0] if match else ""


def _ours(branch: str) -> str:
    if not _OUR_BRANCH.fullmatch(branch):
        raise PlateauError(f"refusing to touch the branch {branch}: it is not one that we make")
    return branch


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-") or "item"
