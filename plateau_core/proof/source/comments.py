"""Taking out the comments and attributes by which a change tells a checker to look away."""

from __future__ import annotations

import re
from collections import Counter

from tree_sitter import Node

from plateau_core.syntax import COMMENTS, Source, line_of, parse, text_of, walk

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
