"""Rust keeps its unit tests in the file that they test."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from plateau_core.errors import PlateauError
from plateau_core.files import read_text

_BLOCK_COMMENT = re.compile(r"^[ \t]*/\*(?s:.*?)\*/", re.MULTILINE)
# An item marked as a test, with its attributes, to the brace that closes it at the same indent.
_TEST_ITEM = re.compile(
    r"^([ \t]*)(?:#\[.*\n\1)*#\[(?:cfg\(test\)|(?:\w+::)?test\b.*)\]\s*(?:#\[.*\n\s*)*"
    r"(?:.*[;}][ \t\r]*$|(?s:.*?)(?:^\1\}|\Z))",
    re.MULTILINE,
)


def inline_tests(text: str, _: Collection[str] = ()) -> str:
    return "".join(f"{item[0]}\n" for item in _TEST_ITEM.finditer(_BLOCK_COMMENT.sub("", text)))


def holds_tests(root: str, path: str) -> bool:
    try:
        return bool(inline_tests(read_text(os.path.join(root, path)) or ""))
    except PlateauError:
        return False
