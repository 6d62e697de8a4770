"""An audit's backlog: the repository's tracked source, in any language, riskiest tier first."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from plateau_core.agency.config import AuditConfig
from plateau_core.agency.model import Item
from plateau_core.errors import PlateauError
from plateau_core.files import open_regular
from plateau_core.git import git
from plateau_core.host_paths import HOST_FOLDERS

MAX_SOURCE_BYTES = 1024 * 1024


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Languages cannot be listed, so we list what is not source instead.
_NOT_SOURCE = _words(
    """md markdown rst txt adoc org pdf doc docx xls xlsx csv tsv json jsonl ndjson json5 yaml yml
    toml ini cfg conf properties xml plist lock sum mod map snap log patch diff po pot mo svg png
    jpg jpeg gif ico webp bmp avif ttf otf woff woff2 eot mp3 mp4 mov wav ogg webm zip gz tgz xz
    bz2 tar jar war whl so dll dylib exe bin o a class pyc wasm db sqlite parquet pem key crt cer
    p12 pfx pub env typed css scss less ipynb example sample"""
)
_NOT_SOURCE_NAMES = _words(
    "license licence copying notice authors readme changelog changes codeowners version"
)
_NOT_OURS = _words(
    "node_modules vendor third_party dist site-packages qa-artifacts .plateau .venv"
) | set(HOST_FOLDERS)
_SECURITY = _words(
    """auth authn authz authenticate authentication authorize authorization oauth login logout
    signin signup session token jwt password passwd credential secret crypto cipher encrypt
    signature permission acl rbac policy admin payment billing stripe webhook security sanitize
    csrf cors sso upload"""
)
_CORE = _words(
    """checkout order account cart user profile invoice subscription transaction api server route
    router handler controller model db database sql query migration schema store service core"""
)
_TESTS = _words("test spec fixture mock example bench benchmark conftest")
_CHORES = _words("doc script tool")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def tracked_files(root: Path, commit: str = "") -> list[str]:
    """Regular files in the index, or in `commit`. Links and submodules are left out."""
    listing = ("ls-tree", "-r", "-z", commit) if commit else ("ls-files", "--stage", "-z")
    rows = (row.partition("\t") for row in git(root, *listing).split("\0"))
    return list(dict.fromkeys(name for facts, _, name in rows if facts.startswith("100")))


def list_backlog(root: Path, files: Iterable[str], config: AuditConfig) -> list[Item]:
    sources = (name for name in files if _is_source(name, config) and _has_text(root / name))
    items = [Item(f"module:{name}", "module", tier_of(name, config), name) for name in sources]
    return sorted(items, key=lambda item: (item.tier, item.file))[: config.max_items]


def tier_of(path: str, config: AuditConfig) -> int:
    """By whole words of the path, so that `author.py` is not about authentication."""
    found = {word.lower() for word in _WORD.findall(path)}
    words = found | {word.removesuffix("s") for word in found}
    for tier, pattern in ((1, config.sec_pattern), (2, config.core_pattern)):
        if pattern and re.search(pattern, path, re.IGNORECASE):
            return tier
    for tier, keywords in ((4, _TESTS), (1, _SECURITY), (4, _CHORES), (2, _CORE)):
        if words & keywords:
            return tier
    return 3


def _is_source(name: str, config: AuditConfig) -> bool:
    if config.source_globs:
        globs = (form for glob in config.source_globs for form in (glob, glob.replace("**/", "")))
        return any(fnmatchcase(name, glob) for glob in globs)
    path = PurePosixPath(name.lower())
    return not (
        path.name.startswith(".")
        or path.suffix[1:] in _NOT_SOURCE
        or (path.name in _NOT_SOURCE_NAMES)
        or ".min." in path.name
        or _NOT_OURS.intersection(path.parts[:-1])
    )


def _has_text(path: Path) -> bool:
    """A worker must be able to quote it: not empty, not binary and not generated at length."""
    try:
        file = open_regular(path)
        if file is None:
            return False
        with file:
            head = file.read(4096)
        small = path.stat().st_size <= MAX_SOURCE_BYTES
    except (PlateauError, OSError):
        return False
    is_text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return small and is_text and re.search(rb"\w", head) is not None
