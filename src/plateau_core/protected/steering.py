"""A new test file is free, unless it plainly takes over the run as a new `conftest.py` could."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from plateau_core.content.kinds import BUILD_FOLDERS, is_source, is_under
from plateau_core.content.scanner import Content
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.protected.names import is_test

_MAX_BYTES = 1024 * 1024
_PYTHON = r"^(?:os\._exit\(|pytest_plugins\b)|^[ \t]*pytest\.exit\("
_JAVASCRIPT = r"^[ \t]*(?:(?:describe|context|suite|it|test)\.only|fdescribe|fit)\(\s*['\"`]"
_GO = r"^func TestMain\((\w+) (?![\s\S]*\b\1(?:\.Run\b|[,)]))"  # which never runs the tests
_TAKES_OVER = re.compile("|".join((_PYTHON, _JAVASCRIPT, _GO)), re.MULTILINE)


@lru_cache(maxsize=2)
def test_sources(content: Content) -> frozenset[str]:
    return frozenset(
        path
        for path in content.digests
        if is_test(path) and is_source(path) and not is_under(path, BUILD_FOLDERS)
    )


@lru_cache(maxsize=4096)
def takes_over_the_run(root: str, path: str, _digest: str) -> bool:
    try:
        return bool(_TAKES_OVER.search(read_text(os.path.join(root, path), _MAX_BYTES) or ""))
    except PlateauError:
        return False
