"""New tests that would pass whatever the code did."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from plateau_core.proof.model import Finding, in_a_sentence
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.source.assertions import (
    CALLS,
    Hold,
    arguments_of,
    callee_of,
    is_caught,
    literals_in,
)
from plateau_core.proof.source.tests import TestCase
from plateau_core.syntax import GO, RUST, attributes, below, parts, text_of, tokens

_SOUNDS_LIKE_A_CHECK = re.compile(r"(?i)assert|check|verify|expect|compare|snap|match|test|^t\.")
# Names and titles of tests whose whole point is that nothing goes wrong.
_SMOKE = re.compile(
    r"(?i)(?:no|not|n.?t|never|without)[\W_]*(?:\w+[\W_]+)?"
    r"(?:raise|throw|panic|crash|error|exception|fail|hang|warn|race)|compil|typ(?:e|ing)"
)
_REPLACES = re.compile(
    r"(?:^|\.)(?:patch(?:\.object)?|setattr|mock\.method|stub|replace)$"
    r"|spyOn\(.*\.mock(?:Return|Resolved|Rejected|Implementation)\w*$"
)
_READS_TEXT = frozenset({"open", "read_text", "getsource", "readFileSync", "readFile", "ReadFile"})
_MOCKS_MODULE = re.compile(r"(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)|mock\.module")


def hollow_tests(change: Change) -> Iterator[Finding]:
    """One test that holds nothing is harmless beside another that holds the change."""
    old = {(file.path, test.name) for file, test in change.old_tests}
    written = [(file, test) for file, test in change.written_tests if not test.skipped]
    holds = [_hold(change, file, test) for file, test in written]
    is_held = any(hold >= Hold.LOOSE for hold in holds)
    new_code = {f.short_name for file in change.code for f in file.touched if f.is_new}
    for (file, test), hold in zip(written, holds, strict=True):
        if hold is Hold.FIRM or (file.path, test.name) in old:
            continue
        name = in_a_sentence(test.name)
        if hold is Hold.LOOSE:
            if Hold.FIRM not in holds and test.assertions and new_code.intersection(test.code):
                message = f"{name} checks that there is a result, but not what it is."
                yield file.finding("no-assertion", test.node, message)
        elif hold is Hold.ANY_ERROR:
            if not is_held or "Exception" in test.code:
                yield file.finding("any-error", test.node, f"{name} accepts any error at all.")
        elif source := _source_read_by(test, change):
            if not is_held:
                message = f"{name} checks the text of {source}, and does not run it."
                yield file.finding("no-assertion", test.node, message)
        elif test.assertions and (not is_held or _hides_a_failure(test)):
            yield file.finding("no-assertion", test.node, f"No assertion in {name} can fail.")
        elif not is_held and not _SMOKE.search(test.name):
            yield file.finding("no-assertion", test.node, f"{name} asserts nothing.")


def _hold(change: Change, file: File, test: TestCase) -> Hold:
    if _source_read_by(test, change):
        return Hold.NOTHING
    if helper_calls(change, test):
        return Hold.FIRM
    holds = [assertion.hold for assertion in test.assertions]
    if file.new.language == RUST:
        marks = attributes(test.node)
        if "should_panic" in marks:
            holds.append(Hold.FIRM if "expected" in marks else Hold.ANY_ERROR)
        if {"unwrap", "unwrap_err", "expect", "?"} & {*test.code}:
            holds.append(Hold.LOOSE)
    return max(holds, default=Hold.NOTHING)


def _hides_a_failure(test: TestCase) -> bool:
    return any(is_caught(assertion, test.body) for assertion in test.assertions)


def _source_read_by(test: TestCase, change: Change) -> str:
    """The changed file whose text the test reads, if it calls none of the changed functions."""
    if _READS_TEXT.isdisjoint(test.code):
        return ""
    called = {callee_of(call).rpartition(".")[2] for call in below(test.body, CALLS)}
    if any(function.short_name in called for file in change.code for function in file.touched):
        return ""
    named = {literal.strip('"').rpartition("/")[2] for literal in literals_in(test.body)}
    for file in (file for file in change.code if file.touched):
        name = file.path.rpartition("/")[2]
        is_module = "resolve" in test.code and name.rpartition(".")[0] in named
        if name in named or is_module or "getsource" in test.code:
            return file.path
    return ""


def helper_calls(change: Change, test: TestCase) -> int:
    """How often the test calls something that may assert on its behalf."""
    own = {assertion.node for assertion in test.assertions}
    calls = [
        call
        for call in below(test.body, CALLS)
        if not any(node.start_byte <= call.start_byte < node.end_byte for node in own)
    ]
    return sum(_is_helper(change, call) for call in calls)


def _is_helper(change: Change, call: Node) -> bool:
    callee = callee_of(call)
    name = re.split(r"[.:]", callee)[-1]
    if re.match(r"[tb]\.(?:Log|Parallel|Run|Helper|Skip|Cleanup|TempDir|Setenv)", callee):
        return callee.endswith("Run") and not below(call, {"func_literal"})
    if any(function.short_name == name for file in change.code for function in file.touched):
        return False
    return bool(
        _SOUNDS_LIKE_A_CHECK.search(name)
        or "t" in map(text_of, arguments_of(call))
        or name in change.asserting_helpers
    )


def mocked_subjects(change: Change) -> Iterator[Finding]:
    """A test that replaces a changed function, and then calls it: it checks its own mock."""
    for code in change.code:
        for name in {function.short_name for function in code.touched}:
            for file, test in change.written_tests:
                if file.new.language in (GO, RUST) or name not in test.code:
                    continue
                mock = _mock_of(name, test) or _module_mock(name, code, file)
                if mock and _calls(test, name, after=mock):
                    message = (
                        f"{in_a_sentence(test.name)} calls a mock of {name}, and not {name} itself."
                    )
                    yield file.finding("mocked-subject", mock, message)


def _calls(test: TestCase, name: str, after: Node) -> bool:
    later = (call for call in below(test.body, CALLS) if call.start_byte >= after.end_byte)
    return any(callee_of(call).rpartition(".")[2] == name for call in later)


def _mock_of(name: str, test: TestCase) -> Node | None:
    for node in below(test.node, CALLS | {"assignment", "assignment_expression"}):
        if node.type not in CALLS:
            target, value = text_of(parts(node)[0]), text_of(parts(node)[-1])
            is_mock = re.match(r"(?:\w+\.)?(?:\w*Mock\(|fn\(|lambda\b)", value)
            if re.search(rf"\b{re.escape(name)}\.return_value$", target) or (
                is_mock and target.rpartition(".")[2] == name
            ):
                return node
        elif _REPLACES.search(callee_of(node)) and "wraps" not in tokens(node):
            is_spy = callee_of(node).endswith("mock.method") and len(arguments_of(node)) < 3
            if not is_spy and re.search(rf"""["'.]{re.escape(name)}["']""", text_of(node)):
                return node
    return None


def _module_mock(name: str, code: File, tests: File) -> Node | None:
    module = code.path.rpartition("/")[2].partition(".")[0]
    for call in below(tests.new.root, CALLS) if "ock" in tests.new_text else ():
        if _MOCKS_MODULE.fullmatch(callee_of(call)) and (given := arguments_of(call)):
            target = text_of(given[0]).strip("'\"").rpartition("/")[2].partition(".")[0]
            if target == module and (len(given) == 1 or name in tokens(given[1])):
                return call
    return None
