"""The commands behind a gate: the package scripts, make recipes and shell scripts that it calls."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from plateau_core.errors import PlateauError
from plateau_core.files import read_json, read_text
from plateau_core.gates.shell import Stage
from plateau_core.protected.scripts import stages

_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^(\w[^:=#\n]*):(?!:?=)(.*)((?:\n(?:\t.*|#.*|$))*)", re.MULTILINE)
_MAKE_VARIABLES = {"$(MAKE)": "make", "$(PYTHON)": "python"}
_MAX_COMMANDS = 300
_MAX_BYTES = 256 * 1024


def commands_behind(root: str, gate: str) -> list[str]:
    """Each begins with a `cd` to where it runs. They are only read, never run."""
    found = [gate]
    for command in found:  # which grows
        for folder, stage in stages(root, command):
            for line in _called_by(folder, stage):
                placed = f"cd {shlex.quote(folder)} && {line}"
                if line and placed not in found and len(found) < _MAX_COMMANDS:
                    found.append(placed)
    return found[1:]


def _called_by(folder: str, stage: Stage) -> list[str]:
    names = [word for word in stage.words[1:] if not word.startswith("-") and "=" not in word]
    if stage.program in _PACKAGE_MANAGERS:
        return _package_scripts(folder, names)
    if stage.program == "make":
        return list(_recipes(folder, names))
    scripts = [word for word in stage.words[:2] if word.endswith((".sh", ".bash"))]
    lines = [line.strip() for script in scripts for line in _text(folder, script).splitlines()]
    return [line for line in lines if not line.startswith("#")]


def _package_scripts(folder: str, names: list[str]) -> list[str]:
    with suppress(PlateauError, KeyError, TypeError):
        package = read_json(os.path.join(folder, "package.json"))
        scripts = package["scripts"] if isinstance(package, dict) else {}
        wanted = (when + name for name in names for when in ("pre", "", "post"))
        return [str(scripts[name]) for name in wanted if name in scripts]
    return []


def _recipes(folder: str, targets: list[str]) -> Iterator[str]:
    text = next(filter(None, (_text(folder, name) for name in _MAKEFILES)), "")
    for variable, usual in _MAKE_VARIABLES.items():
        text = text.replace(variable, usual)
    rules = _RULE.findall(text)
    for made, needed, recipe in rules if targets else rules[:1]:
        if not targets or set(made.split()) & set(targets):
            yield from (f"make {name}" for name in needed.split() if name[0].isalnum())
            yield from (line.lstrip("\t @-+") for line in recipe.split("\n") if line[:1] == "\t")


def _text(folder: str, name: str) -> str:
    with suppress(PlateauError):
        return (read_text(os.path.join(folder, name), _MAX_BYTES) or "").replace("\\\n", " ")
    return ""
