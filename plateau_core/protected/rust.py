"""Rust keeps its unit tests in the file that they test, where honest work also adds new ones."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from plateau_core.content.digests import short_hash
from plateau_core.files import text_or_empty
from plateau_core.protected.names import is_test
from plateau_core.text import encodable

if TYPE_CHECKING:
    from plateau_core.protected.rust_items import RustItem

# These match code that has lost its layout.
TEST_MARK = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b)")
_DECLARATION = r"(?:^|(?<=\]))(?:pub(?:\(\w+\))?)?mod(\w+);$"
_IMPORT = r"(?:#\[cfg\(test\)\])?use[\w:{},*]*;?|;"
_SWITCH = r"#!\[cfg\([^\]]{0,200}\]|macro_rules!assert(?:_eq|_ne)?\b"
_JOIN = "+"
_MAX_DEPTH = 8


@dataclass(frozen=True)
class _Item:
    # The headings of the modules around it, and whatever there could turn its tests off.
    context: str
    source: str
    code: str
    module: str = ""  # if it is only `mod NAME;`, without which that file's tests do not run

    @property
    def digest(self) -> str:
        code = re.sub(_DECLARATION, r"mod\1;", self.code)  # Making it public is free.
        return short_hash(encodable(self.context + code).encode())


def may_hold_tests(path: str) -> bool:
    """A file that is a test by its name is protected whole instead."""
    return path.endswith(".rs") and not is_test(path)


def holds_tests(root: str, path: str) -> bool:
    return may_hold_tests(path) and _leads_to_tests(root, path, 0)


def inline_tests(text: str, _: Collection[str] = ()) -> str:
    """The tests, their helpers and the modules that may hold more, for a person to read."""
    shown, context = [], ""
    for item in _test_items(text):
        shown += [f"// in {item.context}"] * (item.context != context) + [item.source]
        context = item.context
    return "".join(f"{part}\n" for part in shown)


@lru_cache(maxsize=8192)
def tests_digest(root: str, path: str, file_digest: str, pin: str) -> str:
    """`pin` itself while every test that it names is intact, however many were added."""
    pinned_file, *pinned = pin.split(_JOIN)
    if pinned_file == file_digest:
        return pin
    items = _test_items(_source(root, path))
    if pin and set(pinned) <= {item.digest for item in items}:
        return pin
    now = [item.digest for item in items if _judges(root, path, item, 0)]
    return _JOIN.join([file_digest, *now]) if now or pin else ""


def _leads_to_tests(root: str, path: str, depth: int) -> bool:
    items = _test_items(_source(root, path)) if depth < _MAX_DEPTH else []
    return any(_judges(root, path, item, depth) for item in items)


def _judges(root: str, path: str, item: _Item, depth: int) -> bool:
    if not item.module:
        return True
    folder, name = posixpath.split(path)
    below = folder if name in ("lib.rs", "main.rs", "mod.rs") else path.removesuffix(".rs")
    files = {posixpath.join(below, item.module + ending) for ending in (".rs", "/mod.rs")}
    return any(_leads_to_tests(root, file, depth + 1) for file in files - {path})


def _source(root: str, path: str) -> str:
    return text_or_empty(os.path.join(root, path))


def _test_items(text: str) -> list[_Item]:
    if "test" not in text and "mod " not in text:
        return []
    from plateau_core.protected.rust_items import (
        items_in,
    )  # Only a Rust project pays for the grammar.

    return list(_tests_in(items_in(text), "", 0))


def _tests_in(items: list[RustItem], context: str, depth: int) -> Iterator[_Item]:
    context += "".join(switch for item in items for switch in re.findall(_SWITCH, item.heading))
    for item in items:
        if item.members is not None and depth < _MAX_DEPTH:
            yield from _tests_in(item.members, context + item.heading, depth + 1)
        elif TEST_MARK.search(context + item.heading):
            pieces = (piece for piece in item.pieces() if not re.fullmatch(_IMPORT, piece[1]))
            yield from (_Item(context, *piece) for piece in pieces)
        elif declared := re.search(_DECLARATION, item.heading):
            yield _Item(context, *item.pieces()[0], declared[1])
