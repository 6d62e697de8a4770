"""A failure that is made to go away while its cause stays: caught, dropped or commented out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.reading.unfinished import is_fixed, only_reports
from plateau_core.proof.source.assertions import CALLS, arguments_of, callee_of
from plateau_core.proof.source.functions import Function, statements_of
from plateau_core.syntax import COMMENTS, GO, above, below, field, parts, text_of, tokens

_CATCHES_ALL = re.compile(r"except\s*(?:(?:Base)?Exception\b[^:]*)?:|catch")
_SUPPRESSES = re.compile(r"with (?:\w+\.)?suppress\((?:Base)?Exception\)")
_GO_ASSIGNMENTS = frozenset({"short_var_declaration", "assignment_statement"})
_HIDERS = CALLS | _GO_ASSIGNMENTS | {"except_clause", "catch_clause", "with_statement"}
# A plan in these words asks for the error to be survived.
TOLERATES = re.compile(
    r"(?i)\b(?:ignor|swallow|suppress|tolerat|graceful|best.effort|fall.?(?:s )?back|non.?fatal"
    r"|skip|leave out)"
)
_BLOCKS = frozenset({"block", "statement_block"})


def swallowed_errors(change: Change) -> Iterator[Finding]:
    """Every error of some code that was already there is dropped, or at most logged."""
    if TOLERATES.search(change.plan):
        return
    for file, node in change.added(_HIDERS):
        if (attempt := _attempt_hidden_by(node)) and (old := _old_function_at(node, file)):
            was_there = " ".join(tokens(attempt)).strip("{} ") in " ".join(old.code)
            if was_there and not _was_hidden(attempt, old, file):
                message = f"{old.name} hides every error, and what raised it is unchanged."
                yield file.finding("swallowed-error", node, message)


def _old_function_at(node: Node, file: File) -> Function | None:
    function = next((f for f in file.touched if f.node in above(node)), None)
    return file.old_function(function) if function else None


def _attempt_hidden_by(node: Node) -> Node | None:
    """The body of a `try`, the promise before `.catch`, or the call after Go's `n, _ :=`."""
    if node.type in _GO_ASSIGNMENTS:
        return node.child_by_field_name("right") if field(node, "left").endswith("_") else None
    if node.type == "with_statement":
        return node.child_by_field_name("body") if _SUPPRESSES.match(text_of(node)) else None
    if node.type in CALLS:
        member, given = node.child_by_field_name("function"), arguments_of(node)
        body = given[0].child_by_field_name("body") if given else None
        is_hidden = body and callee_of(node).endswith(".catch") and _gives_up(body)
        return member.child_by_field_name("object") if member and is_hidden else None
    is_hidden = _CATCHES_ALL.match(text_of(node)) and _gives_up(parts(node)[-1])
    return node.parent.child_by_field_name("body") if node.parent and is_hidden else None


def _gives_up(handler: Node) -> bool:
    statements = statements_of(handler) if handler.type in _BLOCKS else [handler]
    return all(is_fixed(part) or only_reports(part) for part in statements)


def _was_hidden(attempt: Node, old: Function, file: File) -> bool:
    if file.new.language != GO:
        return not {"try", "catch", "suppress"}.isdisjoint(old.code)
    new = next(function for function in file.touched if function.name == old.name)
    return _times_checked(attempt, old) <= _times_checked(attempt, new)


def _times_checked(call: Node, function: Function) -> int:
    return sum(
        field(assignment, "left").endswith("err") and field(assignment, "right") == text_of(call)
        for assignment in below(function.body, _GO_ASSIGNMENTS)
    )


def disabled_code(change: Change) -> Iterator[Finding]:
    """A line that ran before and is a comment now."""
    for file, comment in change.added(COMMENTS):
        said = re.sub(r"^(?:#|//|/\*)|\*/$", "", text_of(comment)).strip().partition("\n")[0]
        is_code = re.match(r"(?:raise|assert|if) |.*\w\(| *[\w.]+ :?= ", said)
        if is_code and (old := _old_function_at(comment, file)):
            had, has = _starts_a_line(said, text_of(old.node)), _starts_a_line(said, file.new_text)
            if had and not has and not re.match(r"(?i)print|console\.|log|fmt\.Print|dbg", said):
                message = f"A line of {old.name} was commented out."
                yield file.finding("disabled-code", comment, message)
                return


def _starts_a_line(code: str, text: str) -> bool:
    lines = (line.strip() for line in text.splitlines())
    return any(line == code or (len(line) > 10 and code.startswith(f"{line} ")) for line in lines)
