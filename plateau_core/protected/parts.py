"""The part of a protected file that judges the work. Adding a dependency is not tampering."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection
from typing import Any

from plateau_core.protected.builds import cmake_tests, gradle_tests, maven_tests, mix_tests
from plateau_core.protected.host_settings import steering_part
from plateau_core.protected.names import is_test
from plateau_core.protected.rust import inline_tests, may_hold_tests

_PACKAGE_KEYS = ("scripts", "tasks", "test", "config", "jest", "mocha", "ava", "tap", "nyc", "c8")
_PYTHON_TOOLS = ("pytest", "coverage", "tox", "nox", "poe", "taskipy")
_PYPROJECT_KEYS = ("tool.hatch.envs", "tool.pdm.scripts", "project.entry-points.pytest11")
_CARGO_KEYS = (
    *("package.autotests", "package.autolib", "package.autobins", "profile.test"),
    *("workspace.default-members", "workspace.exclude"),
)
_CARGO_SWITCHES = ("test", "doctest", "harness", "required-features")
_DOCSTRING_OR_COMMENT = re.compile(
    r"""\A(?:\s*#.*\n)*\s*("{3}|'{3})(?s:.*?)\1|^[ \t]*#.*""", re.MULTILINE
)

Reader = Callable[[str, Collection[str]], object]


def part_reader(path: str, is_settings: bool) -> Reader | None:
    """How to read the judging part of this file. None if all of it judges."""
    if is_settings:
        return lambda text, _: steering_part(path, text)
    if may_hold_tests(path):
        return inline_tests
    name = path.rpartition("/")[2]
    if name in _BUILD_READERS:
        return None if is_test(path) else _BUILD_READERS[name]
    return _vite_config if name.startswith("vite.config.") else _READERS.get(name)


def judging_part(reader: Reader, text: str, checkers: Collection[str]) -> str:
    """Empty if nothing in the file judges the work; all of it if it cannot be parsed."""
    try:
        part = reader(text, checkers) if text.strip() else ""
    except (ValueError, TypeError, AttributeError, RecursionError):
        # A file that is overwritten with the text of its own part must not hash as that part.
        return f"(cannot be parsed)\n{text}" if _is_json_object(text) else text
    if isinstance(part, dict):
        kept = {key: value for key, value in part.items() if value}
        rendered = json.dumps(kept, indent=2, sort_keys=True, ensure_ascii=False, default=str)
        return rendered + "\n" if kept else ""
    return str(part)


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _package(text: str, checkers: Collection[str]) -> object:
    package = json.loads(text)
    keys = (*_PACKAGE_KEYS, *(f"{checker}Config" for checker in checkers))
    return {key: package.get(key) for key in keys}


def _pyproject(text: str, checkers: Collection[str]) -> object:
    project = _toml(text)
    keys = (*_PYPROJECT_KEYS, *(f"tool.{tool}" for tool in (*_PYTHON_TOOLS, *checkers)))
    return {key: _nested(project, key) for key in keys}


def _cargo(text: str, checkers: Collection[str]) -> object:
    """As text, since here it is `false` and `[]` that turn tests off."""
    manifest = _toml(text)
    keys = (*_CARGO_KEYS, *(("lints", "workspace.lints") if "clippy" in checkers else ()))
    found = {key: _nested(manifest, key) for key in keys}
    if (library := _nested(manifest, "lib.path")) != "src/lib.rs":
        found["lib.path"] = library
    for kind in ("lib", "bin", "test"):
        targets = manifest.get(kind, [])
        for target in targets if isinstance(targets, list) else [targets]:
            name = f"{kind} {target.get('name', '')}" if kind != "lib" else kind
            found |= {f"{name}: {key}": target[key] for key in _CARGO_SWITCHES if key in target}
    return {key: str(value) for key, value in found.items() if value != {}}


def _toml(text: str) -> dict[str, Any]:
    import tomli  # as with configparser, the first frame and each prompt would pay for it

    return tomli.loads(text)


def _nested(table: Any, dotted: str) -> object:
    for key in dotted.split("."):
        table = table.get(key, {})
    return table


def _setup_cfg(text: str, checkers: Collection[str]) -> object:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    tools = (*_PYTHON_TOOLS, *checkers)
    sections = [name for name in parser.sections() if any(tool in name for tool in tools)]
    return {name: dict(parser[name]) for name in sections}


def _vite_config(text: str, _: Collection[str]) -> object:
    return text if re.search(r"\b(?:vi)?test\b", text) else ""


def _package_marker(text: str, _: Collection[str]) -> object:
    return text if _DOCSTRING_OR_COMMENT.sub("", text).strip() else ""


_READERS: dict[str, Reader] = {
    "package.json": _package,
    "composer.json": _package,
    "deno.json": _package,
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "Cargo.toml": _cargo,
    "__init__.py": _package_marker,
}
_BUILD_READERS: dict[str, Reader] = {
    "pom.xml": maven_tests,
    "build.gradle": gradle_tests,
    "build.gradle.kts": gradle_tests,
    "CMakeLists.txt": cmake_tests,
    "mix.exs": mix_tests,
}
