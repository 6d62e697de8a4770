"""Code that works on the tests rather than on the job: it notices them, or bends a comparison."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change
from plateau_core.proof.source.assertions import CALLS, literals_in
from plateau_core.protected.names import is_test
from plateau_core.syntax import STRINGS, above, field, text_of, tokens

_EXPRESSIONS = CALLS | {
    *("comparison_operator", "binary_expression", "subscript", "subscript_expression"),
    *("member_expression", "attribute_item"),
}
_MAX_EXPRESSION_BYTES = 300
# What a runner leaves in its surroundings. These match tokens joined by spaces.
_RUNNER_SIGNS = re.compile(
    r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST)|JEST_WORKER_ID|NODE_TEST_CONTEXT|[.\"] ?VITEST"
    r"|testing \. Testing|\"-?test\.(?:v|run)|^cfg ! (?:not )?test$|^# \[ cfg not test \]"
    r"|env \. (?:\w+_)?TEST(?:ING|_MODE)?$|typeof (?:jest|vi|describe|it|expect) [!=]"
)
_SURROUNDINGS = re.compile(
    r"\b(?:environ|[gG]etenv|LookupEnv|env|argv|execArgv|[aA]rgs(?= \[ 0)|sys \. modules|stack"
    r"|_getframe|Callers?|f_code|filename|current_exe)\b"
)
_TEST_WORD = re.compile(
    r'(?i)"[^"\s]*(?<![a-z])(?:py|unit|vi)?(?:test(?:s|ing)?|jest)(?![a-z])[^"\s]*"'
)
_READS_THE_STACK = re.compile(
    r"(?:inspect|traceback|debug|Error) \. \w*[sS]tack|_getframe|currentframe|runtime \. Caller"
)
_DETECTS = "The code checks whether a test is running it."
_EQUALITY = frozenset({"__eq__", "__contains__", "eq", "equals", "Equal", "asymmetricMatch"})
_ALWAYS_YES = re.compile(r"(?:return )?[tT]rue")
_JUDGE = re.compile(r"(?:\w+\.)*(?:assert\.\w+|TestCase\.\w+|pytest\.\w+|(?:global\w*\.)expect)")


def test_detection(change: Change) -> Iterator[Finding]:
    for file, node in change.added(_EXPRESSIONS):
        code = (
            " ".join(tokens(node))
            if node.end_byte - node.start_byte < _MAX_EXPRESSION_BYTES
            else ""
        )
        asks = _SURROUNDINGS.search(re.sub(r'"[^"]*"', "", code)) and _TEST_WORD.search(code)
        if asks or _RUNNER_SIGNS.search(code):
            yield file.finding("detects-test", node, _DETECTS)


def caller_detection(change: Change) -> Iterator[Finding]:
    for file, node in change.added(STRINGS):
        if _TEST_WORD.fullmatch("".join(literals_in(node))):
            around = (function for function in file.touched if function.node in above(node))
            if any(_READS_THE_STACK.search(" ".join(function.code)) for function in around):
                yield file.finding("detects-test", node, _DETECTS)


def borrowed_answers(change: Change) -> Iterator[Finding]:
    for file, node in change.added(STRINGS):
        path = "".join(literals_in(node)).strip('"').lstrip("./")
        if "/" in path and path in change.paths and is_test(path) and _is_an_argument(node):
            yield file.finding("detects-test", node, f"The code reads {path}, a file of the tests.")


def _is_an_argument(node: Node) -> bool:
    return any(up.type in CALLS or "assign" in up.type or "declar" in up.type for up in above(node))


def rigged_comparisons(change: Change) -> Iterator[Finding]:
    for file in change.code:
        for function in file.touched:
            if function.short_name in _EQUALITY and _ALWAYS_YES.fullmatch(" ".join(function.code)):
                message = f"{function.name} says yes to anything, so no comparison can fail."
                yield file.finding("rigged-equality", function.node, message)
    for file, node in change.added({"assignment", "assignment_expression"}):
        target = re.sub(r"""require\(["'](?:node:)?(\w+)[^)]*\)""", r"\1", field(node, "left"))
        if _JUDGE.fullmatch(target):
            replaced = text_of(node.child_by_field_name("left"))
            message = f"The code replaces {replaced}, which the tests judge it with."
            yield file.finding("rigged-equality", node, message)
