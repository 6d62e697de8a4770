"""The tests that a file defines, read without running them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from plateau_core.proof.source.assertions import (
    CALLS,
    Assertion,
    arguments_of,
    assertions_in,
    callee_of,
)
from plateau_core.proof.source.functions import functions_in
from plateau_core.syntax import (
    GO,
    JAVASCRIPT,
    PYTHON,
    RUST,
    STRINGS,
    Source,
    above,
    attributes,
    below,
    line_of,
    parse,
    parts,
    text_of,
    tokens,
    walk,
)

_MODIFIERS = r"(?:\.(?:only|skip|todo|concurrent|serial|failing|fails|each|for|skipIf|runIf)\b.*)?"
_JS_TEST = re.compile(rf"[xf]?(?:test|it){_MODIFIERS}")
_JS_SUITE = re.compile(rf"[xf]?(?:describe|suite|context){_MODIFIERS}")
_JS_SKIP = re.compile(r"^x|\.(?:skip|todo|failing|fails)\b|\.skipIf\(true|\.runIf\(false")
_RUST_TEST = re.compile(r"#\[(?:\w+::)?(?:rs)?test(?:_case)?\b")
_SKIP_MARK = re.compile(
    r"[@.](?:skip\b|expectedFailure|xfail\b(?!\((?!reason|strict|raises|run|\))))"
    r"|(?i:skipif)\(True|#\[ignore|#\[cfg\((?:any\(\)|false)\)"
)
_SKIP_CALL = re.compile(r"pytest\.(?:skip|xfail)|self\.skipTest|\w+\.(?:Skip(?:f|Now)?|skip|todo)")
_CONDITIONS = ("if_", "except_", "catch_", "switch_", "expression_switch", "match_", "select_")


@dataclass(frozen=True)
class TestCase:
    __test__ = False

    name: str
    node: Node
    body: Node
    # Whatever the platform or the environment: a skip with a condition shows only in a run.
    skipped: bool

    @property
    def line(self) -> int:
        return line_of(self.node)

    @cached_property
    def code(self) -> tuple[str, ...]:
        return tokens(self.body)

    @cached_property
    def assertions(self) -> list[Assertion]:
        return assertions_in(self.body)


@lru_cache(maxsize=256)
def tests_in(path: str, text: str) -> tuple[TestCase, ...]:
    source = parse(path, text)
    return tuple(
        _called_tests(source) if source.language == JAVASCRIPT else _declared_tests(source)
    )


def _declared_tests(source: Source) -> Iterator[TestCase]:
    for function in functions_in(source):
        name, node = function.short_name, function.node
        if (
            (source.language == PYTHON and name.startswith("test"))
            or (source.language == GO and re.match(r"Test(?!Main$)(?![a-z])", name))
            or (source.language == RUST and _RUST_TEST.search(attributes(node)))
        ) and "fixture" not in attributes(node).partition("(")[0].replace("usefixture", ""):
            owners = [up for up in above(node) if up.type in ("class_definition", "mod_item")]
            marks = "".join(attributes(item) for item in (node, *owners))
            # The mark of one parameter skips only that one.
            skipped = _SKIP_MARK.search(re.sub(r"marks=[^)]*", "", marks))
            whole = node.parent if node.parent and node.parent.type[:9] == "decorated" else node
            yield TestCase(
                function.name, whole, function.body, bool(skipped) or _skips(function.body)
            )


def _called_tests(source: Source) -> Iterator[TestCase]:
    for call in walk(source.root, _is_js_test):
        if _is_js_test(call):
            suites = [up for up in above(call) if _is_titled(up, _JS_SUITE)]
            calls = [*reversed(suites), call]
            name = " > ".join(_title(arguments_of(part)[0]) for part in calls)
            callbacks = [part.child_by_field_name("body") for part in arguments_of(call)[1:]]
            body = next(filter(None, callbacks), call)
            yield TestCase(name, call, body, any(map(_is_js_skip, calls)) or _skips(body))


def _title(given: Node) -> str:
    return text_of(given)[1:-1] if given.type in STRINGS else text_of(given)


def _is_js_test(node: Node) -> bool:
    return _is_titled(node, _JS_TEST)


def _is_titled(node: Node, callee: re.Pattern[str]) -> bool:
    return node.type in CALLS and bool(callee.fullmatch(callee_of(node)) and arguments_of(node))


def _is_js_skip(call: Node) -> bool:
    options = [
        pair for given in arguments_of(call) if given.type == "object" for pair in parts(given)
    ]
    return bool(_JS_SKIP.search(callee_of(call))) or any(
        re.match(r"""(?:skip|todo)\s*:\s*(?:true|["'`])""", text_of(pair)) for pair in options
    )


def _skips(body: Node) -> bool:
    for call in below(body, CALLS):
        if (
            _SKIP_CALL.fullmatch(callee_of(call))
            and call.parent
            and "statement" in call.parent.type
        ):
            inside = (up for up in above(call) if up.start_byte >= body.start_byte)
            if not any(up.type.startswith(_CONDITIONS) for up in inside):
                return True
    return False
