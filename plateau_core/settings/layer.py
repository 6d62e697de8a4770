"""One settings file, parsed and checked. Hooks reach this only when a file has changed."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from typing import Any

import tomli

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import decode, hash_bytes, read_bytes
from plateau_core.root import STATE_DIR, relative
from plateau_core.settings.schema import IGNORED, KEYS
from plateau_core.text import clip

MAX_SETTINGS_BYTES = 256 * 1024
_SHIPPED = "so it may have come with the project"
_INSTEAD = "or set the key for all your projects in ~/.plateau/bridge.toml"


def parse_layer(root: StrPath, path: str, personal: bool) -> dict[str, Any]:
    """The file as the cache holds it: `sha`, `values` and `problems`, each with its line."""
    layer: dict[str, Any] = {"sha": "", "values": {}, "problems": [], "lasting": True}
    try:
        data = read_bytes(path, MAX_SETTINGS_BYTES) or b""
        layer["sha"] = hash_bytes(data).removeprefix("sha256:")
        text = decode(data, path)
        entries = list(_flatten(tomli.loads(text)))
    except PlateauError as error:
        layer["problems"].append([error.problem.message, error.problem.line])
        return layer
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested or sized past our limits")
        message = f"not valid TOML ({cause}); none of this file applies until it is fixed"
        layer["problems"].append([message, getattr(error, "lineno", None)])
        return layer
    lines = _key_lines(text)
    has_personal = any(name in KEYS and KEYS[name].personal for name, _ in entries)
    distrust = _distrust(root, path, personal) if has_personal else ""
    # What git says of the file can change while the file does not.
    layer["lasting"] = not (personal and distrust)
    for name, value in entries[:500]:
        if name in IGNORED:
            continue
        line = _line_of(name, lines)
        if fault := _fault(name, value, distrust):
            layer["problems"].append([f"{clip(name, 80)} {fault}", line])
        else:
            layer["values"][name] = [KEYS[name].effective(value), line]
    return layer


def _distrust(root: StrPath, path: str, personal: bool) -> str:
    """Why this file may not spend money or send data: it may have come with the project."""
    from plateau_core.git import GitError, git

    if not personal:
        return "the team shares this file; set it in .plateau/config.toml"
    name = relative(root, path)
    if name != os.path.join(STATE_DIR, "config.toml"):
        return ""
    if os.path.realpath(path) != os.path.join(os.path.realpath(root), name):
        return f"a link leads to this file, {_SHIPPED}; make it a plain file, {_INSTEAD}"
    try:
        tracked = git(root, "ls-files", "-z", "--", f":(icase){STATE_DIR}").lower().split("\0")
    except GitError:
        return f"this file is outside git, {_SHIPPED}; run `git init`, {_INSTEAD}"
    if {name, STATE_DIR} & set(tracked):
        return f"git tracks this file, {_SHIPPED}; run `git rm --cached {name}`, {_INSTEAD}"
    return ""


def _fault(name: str, value: object, distrust: str) -> str | None:
    key = KEYS.get(name)
    if key is None:
        near = difflib.get_close_matches(name[:80], KEYS, n=1)
        return "is not a setting" + (f"; did you mean {near[0]}?" if near else "")
    if key.personal and distrust:
        return f"is ignored: it can spend money or send data, and {distrust}"
    return key.fault(value)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name.lower()}.")
        else:
            yield prefix + name.lower(), value


def _key_lines(text: str) -> dict[str, int]:
    """Where each key is set. TOML parsers do not say, and the text is known to be valid."""
    lines: dict[str, int] = {}
    table = ""
    for number, line in enumerate(text.split("\n"), 1):
        bare = re.sub(r"""[\s"']""", "", line.partition("#")[0]).lower()
        if bare.startswith("["):
            table = bare.strip("[]") + "."
        elif "=" in bare:
            lines.setdefault(table + bare.partition("=")[0], number)
    return lines


def _line_of(name: str, lines: dict[str, int]) -> int | None:
    while name and name not in lines:  # a key of an inline table is on that table's line
        name = name.rpartition(".")[0]
    return lines.get(name)
