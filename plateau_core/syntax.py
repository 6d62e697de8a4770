"""Source code as tree-sitter's trees, for Python, JavaScript, TypeScript, Go and Rust."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

from plateau_core.text import encodable

PYTHON, JAVASCRIPT, GO, RUST = "python", "javascript", "go", "rust"
COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
STRINGS = frozenset(
    {"string", "template_string", "string_literal", "raw_string_literal"}
    | {"interpreted_string_literal", "char_literal", "rune_literal"}
)
MAX_SOURCE_CHARS = 1_000_000

# By extension: the language whose node names it uses, its grammar's package and the loader there.
_GRAMMARS = {
    "py": (PYTHON, "python", "language"),
    "go": (GO, "go", "language"),
    "rs": (RUST, "rust", "language"),
    "tsx": (JAVASCRIPT, "typescript", "language_tsx"),
    **dict.fromkeys(("ts", "mts", "cts"), (JAVASCRIPT, "typescript", "language_typescript")),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx"), (JAVASCRIPT, "javascript", "language")),
}
_LAYOUT = frozenset({",", ";", "(", ")", "line_continuation"})

Edit = tuple[int, int, str]  # The bytes from and to, and what replaces them.


@dataclass(frozen=True)
class Source:
    path: str
    language: str
    data: bytes
    root: Node

    def edited(self, edits: Iterable[Edit]) -> str:
        pieces, position = [], 0
        for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.data[position:start], replacement.encode()]
            position = max(position, end)
        return b"".join([*pieces, self.data[position:]]).decode()


def language_of(path: str) -> str:
    return _GRAMMARS.get(path.rpartition(".")[2], ("",))[0]


@lru_cache(maxsize=256)
def parse(path: str, text: str) -> Source:
    """A file in another language, or one too large to be written by hand, has an empty tree."""
    language, *grammar = _GRAMMARS.get(path.rpartition(".")[2], ("", "python", "language"))
    data = encodable(text).encode()
    is_read = language and len(text) <= MAX_SOURCE_CHARS
    tree = Parser(_grammar(*grammar)).parse(data if is_read else b"")
    return Source(path, language, data, tree.root_node)


@cache
def _grammar(package: str, loader: str) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{package}"), loader)())


def walk(node: Node, stop: Callable[[Node], object] | None = None) -> Iterator[Node]:
    """`node` and all below it in reading order, but nothing below a node at which to `stop`."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if not (stop and stop(current)):
            waiting += reversed(current.children)


def below(node: Node, kinds: Collection[str]) -> list[Node]:
    return [found for found in walk(node) if found.type in kinds and found.is_named]


def above(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def parts(node: Node | None) -> list[Node]:
    """The named children, less comments."""
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def leaves(node: Node) -> Iterator[Node]:
    """The tokens, less comments. A string is one token."""
    for found in walk(node, lambda inner: inner.type in STRINGS or inner.type in COMMENTS):
        if found.type not in COMMENTS and (found.type in STRINGS or not found.child_count):
            yield found


def tokens(node: Node) -> tuple[str, ...]:
    """What the code says, less all that a formatter would change."""
    words = (text_of(leaf).replace("'", '"') for leaf in leaves(node) if leaf.type not in _LAYOUT)
    return tuple(word for word in words if word.strip())


def preamble(item: Node) -> list[Node]:
    """The attributes and comments above a Rust item, which the grammar makes its siblings."""
    found: list[Node] = []
    while (before := item.prev_sibling) and before.type in {"attribute_item", *COMMENTS}:
        if text_of(before).startswith("//!"):
            break
        found.insert(0, item := before)
    return found


def attributes(item: Node) -> str:
    """A Rust item's attributes or a Python definition's decorators, without spaces."""
    is_decorated = item.parent and item.parent.type == "decorated_definition"
    marks = parts(item.parent)[:-1] if is_decorated else preamble(item)
    return "".join(text_of(leaf) for mark in marks for leaf in leaves(mark))
