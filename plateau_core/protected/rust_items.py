"""A Rust file as its items, each in a form that `cargo fmt` and comments do not change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from plateau_core.syntax import Source, leaves, parse, parts, text_of

_CLOSES = re.compile(rb"\s*[)\]}]")


class RustItem:
    """One item, with the attributes and comments above it."""

    def __init__(self, source: Source, start: int, nodes: list[Node]) -> None:
        self._source, self._start, self._nodes = source, start, nodes

    @cached_property
    def heading(self) -> str:
        """Its code up to the first brace or semicolon."""
        words = []
        for _, word in self._words():
            words.append(word)
            if word in ("{", ";"):
                break
        return "".join(words)

    @cached_property
    def members(self) -> list[RustItem] | None:
        """None unless it is a module with a body."""
        item = self._nodes[-1]
        body = item.child_by_field_name("body") if item.type == "mod_item" else None
        return _items(self._source, body.start_byte + 1, parts(body)) if body else None

    def pieces(self) -> list[tuple[str, str]]:
        """The text and the code of each stretch that ends in an outermost `}` or `;`.

        Most items are one. Stored approvals pin these, so the cuts must stay where they are.
        """
        found, start, depth, code = [], self._start, 0, ""
        for end, word in self._words():
            code += word
            depth += (word == "{") - (word == "}")
            if depth <= 0 and word in ("}", ";"):
                found.append((self._source.data[start:end].decode().strip("\r\n"), code))
                start, code = end, ""
        return found

    def _words(self) -> Iterator[tuple[int, str]]:
        for leaf in (leaf for node in self._nodes for leaf in leaves(node)):
            word = text_of(leaf)
            if word != "," or not _CLOSES.match(self._source.data, leaf.end_byte):
                yield leaf.end_byte, word


def items_in(text: str) -> list[RustItem]:
    source = parse("lib.rs", text)
    return _items(source, 0, parts(source.root))


def _items(source: Source, start: int, nodes: Iterable[Node]) -> list[RustItem]:
    found, waiting = [], []
    for node in nodes:
        waiting.append(node)
        if source.data[node.end_byte - 1] in b"};":
            found.append(RustItem(source, start, waiting))
            start, waiting = node.end_byte, []
    return found
