"""Where a sync goes. Settings may come from a clone or an agent, so anything unclear holds it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from plateau_bridge.ring.entry import digest
from plateau_core.errors import PlateauError
from plateau_core.git import git_value
from plateau_core.root import is_inside
from plateau_core.settings.load import Settings, load_settings

CONFIG_FILE = ".plateau/config.toml"
HOW_TO_TURN_ON = f"set `remote` under [private_ring] in {CONFIG_FILE}"
_REMOTE, _KEY, _PROJECT = "private_ring.remote", "private_ring.key", "private_ring.project"
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HOST = r"(?P<host>[A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:]+\])"
_PATH = r"(?P<path>[\w~.+%/][\w~.+%/@=-]*)"
_URL = rf"(?P<scheme>https?|ssh)://(?P<user>\w[\w.-]*@)?{_HOST}(?::\d{{1,5}})?/{_PATH}"
_SCP = rf"(?P<user>\w[\w.-]*@)?{_HOST}:(?!//){_PATH}"


@dataclass(frozen=True)
class Destination:
    address: str
    transport: str  # https, http, ssh or file
    key: str  # the name of the variable that holds the token, or empty
    project: str  # this project's folder in the ring

    @property
    def audience(self) -> str:
        """Who can read what goes there. An entry is promoted for one audience."""
        return digest([_place(self.address), self.project], 24)

    @property
    def identity(self) -> str:
        """What a person vouches for: a change to any part needs a person again."""
        return digest([self.address, self.key, self.project], 24)


def find_destination(root: Path) -> Destination | None:
    """None while the ring is off. It contacts nothing."""
    settings = load_settings(root)
    remote = settings.text(_REMOTE).strip()
    for problem in settings.problems:
        is_ours = problem.message.startswith("private_ring")
        is_unreadable = problem.file == CONFIG_FILE and re.search("TOML|UTF-8", problem.message)
        # A remote that was meant and is not in force must not pass for "off".
        if (is_ours and not (remote and "ignored" in problem.message)) or is_unreadable:
            raise PlateauError(problem.message, file=problem.file, line=problem.line)
    if not remote:
        return None
    try:
        address, transport = _address(root, remote)
    except PlateauError as error:
        raise _held(settings, _REMOTE, error.problem.message) from error
    origin = git_value(root, "config", "--get", "remote.origin.url") or ""
    if origin and _place(origin, root) == _place(address):
        raise _held(settings, _REMOTE, "is this project's own origin; use a private repository")
    key = settings.text(_KEY).strip() if transport.startswith("http") else ""
    if key and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", key):
        raise _held(settings, _KEY, "must be a variable's name in capitals, never the token itself")
    return Destination(address, transport, key, _project_folder(root, settings, origin))


def _held(settings: Settings, name: str, cause: str) -> PlateauError:
    """It never quotes the value, which may hold a credential."""
    return PlateauError(f"{name} {cause}", file=settings.origin(name))


def _address(root: Path, remote: str) -> tuple[str, str]:
    if remote.startswith(("/", "~", "file:///")):
        is_url = remote.startswith("file:")
        return _folder(root, unquote(remote.removeprefix("file://")) if is_url else remote), "file"
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", remote):
        raise PlateauError(f"holds a credential; remove it, and name its variable in {_KEY}")
    if match := re.fullmatch(_URL, remote, re.ASCII):
        if match["scheme"] == "http" and match["host"] not in _LOOPBACK:
            raise PlateauError("would travel unencrypted; use https:// or ssh")
        return remote, match["scheme"]
    if re.fullmatch(_SCP, remote, re.ASCII):
        return remote, "ssh"
    raise PlateauError("is unclear; give an https:// or ssh URL, or an absolute path")


def _folder(root: Path, path: str) -> str:
    if not path.isprintable() or not os.path.isabs(path := os.path.expanduser(path)):
        raise PlateauError("is not a usable path")
    # Git tries both names. A clone could ship a repository there, with hooks that a push runs.
    if is_inside(root, path) or is_inside(root, f"{path.rstrip('/')}.git"):
        raise PlateauError("is inside this project; use a repository outside it")
    return os.path.realpath(path)


def _place(address: str, start: Path = Path("/")) -> str:
    """The same for every way to spell one repository, and free of credentials."""
    address = address.removeprefix("file://")
    hosted = re.fullmatch(r"\w+://(?:[^/]*@)?([^/]+)/(.*)|(?:[^/@]*@)?([^/:]+):(.*)", address)
    if not hosted:
        return os.path.realpath(start / address).removesuffix(".git").rstrip("/")
    host, path = (part for part in hosted.groups() if part is not None)
    host = re.sub(r":(22|443)$", "", host)
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower()


def _project_folder(root: Path, settings: Settings, origin: str) -> str:
    """A hash that every clone arrives at, so the ring does not name the project."""
    place = _place(origin, root)
    name = (
        settings.text(_PROJECT).strip()
        or ("" if place.startswith("/") else place)
        or git_value(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD")
    )
    if not name:
        raise PlateauError(
            "with no origin and no commit, it is unclear which project this is",
            fix=f"name it with {_PROJECT} in bridge.toml",
        )
    return digest(name, 24)
