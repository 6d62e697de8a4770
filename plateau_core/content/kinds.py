"""What a path's name says about it. On the hook path, so a pattern is compiled when used."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from plateau_core.host_paths import HOST_FOLDERS

CACHE_FOLDERS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".nyc_output"}
)
VENDOR_FOLDERS = frozenset({"node_modules", "site-packages", "bower_components"})
BUILD_FOLDERS = frozenset({"build", "dist", "target", "coverage", "htmlcov", "vendor", "venv"})
# While a sandboxed command runs, the host stands an empty file at each of these that is missing.
SANDBOX_PLACEHOLDERS = frozenset(
    {".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules"}
    | {".ripgreprc", ".mcp.json", ".idea", ".vscode", *HOST_FOLDERS}
)

_TOOLS_FOLDERS = CACHE_FOLDERS | {"htmlcov", "lcov-report"}
_GENERATED_FOLDER_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")
_HOSTS = "|".join(map(re.escape, HOST_FOLDERS))
_NOT_CONTENT = re.compile(rf"(?:\.plateau|{_HOSTS}|qa-artifacts|docs/working/TASK-[^/]+)/")
_SOURCE = (
    r"(?i)(?:\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|swift|cs|[ch](?:pp|c|h)?"
    r"|exs?|lua|pl|r|dart|zig|hs|sql|sh|bash|zsh|bats|mk|t|cxx|groovy|clj[sc]?|erl|ml|fs"
    r"|jl|nim|ps1|feature|robot)|(?:^|/)(?:gnu)?makefile)$"
)
_BY_PRODUCT = (
    r"(?:\.(?:log|tmp|bak|orig|sw[po]|py[co]|o|class|pid|lcov|tsbuildinfo|db|sqlite3?|db-\w+)"
    r"|(?:^|/)(?:\.coverage[^/c]*|\.DS_Store|(?:coverage|junit[\w-]*|report|TEST-[^/]+)\.xml"
    r"|(?:test[_-])?results?\.xml|coverage\.json|(?:c|cover|coverage)\.out|lcov\.info"
    r"|actual\.(?:txt|out|png))|\.actual|\.received\.\w+|\.snap\.new|~)$"
    r"|\.egg-info/"
)


def is_content(path: str) -> bool:
    """Our own state, task folders and run records change as work goes on, and are not the work."""
    return not _NOT_CONTENT.match(path)


def is_source(path: str) -> bool:
    return bool(re.search(_SOURCE, path))


def is_by_product(path: str) -> bool:
    """Logs, caches, reports and the like, which tools write and nobody edits."""
    return bool(re.search(_BY_PRODUCT, path)) or is_under(path, _TOOLS_FOLDERS)


def installed_among(paths: Collection[str]) -> set[str]:
    """Those in a vendor's folder, or in one that another of `paths` marks as generated."""
    generated = tuple(
        path.removesuffix(mark)
        for mark in _GENERATED_FOLDER_MARKS
        for path in paths
        if path.endswith(f"/{mark}") and not is_under(path, frozenset({"test", "tests"}))
    )
    return {path for path in paths if path.startswith(generated) or is_under(path, VENDOR_FOLDERS)}


def is_under(path: str, folders: frozenset[str]) -> bool:
    return not folders.isdisjoint(path.split("/")[:-1])


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of `paths` at any depth, each ending in a slash."""
    folders: set[str] = set()
    for folder in {path[: path.rfind("/") + 1] for path in paths}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folders
