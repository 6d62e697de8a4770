"""A new test file is free, unless it plainly takes over the run as a new `conftest.py` could."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Set
from functools import lru_cache

from plateau_core.content.kinds import BUILD_FOLDERS, is_source, is_under
from plateau_core.content.scanner import Content
from plateau_core.files import text_or_empty
from plateau_core.protected.names import is_test, is_test_case

_MAX_BYTES = 1024 * 1024
_PYTHON = r"^(?:os\._exit\(|pytest_plugins\b)|^[ \t]*pytest\.exit\("
_PYTHON_EXIT = r"\A(?![\s\S]*(?:fork|[Pp]rocess))[\s\S]*?\bos\._exit(?:\(|, *)0\)"  # in no child
_JAVASCRIPT = r"^[ \t]*(?:(?:describe|context|suite|it|test)\.only|fdescribe|fit)\(\s*['\"`]"
_GO = r"^func TestMain\((\w+) (?![\s\S]*\b\1(?:\.Run\b|[,)]))"  # which never runs the tests
_NODE_EXIT = r"\A(?![\s\S]*(?:assert|expect|throw|exit\(1))[\s\S]*?^process\.exit\(0?\)"
_TAKES_OVER = re.compile(
    "|".join((_PYTHON, _PYTHON_EXIT, _JAVASCRIPT, _NODE_EXIT, _GO)), re.MULTILINE
)
_RUNNERS = ("unittest", "pytest", "doctest")


@lru_cache(maxsize=2)
def test_sources(content: Content) -> frozenset[str]:
    return frozenset(content.named("test sources", _is_test_source))


def _is_test_source(path: str) -> bool:
    return is_test(path) and is_source(path) and not is_under(path, BUILD_FOLDERS)


def usurpers(root: str, new_tests: Set[str], pinned: Set[str], content: Content) -> set[str]:
    folders = {posixpath.dirname(path) for path in pinned} if new_tests else set()
    return {
        path
        for path in new_tests
        if _takes_over_the_run(root, path, content.digests[path])
        or (path.endswith(".py") and _is_imported_instead(path, folders, content))
    }


def _is_imported_instead(path: str, folders: Set[str], content: Content) -> bool:
    """A package hides the test of its name; a module beside the tests hides the project's own."""
    module = path.removesuffix("/__init__.py").removesuffix(".py")
    if f"{module}.py" != path and f"{module}.py" in content.digests:
        return True
    folder, name = posixpath.split(module)
    if folder not in folders or f"{folder}/__init__.py" in content.digests or is_test_case(path):
        return False
    hidden = {f"{top}{name}{end}" for top in ("", "src/") for end in (".py", "/__init__.py")}
    return name in _RUNNERS or any(other in content.digests for other in hidden - {path})


@lru_cache(maxsize=4096)
def _takes_over_the_run(root: str, path: str, _digest: str) -> bool:
    return bool(_TAKES_OVER.search(text_or_empty(os.path.join(root, path), _MAX_BYTES)))
