"""Where a branch is pushed and where its pull request is opened, which differ in a fork."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from plateau_core.git import git_value
from plateau_core.processes import run_process

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?(scheme)(?::\d+)?/|:/?)"
    r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Remotes:
    """As the person has told `gh repo set-default` and `remote.pushDefault`, or else `origin`."""

    root: Path
    base: str
    push: str
    chosen: str = ""  # `owner/name` of a default repository that has no remote of its own

    @classmethod
    def of(cls, root: Path) -> Remotes:
        marks = git_value(root, "config", "--get-regexp", r"^remote\..*\.gh-resolved$") or ""
        mark = re.match(r"remote\.(.+)\.gh-resolved (\S+)", marks)
        base, chosen = mark.groups() if mark else ("origin", "")
        push = git_value(root, "config", "remote.pushDefault") or "origin"
        return cls(root, base, push, chosen if "/" in chosen else "")

    def base_ref(self, branch: str) -> str:
        return f"refs/remotes/{self.base}/{branch}"

    def repository(self) -> str:
        """`host/owner/name`, or nothing if the remote is a folder."""
        host, owner, name = self._locate(self.base)
        chosen = "/".join(self.chosen.split("/")[-2:])
        return host and f"{host}/{chosen or f'{owner}/{name}'}"

    def fork_owner(self) -> str:
        """Whose repository the branch is in, unless it is the pull request's own."""
        pushed = self._locate(self.push, "--push")
        return "" if "/".join(pushed).lower() == self.repository().lower() else pushed[1]

    def _locate(self, remote: str, *flags: str) -> tuple[str, str, str]:
        # `insteadOf` may spell out a short form, or it may lead away to a mirror on disk.
        rewritten = git_value(self.root, "remote", "get-url", *flags, remote)
        for url in (rewritten, git_value(self.root, "config", f"remote.{remote}.url")):
            if match := _ADDRESS.fullmatch(url or ""):
                is_ssh = "ssh" in (match["scheme"] or "ssh")
                host = _ssh_host(self.root, match["host"]) if is_ssh else match["host"]
                return host, match["owner"], match["name"]
        return "", "", ""


def _ssh_host(root: Path, alias: str) -> str:
    """The host behind a name in `~/.ssh/config`, as people with two accounts have."""
    if shutil.which("ssh"):
        settings = run_process(["ssh", "-G", alias], cwd=root, timeout=20).stdout
        if named := re.search(r"(?m)^hostname (\S+)", settings):
            alias = named[1]
    return "github.com" if alias == "ssh.github.com" else alias
