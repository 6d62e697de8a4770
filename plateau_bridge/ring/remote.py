"""The ring's branch, through a throwaway bare repository. Nothing is ever checked out."""

from __future__ import annotations

import base64
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from plateau_bridge.ring.destination import Destination
from plateau_core.errors import PlateauError
from plateau_core.processes import run_process
from plateau_core.redact import MASK, redact
from plateau_core.text import clip

BRANCH = "refs/heads/main"
FILE_MODE = "100644"
MOST_BYTES = 64 * 1024 * 1024
_SECONDS = 120
# Every other GIT_ variable could redirect the push, run a command or trace the token.
_KEPT = ("GIT_CONFIG_NOSYSTEM", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH")
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "true",
    "core.askPass": "",
    "fetch.fsckObjects": "true",
    "http.followRedirects": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


class SyncFailed(PlateauError):
    """The remote could not be reached, or refused. A command exits 1."""


@dataclass(frozen=True)
class TreeEntry:
    """One line of `git ls-tree`."""

    mode: str
    id: str
    size: int
    name: str


class Remote:
    def __init__(
        self, folder: str, destination: Destination, author: str, cancel: threading.Event | None
    ) -> None:
        self._folder, self._destination, self._cancel = folder, destination, cancel
        self._secrets = _secrets(destination)
        self._environment = _environment(folder, destination, author, self._secrets)

    def prepare(self) -> None:
        address = self._destination.address
        self._git("init", "--bare", "--quiet", "--template=")
        self._git("remote", "add", "--", "ring", address)
        for direction in ((), ("--push",)):
            if self._git("remote", "get-url", "--all", *direction, "ring").strip() != address:
                raise PlateauError(
                    "your git configuration rewrites this address (insteadOf), so nothing was sent",
                    file=address,
                    fix="set private_ring.remote to the address that it becomes",
                )

    def fetch(self) -> str | None:
        """The branch's commit, or None while the remote is empty."""
        heads = self._git("ls-remote", "--heads", "ring").split()[1::2]
        if not heads:
            return None
        if BRANCH not in heads:
            raise PlateauError(
                "it has branches but no `main`, so it may not be meant as a ring",
                file=self._destination.address,
                fix="use an empty repository",
            )
        self._git("fetch", "--quiet", "--no-tags", "--depth=1", "ring", f"+{BRANCH}:refs/tip")
        return self._git("rev-parse", "refs/tip").strip()

    def items(self, commit: str, folder: str = "") -> list[TreeEntry]:
        """The top level, or everything under `folder`."""
        under = ("-r", commit, "--", f"{folder}/") if folder else (commit,)
        listing = self._git("ls-tree", "-l", *under)
        found = re.findall(r"(?m)^(\d+) \w+ (\w+) +(\S+)\t(.*)$", listing)
        return [
            TreeEntry(mode, object_id, int(size) if size.isdigit() else 0, name)
            for mode, object_id, size, name in found
        ]

    def read(self, items: Sequence[TreeEntry]) -> list[str]:
        boundary, ids = os.urandom(16).hex(), "".join(f"{item.id}\n" for item in items)
        output = self._git("cat-file", f"--batch={boundary}", stdin=ids)
        return [text.removesuffix("\n") for text in output.split(f"{boundary}\n")[1:]]

    def commit(self, parent: str | None, files: Mapping[str, str], message: str) -> str | None:
        """A commit that changes only these files, or None if they are as given already."""
        before = self._git("rev-parse", f"{parent}^{{tree}}").strip() if parent else None
        tree = self._tree_with(before, files)
        if tree == before:
            return None
        parents = ("-p", parent) if parent else ()
        return self._git("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message).strip()

    def push(self, commit: str) -> None:
        self._git("push", "--quiet", "--no-signed", "ring", f"{commit}:{BRANCH}")

    def _tree_with(self, tree: str | None, files: Mapping[str, str]) -> str:
        """A link that stands where a file or folder of ours belongs is replaced, not followed."""
        listing = self._git("ls-tree", tree).splitlines() if tree else []
        entries = {name: what for what, _, name in (line.partition("\t") for line in listing)}
        for name in {path.partition("/")[0] for path in files}:
            if name in files:
                blob = self._git("hash-object", "-w", "--stdin", stdin=files[name]).strip()
                entries[name] = f"{FILE_MODE} blob {blob}"
                continue
            _, kind, old = entries.get(name, "- - -").split()
            inside = {
                path.partition("/")[2]: text
                for path, text in files.items()
                if path.startswith(f"{name}/")
            }
            subtree = self._tree_with(old if kind == "tree" else None, inside)
            entries[name] = f"040000 tree {subtree}"
        lines = "".join(f"{what}\t{name}\n" for name, what in entries.items())
        return self._git("mktree", stdin=lines).strip()

    def _git(self, *args: str, stdin: str = "") -> str:
        done = run_process(
            ["git", *args],
            cwd=self._folder,
            env=self._environment,
            stdin=stdin,
            timeout=_SECONDS,
            cancel=self._cancel,
            keep=2 * MOST_BYTES,
        )
        if done.cancelled or done.timed_out:
            cause = "cancelled" if done.cancelled else f"no answer in {_SECONDS} s"
        elif done.exit_code:
            cause = self._explained(done.stderr)
        else:
            return done.stdout
        step = "push" if args[0] == "push" else "fetch"
        raise SyncFailed(f"the {step} failed: {cause}", file=self._destination.address)

    def _explained(self, stderr: str) -> str:
        key = self._destination.key
        if key and "returned error: 403" in stderr:
            return f"the token in ${key} lacks permission; it must be able to read and write there"
        if "could not read Username" in stderr or "Authentication failed" in stderr:
            if key:
                return f"the remote refused the token in ${key}"
            return "the remote wants a token; name its variable in private_ring.key"
        for secret in self._secrets:
            stderr = stderr.replace(secret, MASK)
        noise = ("hint:", "To ", "error: failed to push", "Please make sure", "and the repository")
        lines = [line for line in stderr.splitlines() if not line.startswith(noise)]
        return clip(redact(re.sub(r"[0-9a-f]{40} -> main ", "", " ".join(lines))), 400)


@contextmanager
def open_remote(
    destination: Destination, author: str, cancel: threading.Event | None = None
) -> Iterator[Remote]:
    with tempfile.TemporaryDirectory(prefix="plateau-ring-") as folder:
        remote = Remote(folder, destination, author, cancel)
        remote.prepare()
        yield remote


def _secrets(destination: Destination) -> tuple[str, ...]:
    """The token as HTTP carries it, then as it is."""
    if not destination.key:
        return ()
    token = os.environ.get(destination.key, "").strip()
    if not token:
        raise PlateauError(
            f"private_ring.key names ${destination.key}, which is empty", fix="export the token"
        )
    return base64.b64encode(os.fsencode(f"x-access-token:{token}")).decode(), token


def _environment(
    folder: str, destination: Destination, author: str, secrets: tuple[str, ...]
) -> dict[str, str]:
    """The token goes in the child's environment: in no URL, file or argument."""
    config = dict(_CONFIG)
    if secrets:
        config[f"http.{destination.address}.extraHeader"] = f"Authorization: Basic {secrets[0]}"
        config["credential.helper"] = ""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT or not name.startswith(("GIT_", "SSH_ASKPASS"))
    }
    for index, (name, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": author, f"GIT_{role}_EMAIL": "ring@plateau.invalid"}
    return environment | {
        "GIT_CONFIG_COUNT": str(len(config)),
        "GIT_DIR": folder,
        "GIT_ALLOW_PROTOCOL": destination.transport,
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }
