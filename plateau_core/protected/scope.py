"""Which files a plan protects."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from plateau_core.content.kinds import (
    BUILD_FOLDERS,
    VENDOR_FOLDERS,
    folders_of,
    is_content,
    is_source,
    is_under,
)
from plateau_core.content.scanner import Content
from plateau_core.errors import PlateauError
from plateau_core.files import open_regular
from plateau_core.host_paths import settings_files
from plateau_core.plan.model import Row
from plateau_core.protected.names import (
    OUTPUT_FOLDERS,
    is_check,
    is_configuration,
    is_expectation,
    is_in_a_build,
    is_test,
)
from plateau_core.protected.rust import holds_tests

_SKIPPED_BY_PYTEST = frozenset({"build", "dist", "venv"})
_INSTALLED = VENDOR_FOLDERS | {"venv", "env", "vendor"}
_EXECUTABLE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe")  # Linux, macOS
_IN_A_TOOLS_FOLDER = re.compile(r"(?:^|/)\.(?!cargo/|config/|mvn/)[^/]+/")  # .next/, .tox/
_FIXTURES = frozenset({"fixtures", "__fixtures__", "testdata"})


@dataclass(frozen=True)
class Scope:
    # Tests and scripts that exist. A new one is free.
    existing: frozenset[str]
    # Paths where even a new file is a change, as new configuration is anywhere.
    watched: frozenset[str]
    settings: tuple[str, ...]
    checkers: tuple[str, ...]
    # Every file that a deliverable names; of those, the ones that would have been protected.
    exempt: frozenset[str]
    exempted: tuple[str, ...]
    # Tests and scripts that the plan names and that the agent has yet to write.
    unwritten: tuple[str, ...]


def plan_scope(root: str, rows: Sequence[Row], content: Content, search_path: str) -> Scope:
    # Only an approval reads commands; every status needs the rest of this module.
    from plateau_core.protected.recipes import commands_behind, sole_scripts
    from plateau_core.protected.scripts import checkers_in, named_scripts
    from plateau_core.protected.shadowing import beside_tests, installed_runners, shadowing_files

    gates = {row.command for row in rows}
    settings = settings_files(root)
    behind = {command for gate in gates for command in commands_behind(root, gate)}
    checkers = tuple(sorted({name for command in gates | behind for name in checkers_in(command)}))
    named = {path for gate in gates for path in named_scripts(root, gate)}
    written = {path for path in named if os.path.lexists(os.path.join(root, path))}
    called = {path for command in behind for path in named_scripts(root, command)}
    judges = {path for path in called if is_check(path) or is_expectation(path)}
    judges |= {path for command in gates | behind for path in sole_scripts(root, command)}
    written |= {path for path in judges if _is_hand_written(path, content)}
    written |= installed_runners(root, gates | behind)
    tests = _existing_tests(root, content)
    watched = shadowing_files(root, gates, behind, search_path) | beside_tests(tests, content)
    exempt = frozenset(path for row in rows for path in row.files) - set(settings)
    existing = {path for path in tests | written if not _is_built(root, path, content)}
    judging = existing | watched
    exempted = {path for path in exempt if path in judging or is_configuration(path, checkers)}
    promised = {path for path in exempt if is_test(path) and is_source(path) and " " not in path}
    return Scope(
        existing=frozenset(existing),
        watched=frozenset(watched),
        settings=settings,
        checkers=checkers,
        exempt=exempt,
        exempted=tuple(sorted(exempted)),
        unwritten=tuple(sorted(_missing(named, written) | (promised - judging))),
    )


@lru_cache(maxsize=2)
def configuration_files(content: Content, checkers: tuple[str, ...]) -> frozenset[str]:
    """Less what a build generates: in ignored folders, only a conftest is found unasked."""
    is_one = partial(is_configuration, checkers=checkers)
    found = {
        path
        for path in content.named(f"configuration {checkers}", is_one)
        if not (path in content.listing.untracked and _is_generated(path, content))
        and (path.endswith("conftest.py") or not is_under(path, _FIXTURES))
    }
    if ignored := [path for path in content.others if is_configuration(path, checkers)]:
        folders = {"", *folders_of(content.digests)}
        found |= {
            path
            for path in ignored
            if path.endswith("conftest.py") or path[: path.rfind("/") + 1] in folders
        }
    return frozenset(found)


def _existing_tests(root: str, content: Content) -> set[str]:
    """Less what an earlier run left in a folder of tests: the next run will write it again."""
    tests = {
        path
        for path in content.named("tests", is_test)
        if path in content.tracked or is_source(path) or not is_under(path, OUTPUT_FOLDERS)
    }
    tests |= {
        path for path in content.others if is_content(path) and is_source(path) and is_test(path)
    }
    return tests | {path for path in content.digests if holds_tests(root, path)}


def _is_built(root: str, path: str, content: Content) -> bool:
    """The work changes what is built from it, as it never does an installed tool."""
    if path in content.tracked or path.startswith(".") or is_under(path, _INSTALLED):
        return False
    return is_in_a_build(path) or (not is_source(path) and _is_compiled(root, path))


def _is_compiled(root: str, path: str) -> bool:
    with suppress(PlateauError, OSError):
        if file := open_regular(os.path.join(root, path)):
            with file:
                return file.read(4) in _EXECUTABLE_MAGIC
    return False


def _is_hand_written(path: str, content: Content) -> bool:
    is_built = is_under(path, BUILD_FOLDERS) or not is_source(path)
    return path in content.tracked or (path in content.digests and not is_built)


def _is_generated(path: str, content: Content) -> bool:
    if _IN_A_TOOLS_FOLDER.search(path):
        return True
    if path.endswith("conftest.py"):
        return is_under(path, _SKIPPED_BY_PYTEST)
    caches = (f"{folder}CMakeCache.txt" for folder in folders_of([path]))
    by_cmake = path.endswith("/Makefile") and any(cache in content.digests for cache in caches)
    return by_cmake or is_under(path, BUILD_FOLDERS)


def _missing(named: set[str], written: set[str]) -> set[str]:
    """`python -m x` names both `x.py` and `x/__main__.py`, and needs only one of them."""
    packages = {path.removesuffix("/__main__.py") + ".py" for path in written}
    return {path for path in named - written - packages if not path.endswith("/__main__.py")}
