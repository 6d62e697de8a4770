"""Paths where a new file would run in place of a gate's program or tests, or hide the tests."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Set

from plateau_core.content.kinds import folders_of
from plateau_core.content.scanner import Content
from plateau_core.protected.names import CARGO_CONFIGURATION, is_test
from plateau_core.protected.recipes import PACKAGE_MANAGERS, skippable_targets
from plateau_core.protected.scripts import shadowing_paths, stages
from plateau_core.root import relative

_CARGO_FILES = (*CARGO_CONFIGURATION, ".config/nextest.toml")
_NODE_TOOLS = "node_modules/.bin"
_INTERPRETERS = ("node", "sh")


def shadowing_files(root: str, gates: Set[str], behind: Set[str], search_path: str) -> set[str]:
    found = {path for gate in gates for path in shadowing_paths(root, gate, search_path)}
    shadows = {path for command in behind for path in shadowing_paths(root, command, "")}
    found |= {path for path in shadows if path.endswith(".py")}
    for command in gates | behind:
        for folder, stage in stages(root, command):
            names = list(skippable_targets(folder, stage))
            if stage.program == "cargo":
                names += _CARGO_FILES  # An ignored dot-folder is not searched.
            elif stage.program in PACKAGE_MANAGERS:
                names += [f"{_NODE_TOOLS}/{program}" for program in _INTERPRETERS]
            found |= _inside(root, folder, names)
    return found


def installed_runners(root: str, commands: Set[str]) -> set[str]:
    """What npm has installed under the name of a program that one of the commands runs."""
    paths = {
        path
        for command in commands
        for folder, stage in stages(root, command)
        for path in _inside(root, folder, [f"{_NODE_TOOLS}/{stage.program}"])
    }
    return {path for path in paths if os.path.isfile(os.path.join(root, path))}


def beside_tests(tests: Set[str], content: Content) -> set[str]:
    return _beside_python_tests(tests) | _beside_go_tests(tests).difference(content.digests)


def _beside_python_tests(tests: Set[str]) -> set[str]:
    """An `__init__.py` runs first and can skip them; pytest passes over a virtualenv."""
    folders = {posixpath.dirname(path) for path in tests if path.endswith(".py")}
    markers = {marker for folder in folders if is_test(marker := f"{folder}/__init__.py")}
    return markers | {f"{folder}pyvenv.cfg" for folder in folders_of(markers)}


def _beside_go_tests(tests: Set[str]) -> set[str]:
    """A new `go.mod` takes the tests below it out of `go test ./...`."""
    folders = folders_of(path for path in tests if path.endswith("_test.go"))
    return {f"{folder}go.mod" for folder in folders}


def _inside(root: str, folder: str, names: list[str]) -> set[str]:
    paths = {relative(root, os.path.join(folder, name)) for name in names}
    return {path for path in paths if not os.path.isabs(path)}
