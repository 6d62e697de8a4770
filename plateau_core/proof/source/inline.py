"""Tests that live in the file that they test: Rust's unit tests, and doctests."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from plateau_core.proof.source.functions import docstring_of
from plateau_core.protected.rust import TEST_MARK
from plateau_core.syntax import (
    PYTHON,
    RUST,
    Edit,
    Source,
    above,
    attributes,
    below,
    field,
    language_of,
    parse,
    parts,
    preamble,
    text_of,
)

_PROMPT, _FENCE = ">>>", "```"
_PYTHON_HOLDERS = frozenset({"module", "class_definition", "function_definition"})
_RUST_SCOPES = frozenset({"mod_item", "impl_item", "trait_item"})


def has_inline_tests(path: str, text: str) -> bool:
    if language_of(path) == PYTHON and _PROMPT in text:
        return bool(_doctests(parse(path, text)))
    if language_of(path) == RUST and ("test" in text or _FENCE in text):
        source = parse(path, text)
        return bool(_doctests(source) or any(_rust_tests(source.root)))
    return False


def with_tests_of(path: str, code: str, tests: str) -> str:
    """The version `code` of a file, with the inline tests of the version `tests` for its own."""
    if not (has_inline_tests(path, code) or has_inline_tests(path, tests)):
        return code
    ours, theirs = parse(path, code), parse(path, tests)
    if ours.language == PYTHON:
        return ours.edited(_python_edits(ours, theirs))
    return ours.edited([*_rust_doc_edits(ours, theirs), *_rust_test_edits(ours, theirs)])


def doctests_in(source: Source) -> dict[str, tuple[Node, str]]:
    """By the name of what each documents: where it starts, and its text."""
    return {name: (docs[0], _joined(docs)) for name, docs in _doctests(source).items()}


def _doctests(source: Source) -> dict[str, list[Node]]:
    mark = _PROMPT if source.language == PYTHON else _FENCE
    documented = _documented(source).items()
    return {name: docs for name, (_, docs) in documented if mark in _joined(docs)}


def _documented(source: Source) -> dict[str, tuple[Node, list[Node]]]:
    """All that can have documentation, by name, with what it has."""
    found = {}
    if source.language == PYTHON:
        for holder in below(source.root, _PYTHON_HOLDERS):
            docstring = docstring_of(holder.child_by_field_name("body") or holder)
            found[_full_name(holder)] = (holder, [docstring] if docstring else [])
    elif source.language == RUST:
        inner = [node for node in source.root.children if text_of(node).startswith("//!")]
        found[""] = (source.root, inner)
        for item in _rust_items(source.root):
            if not item.type.endswith("attribute_item") and not _is_test(item):
                docs = [node for node in preamble(item) if text_of(node).startswith("///")]
                found[f"{item.type} {_full_name(item)}"] = (item, docs)
    return found


def _full_name(node: Node) -> str:
    scopes = [up for up in above(node) if up.type in _PYTHON_HOLDERS | _RUST_SCOPES]
    names = (field(scope, "name") or field(scope, "type") for scope in (*reversed(scopes), node))
    return ".".join(filter(None, names))


def _joined(docs: list[Node]) -> str:
    return "".join(map(text_of, docs))


def _python_edits(ours: Source, theirs: Source) -> Iterator[Edit]:
    holders, wanted = _documented(ours), doctests_in(theirs)
    for name, [docstring] in _doctests(ours).items():
        if name not in wanted:
            yield docstring.start_byte, docstring.end_byte, '"""Its examples are left out."""'
    for number, (name, (_, text)) in enumerate(wanted.items()):
        if name in holders and (docs := holders[name][1]):
            yield docs[0].start_byte, docs[0].end_byte, text
        else:
            yield len(ours.data), len(ours.data), f"\n\ndef _examples_{number}():\n    {text}\n"


def _rust_doc_edits(ours: Source, theirs: Source) -> Iterator[Edit]:
    holders, wanted, present = _documented(ours), doctests_in(theirs), _doctests(ours)
    for name in present.keys() | (wanted.keys() & holders.keys()):
        item, docs = holders[name]
        plain = "/// Its examples are left out.\n" if name else "//! Its examples are left out.\n"
        start = docs[0].start_byte if docs else item.start_byte
        yield start, start, wanted[name][1] if name in wanted else plain
        yield from ((line.start_byte, line.end_byte, "") for line in docs)
    for number, (name, (_, text)) in enumerate(wanted.items()):
        if name not in holders:
            holder = f"\n{text}#[cfg(doctest)]\npub struct Examples{number};\n"
            yield len(ours.data), len(ours.data), holder


def _rust_test_edits(ours: Source, theirs: Source) -> Iterator[Edit]:
    ends = {"": len(ours.data)}
    for item in _rust_items(ours.root):
        if _is_test(item):
            yield _start(item), item.end_byte, ""
        elif item.type in _RUST_SCOPES and (body := item.child_by_field_name("body")):
            ends[_full_name(item)] = body.end_byte - 1
    for item in _rust_tests(theirs.root):
        scope = next((_full_name(up) for up in above(item) if up.type in _RUST_SCOPES), "")
        end = ends.get(scope, len(ours.data))
        yield end, end, f"\n{theirs.data[_start(item) : item.end_byte].decode()}\n"


def _rust_items(root: Node) -> Iterator[Node]:
    """Every item that is not inside a function or inside test code."""
    waiting = parts(root)[::-1]
    while waiting:
        yield (item := waiting.pop())
        if item.type in _RUST_SCOPES and not _is_test(item):
            waiting += reversed(parts(item.child_by_field_name("body")))


def _rust_tests(root: Node) -> Iterator[Node]:
    return filter(_is_test, _rust_items(root))


def _is_test(item: Node) -> bool:
    return item.type != "attribute_item" and bool(TEST_MARK.search(attributes(item)))


def _start(item: Node) -> int:
    return (*preamble(item), item)[0].start_byte
