"""Taking out the comments, attributes and `any` types by which a checker is told to look away."""

from __future__ import annotations

import re
from collections import Counter

from tree_sitter import Node

from plateau_core.syntax import (
    COMMENTS,
    JAVASCRIPT,
    PYTHON,
    Source,
    language_of,
    line_of,
    parse,
    text_of,
    walk,
)

# Every tool's directive has one of these words, joined to the tool's name or standing first.
_WORD = (
    r"(?:no-?(?:qa|lint|sec|check|cover|cov|sonar|semgrep|inspection)|ignore|disable|suppress"
    r"|skip|off\b|expect-error|no cover|no branch|allow|exclude)"
)
_DIRECTIVE = re.compile(
    rf"(?i)(?:^|#|//)[\s/*#!@+]*(?:no(?=[a-z])|[\w.-]+(?:: ?|-)|(?:[cv]8|istanbul|(?:go:)?build) )"
    rf"\s*(?:{_WORD}|qa\b|lint|sec\b)|# *(?:mypy|pyright):|\$Flow|node:coverage|\+SKIP"
)
_SILENCER = re.compile(
    r"#!?\[(?:cfg_attr\(.*)?(?:allow|expect|rustfmt::skip|coverage)\b|@(?:typing\.)?no_type_check"
)
_MARKS = frozenset({"attribute_item", "inner_attribute_item", "decorator"})
# As a value's whole type. Inside another, as in `dict[str, Any]`, it describes data.
_ANY = re.compile(r"(?:: *|-> *|\bas |\bcast\( *[\"']?)(?:\w+\.)?[aA]ny\b(?![(\[])|<any>[\w(]")
_SAYS_ANY = frozenset({"any", "Any", "as", "cast", "typing", "t"})


def without_added_comments(
    path: str, old: str, new: str, every: bool = False
) -> tuple[str, list[int]]:
    """`new` less its added directives, or `every` added comment, and their lines, which stay."""
    source = parse(path, new)
    before = Counter(map(text_of, _directives(parse(path, old), every)))
    old_lines, new_lines = {line.strip() for line in old.split("\n")}, new.split("\n")
    added = []
    # Of several alike, those on an unchanged line are the ones that were there before.
    for node in sorted(
        _directives(source, every),
        key=lambda node: new_lines[line_of(node) - 1].strip() not in old_lines,
    ):
        before[text_of(node)] -= 1
        if before[text_of(node)] < 0:
            added.append(node)
    edits = []
    for node in added:
        # The spaces before it go too, or a linter would fail the line for them.
        is_last = source.data[node.end_byte : node.end_byte + 1] in b"\r\n"
        start = len(source.data[: node.start_byte].rstrip(b" \t")) if is_last else node.start_byte
        edits.append((start, node.end_byte, "\n" * text_of(node).count("\n")))
    return source.edited(edits) if added else new, sorted(map(line_of, added))


def without_added_any(path: str, old: str, new: str) -> tuple[str, list[int]]:
    """`new` with each line as it was if all that it gained is the type `any`, and those lines."""
    if language_of(path) not in (PYTHON, JAVASCRIPT) or not _ANY.search(new):
        return new, []
    before, after = old.split("\n"), new.split("\n")
    had, has = set(before), set(after)
    lost = [line for line in before if line not in has and not _ANY.search(line)]
    restored = []
    for at, line in enumerate(after):
        if line not in had and _ANY.search(line) and (words := _words(line) - _SAYS_ANY):
            alike = (was for was in lost if words <= _words(was) and _indent(was) == _indent(line))
            if was := min(alike, key=len, default=""):
                after[at] = was
                restored.append(at + 1)
    return "\n".join(after), restored


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line))


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _directives(source: Source, every: bool) -> list[Node]:
    return [
        node
        for node in walk(source.root)
        if (node.type in COMMENTS and _is_directive(text_of(node), every))
        or (node.type in _MARKS and _SILENCER.match(text_of(node)))
    ]


def _is_directive(comment: str, every: bool) -> bool:
    is_needed = comment.startswith(("#!", "//go:"))
    return bool(_DIRECTIVE.search(comment[:300])) or (every and not is_needed)
