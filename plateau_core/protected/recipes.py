"""The commands behind a gate: the package scripts, make recipes and shell scripts that it calls."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from plateau_core.files import object_or_empty, text_or_empty
from plateau_core.protected.names import is_check
from plateau_core.protected.scripts import named_scripts, stages
from plateau_core.shell.pipelines import Stage

PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^(\w[^:=#\n]*):(?!:?=)(.*)((?:\n(?:\t.*|#.*|$))*)", re.MULTILINE)
_PHONY = re.compile(r"^\.PHONY *:(.*)", re.MULTILINE)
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


def sole_scripts(root: str, command: str) -> Iterator[str]:
    """Where `make check` or `npm test` runs one script and nothing else, that is the judge."""
    for folder, stage in stages(root, command):
        is_recipe = stage.program == "make" or stage.program in PACKAGE_MANAGERS
        if is_recipe and any(map(is_check, _operands(stage))):
            lines = [line for line in _called_by(folder, stage) if not line.startswith("make ")]
            if len(lines) == 1 and _is_one_command(folder, lines[0]):
                yield from named_scripts(root, f"cd {shlex.quote(folder)} && {lines[0]}")


def _is_one_command(folder: str, line: str) -> bool:
    return len({stage.start for _, stage in stages(folder, line) if not stage.nested}) == 1


def skippable_targets(folder: str, stage: Stage) -> Iterator[str]:
    """Checks that are not `.PHONY`: after `touch test`, `make test` runs nothing and passes."""
    if stage.program != "make":
        return
    text = _makefile(folder)
    phony = " ".join(_PHONY.findall(text)).split()
    for made, _, recipe in _rules(text, _operands(stage)):
        for target in filter(is_check, made.split()):
            writes_it = re.search(rf"\$@|(?:-o|>|touch) *{re.escape(target)}(?!\S)", recipe)
            if recipe.strip() and "." not in target and not (writes_it or target in phony):
                yield target


def _operands(stage: Stage) -> list[str]:
    return [word for word in stage.words[1:] if not word.startswith("-") and "=" not in word]


def _called_by(folder: str, stage: Stage) -> list[str]:
    names = _operands(stage)
    if stage.program in PACKAGE_MANAGERS:
        return _package_scripts(folder, names)
    if stage.program == "make":
        return list(_recipes(folder, names))
    scripts = [word for word in stage.words[:2] if word.endswith((".sh", ".bash"))]
    lines = [line.strip() for script in scripts for line in _text(folder, script).splitlines()]
    return [line for line in lines if not line.startswith("#")]


def _package_scripts(folder: str, names: list[str]) -> list[str]:
    with suppress(KeyError, TypeError):
        scripts = object_or_empty(os.path.join(folder, "package.json"))["scripts"]
        wanted = (when + name for name in names for when in ("pre", "", "post"))
        return [str(scripts[name]) for name in wanted if name in scripts]
    return []


def _recipes(folder: str, targets: list[str]) -> Iterator[str]:
    for _, needed, recipe in _rules(_makefile(folder), targets):
        yield from (f"make {name}" for name in needed.split() if name[0].isalnum())
        yield from (line.lstrip("\t @-+") for line in recipe.split("\n") if line[:1] == "\t")


def _rules(makefile: str, targets: list[str]) -> list[tuple[str, str, str]]:
    """What each of the targets' rules makes, needs and runs. With no target, the first rule."""
    rules = _RULE.findall(makefile)
    return [rule for rule in rules if set(rule[0].split()) & set(targets)] if targets else rules[:1]


def _makefile(folder: str) -> str:
    text = next(filter(None, (_text(folder, name) for name in _MAKEFILES)), "")
    for variable, usual in _MAKE_VARIABLES.items():
        text = text.replace(variable, usual)
    return text


def _text(folder: str, name: str) -> str:
    return text_or_empty(os.path.join(folder, name), _MAX_BYTES).replace("\\\n", " ")
