"""Codex's `config.toml` in its layers, and whether it lets our hooks run."""

from __future__ import annotations

import json
import os
from functools import lru_cache

from plateau_bridge.hosts.codex import NAME
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import file_stamp, hash_bytes, read_text
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import as_list, as_mapping, object_of
from plateau_core.own_hook import parse_own_hook
from plateau_core.root import is_linked_worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

FOLDER, HOOKS_FILE, CONFIG_FILE = ".codex", "hooks.json", "config.toml"
DEFAULT_TIMEOUT = 600
SYSTEM_FOLDER = "/etc/codex"
_HOW_TO_TRUST = "start `codex` here and answer its questions, or type /hooks in it"


def user_file(name: str) -> str:
    return os.path.join(host_config_dir(NAME), name)


def read_config(path: str) -> dict[str, Any]:
    """Empty if the file is missing. Raises if it is damaged."""
    return _parsed(path, file_stamp(path)) if os.path.exists(path) else {}


@lru_cache(maxsize=16)
def _parsed(path: str, _: object) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(read_text(path) or "")
    except tomli.TOMLDecodeError as error:
        raise PlateauError(f"not valid TOML ({error})", file=path) from error


def config_layers(root: StrPath) -> dict[str, dict[str, Any]]:
    """The readable files that are in force here; a later one overrides an earlier."""
    files = [os.path.join(SYSTEM_FOLDER, CONFIG_FILE), user_file(CONFIG_FILE)]
    if is_trusted_folder(root):
        files.append(os.path.join(root, FOLDER, CONFIG_FILE))
    return {file: _or_empty(file) for file in files}


def top_settings(root: StrPath) -> dict[str, Any]:
    """Each key by the last layer that has it."""
    return {key: value for layer in config_layers(root).values() for key, value in layer.items()}


def _or_empty(path: str) -> dict[str, Any]:
    try:
        return read_config(path)
    except PlateauError:
        return {}


def main_folder(root: StrPath) -> str:
    """Codex takes a linked worktree's hooks, and its trust, from the main checkout."""
    if not is_linked_worktree(root):
        return os.fspath(root)
    from plateau_core.repository import main_checkout

    return main_checkout(root)


def is_trusted_folder(root: StrPath) -> bool:
    projects = object_of(_or_empty(user_file(CONFIG_FILE)), "projects")
    names = (os.fspath(root), os.path.realpath(root), main_folder(root))
    levels = (object_of(projects, name).get("trust_level") for name in names)
    return next(filter(None, levels), "") == "trusted"


def switched_off(root: StrPath) -> list[Problem]:
    last: dict[str, tuple[str, object]] = {}
    for file, layer in config_layers(root).items():
        features = object_of(layer, "features")
        for name in ("codex_hooks", "hooks"):
            if name in features:
                last["off"] = (file, features[name] is False and f"sets features.{name} = false")
    required = os.path.join(SYSTEM_FOLDER, "requirements.toml")
    if _or_empty(required).get("allow_managed_hooks_only") is True:
        last["managed"] = (required, "sets allow_managed_hooks_only")
    return [Problem(file, str(fault)) for file, fault in last.values() if fault]


def untrusted(root: StrPath, hook_files: Mapping[str, Mapping[str, Any]]) -> list[Problem]:
    """Codex skips, without a word, a hook that a person has not trusted just as it stands."""
    states = object_of(object_of(_or_empty(user_file(CONFIG_FILE)), "hooks"), "state")
    waiting: dict[str, str] = {}
    trusted = set()
    for file, settings in hook_files.items():
        is_loaded = file == user_file(HOOKS_FILE) or is_trusted_folder(root)
        for event, key, digest in own_entries(settings):
            names = (f"{name}:{key}" for name in (file, os.path.realpath(file)))
            state = object_of(states, next(filter(states.__contains__, names), ""))
            is_on = state.get("trusted_hash") == digest and state.get("enabled") is not False
            if is_loaded and is_on:
                trusted.add(event)
            else:
                waiting.setdefault(event, file)
    events = [event for event in waiting if event not in trusted]
    if not events:
        return []
    which = f"our hooks on {', '.join(events)}, which" if trusted else "hooks that"
    message = f"has {which} Codex has not been told to trust ({_HOW_TO_TRUST})"
    return [Problem(waiting[events[0]], message)]


def own_entries(settings: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each one's event, the end of the key under which Codex keeps its trust, and its hash."""
    for event, groups in settings.get("hooks", {}).items():
        label = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in event)[
            1:
        ]
        for position, group in enumerate(map(as_mapping, groups)):
            for index, entry in enumerate(map(as_mapping, as_list(group.get("hooks")))):
                if parse_own_hook(entry.get("command")):
                    whole = {"timeout": DEFAULT_TIMEOUT, "async": False, **entry}
                    identity = {**group, "event_name": label, "hooks": [whole]}
                    yield event, f"{label}:{position}:{index}", _digest(identity)


def _digest(identity: object) -> str:
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hash_bytes(text.encode("utf-8", "replace"))
