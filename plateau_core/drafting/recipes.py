"""The named tasks of a folder's task runners, and the lines that they would run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import tomli

from plateau_core.files import names_in, object_or_empty, text_or_empty
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.protected.recipes import commands_behind

Recipes = Mapping[str, list[str]]
_MAX_BYTES = 512 * 1024
_MAX_LINES = 300
_BODY = r"((?:\n(?:[ \t].*|#.*|$))*)"
_MAKE_RULE = re.compile(r"(?m)^(\w[^:=#\n]*)::?(?!:?=)([^\n=]*)$" + _BODY)
# A recipe with a parameter that has no default cannot be run by its name alone.
_JUST_RECIPE = re.compile(
    r"""(?m)^@?([\w-]+)(?: +(?:\*\$?[\w-]+|[+*]?\$?[\w-]+=(?:"[^"]*"|'[^']*'|[^\s:]+)))*"""
    r" *:(?!=)(.*)" + _BODY
)


@dataclass(frozen=True)
class TaskRunner:
    command: str
    files: str  # a pattern for every spelling, in any letter case
    read: Callable[[Path], Recipes]

    def recipes(self, folder: Path) -> Recipes:
        names = (name for name in names_in(folder) if re.fullmatch(self.files, name, re.I))
        return next((found for name in names if (found := self.read(folder / name))), {})


def read_toml(path: Path) -> Mapping[str, Any]:
    with suppress(tomli.TOMLDecodeError):
        return tomli.loads(_text(path))
    return {}


def package_scripts(folder: Path) -> Mapping[str, Any]:
    return as_mapping(object_or_empty(folder / "package.json").get("scripts"))


def lines_behind(root: Path, command: str) -> list[str]:
    """The command, and every line of the tasks and scripts that it calls."""
    found = [command]
    for line in found:  # which grows
        for called in (*_called_by(root, line), *_in_scripts(root, line)):
            if called not in found and len(found) < _MAX_LINES:
                found.append(called)
    return found


def _in_scripts(root: Path, line: str) -> list[str]:
    return [_spelled_out(called) for called in commands_behind(str(root), line)]


def _called_by(root: Path, line: str) -> Iterator[str]:
    for runner in (*TASK_RUNNERS, *SCRIPT_RUNNERS):
        for name in re.findall(rf"(?<![\w-]){runner.command} +([\w:.-]+)", line):
            yield from runner.recipes(root).get(name, ())
    for names in re.findall(r"\b(?:npm-run-all2?|run-[sp]) ([^&;|]+)", line):
        patterns = names.replace('"', " ").replace("'", " ").split()
        for name in package_scripts(root):
            if any(fnmatch(name, pattern) for pattern in patterns):
                yield f"npm run {name}"
    if script := re.match(r"(?:\./)?((?:scripts?|bin)/[\w-]+)(?: |$)", line):
        yield from _lines(_text(root / script[1]))


def _spelled_out(line: str) -> str:
    """`$(GO) fmt`, `{{ruff}} format` and `${PREFIX}black` name their programs well enough."""
    line = re.sub(r"\$\{\w+\}(?=\w)", "", line)
    return re.sub(r"(?:\$[({]|\{\{ ?\.?)(\w+) ?[)}]+", lambda name: name[1].lower(), line)


def _text(path: Path) -> str:
    return text_or_empty(path, _MAX_BYTES).replace("\\\n", " ")


def _lines(body: str) -> list[str]:
    lines = (line.strip().lstrip("@-+ ") for line in body.splitlines())
    return [_spelled_out(line) for line in lines if line and not line.startswith("#")]


def _make(path: Path) -> Recipes:
    text = _text(path)
    for name in re.findall(r"(?m)^-?include +([\w./-]+)$", text):
        text += "\n" + _text(path.parent / name)
    recipes: dict[str, list[str]] = {}
    for targets, needs, body in _MAKE_RULE.findall(re.sub(r" ##? .*", "", text)):
        needed, _, inline = needs.partition(";")
        lines = [*(f"make {name}" for name in needed.split()), *_lines(inline + body)]
        for target in targets.split():
            recipes.setdefault(target, []).extend(lines)
    return recipes


def _just(path: Path) -> Recipes:
    return {
        name: [*(f"just {need}" for need in re.findall(r"[\w-]+", needs)), *_lines(body)]
        for name, needs, body in _JUST_RECIPE.findall(_text(path))
    }


def _taskfile(path: Path) -> Recipes:
    tasks = re.search(r"(?m)^tasks:.*" + _BODY, _text(path))
    margin = tasks and re.search(r"(?m)^ +(?=[^\s#])", tasks[1])
    if not (tasks and margin):
        return {}
    entry = rf"""(?m)^{margin[0]}["']?([\w:.-]+)["']?:(?= |$)(.*(?:\n(?:{margin[0]} .*|$))*)"""
    recipes = {}
    for name, body in re.findall(entry, tasks[1]):
        body = re.sub(r"(?m)^ *(?:desc|summary):.*", "", body)
        lists = re.findall(r"deps: *(\[.*\]|(?:\n *- .*)+)|task: *(\S+)", body)
        needs = re.findall(r"\w[\w:.-]*", " ".join(map(" ".join, lists)))
        recipes[name] = [*(f"task {need}" for need in needs), *_lines(body)]
    return recipes


def _table(command: str, tasks: object) -> Recipes:
    """Tasks in JSON or TOML: each a line, a list of lines, or a table that holds them."""
    recipes = {}
    for name, task in as_mapping(tasks).items():
        fields = as_mapping(task)
        run = fields.get("run") or fields.get("command") or fields.get("cmd") or task
        lines = [as_text(line) for line in as_list(run) or [run]]
        needs = as_list(fields.get("depends") or fields.get("dependencies"))
        needs += [line[1:] for line in lines if line.startswith("@")]
        recipes[name] = [*(f"{command} {need}" for need in needs), *_lines("\n".join(lines))]
    return recipes


def _in_toml(command: str, files: str) -> TaskRunner:
    return TaskRunner(command, files, lambda path: _table(command, read_toml(path).get("tasks")))


def _in_json(command: str, files: str, key: str) -> TaskRunner:
    return TaskRunner(command, files, lambda path: _table(command, object_or_empty(path).get(key)))


# These stand for the whole repository, whatever its languages.
TASK_RUNNERS = (
    TaskRunner("make", r"(?:gnu)?makefile", _make),
    TaskRunner("just", r"\.?justfile", _just),
    TaskRunner("task", r"taskfile(?:\.dist)?\.ya?ml", _taskfile),
    _in_toml("mise run", r"\.?mise\.toml"),
    _in_toml("pixi run", r"pixi\.toml"),
)
DENO = _in_json("deno task", r"deno\.jsonc?", "tasks")
COMPOSER = _in_json("composer", r"composer\.json", "scripts")
SCRIPT_RUNNERS = (DENO, COMPOSER)
