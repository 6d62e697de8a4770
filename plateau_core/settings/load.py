"""The effective settings: defaults, the user's file, the team's, then this checkout's."""

from __future__ import annotations

import os

from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import hex_digest, read_json, write_json
from plateau_core.root import relative, state_path, writable_state_path
from plateau_core.settings.schema import KEYS, Value
from plateau_core.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

TEAM_FILE = "bridge.toml"
CANARY_FILE = "bridge.canary.toml"
_CACHE = ("cache", "settings.json")


class Settings:
    """Values by dotted name. A bad value is a problem and falls back; the rest still apply."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {name: key.default for name, key in KEYS.items()}
        self._origins: dict[str, str] = {}
        self.problems: list[Problem] = []
        self.root = ""  # of the project that they were loaded for
        self.role = "incumbent"  # or "canary", or "off"
        self.sha = ""  # of the team's file that applies, else of nothing

    def value(self, name: str) -> Value:
        return self._values[name]

    def flag(self, name: str) -> bool:
        return bool(self._values[name])

    def integer(self, name: str) -> int:
        return int(self._values[name])

    def number(self, name: str) -> float:
        return float(self._values[name])

    def text(self, name: str) -> str:
        return str(self._values[name])

    def origin(self, name: str) -> str:
        """`file:line`, or `default`."""
        return self._origins.get(name, "default")

    def with_values(self, values: Mapping[str, Value]) -> Settings:
        """A copy with some values changed, to try them out."""
        copy = Settings()
        vars(copy).update(vars(self), _values={**self._values, **values})
        return copy

    def _apply(self, file: str, layer: dict[str, Any] | None) -> None:
        if layer is None:
            return
        self.problems += [Problem(file, message, line) for message, line in layer["problems"]]
        for name, (value, line) in layer["values"].items():
            self._values[name] = value
            self._origins[name] = f"{file}:{line}" if line else file


def load_settings(root: StrPath, session: str = "", *, canary: bool | None = None) -> Settings:
    """The settings of one session. `canary` chooses the arm instead of the session's id."""
    user = os.path.expanduser("~/.plateau/bridge.toml")
    team, trial = os.path.join(root, TEAM_FILE), os.path.join(root, CANARY_FILE)
    checkout = state_path(root, "config.toml")
    layers = _layers(root, {user: True, team: False, trial: False, checkout: True})

    def merged(shared: str) -> Settings:
        settings = Settings()
        settings.root = os.fspath(root)
        for path in (user, shared, checkout):
            settings._apply(relative(root, path), layers.get(path))
        settings.sha = layers[shared]["sha"] if shared in layers else ""
        return settings

    settings = merged(team)
    if trial in layers:
        if canary is None:
            canary = bool(session) and in_share(session, settings.number("lab.canary_share"))
        incumbent, candidate = settings, merged(trial)
        candidate.role = "canary"
        settings = candidate if canary else incumbent
        settings.problems = list(dict.fromkeys(incumbent.problems + candidate.problems))
    if not settings.flag("bridge.enabled"):
        settings.role = "off"
    return settings


def in_share(label: str, share: float) -> bool:
    """A fixed draw: the same label always lands on the same side, as in the original."""
    return int(hex_digest(label), 16) % 100 < round(share * 100)


def _layers(root: StrPath, files: dict[str, bool]) -> dict[str, Any]:
    """Each file that exists, parsed; from the cache while none has changed."""
    stamps = {path: stamp for path in files if (stamp := _stamp(path))}
    if not stamps:
        return {}
    # Inode and change time cannot be shipped in a clone, so neither can a cache that we accept.
    identity = [VERSION, len(KEYS), stamps]
    try:
        cache = read_json(state_path(root, *_CACHE))
        if cache["identity"] == identity:
            return dict(cache["layers"])
    except (PlateauError, KeyError, TypeError, ValueError):
        pass
    from plateau_core.settings.layer import parse_layer

    layers = {path: parse_layer(root, path, personal=files[path]) for path in stamps}
    if all(layer["lasting"] for layer in layers.values()):
        _save_cache(root, {"identity": identity, "layers": layers})
    return layers


def _stamp(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _save_cache(root: StrPath, cache: dict[str, Any]) -> None:
    from plateau_core.redact import redact

    if not os.path.isdir(state_path(root)):
        return  # looking at a project leaves nothing in it
    texts = [
        str(value) for layer in cache["layers"].values() for value, _ in layer["values"].values()
    ]
    if any(redact(text) != text for text in texts):
        return  # a password typed into a setting gets no second home
    try:
        write_json(writable_state_path(root, *_CACHE), cache)
    except PlateauError:
        return  # a read-only checkout only costs a parse each time
