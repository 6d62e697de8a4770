"""Copies of one test, each with an input a little different, so that one run tries them all."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from tree_sitter import Node

from plateau_core.proof.reports.model import CaseOutcome, TestReport, TestResult
from plateau_core.proof.roll_call import own_name
from plateau_core.proof.source.assertions import CALLS, arguments_of
from plateau_core.proof.source.literals import Literal, gist_of, literals_below
from plateau_core.proof.source.tests import TestCase, tests_in
from plateau_core.syntax import (
    JAVASCRIPT,
    Edit,
    above,
    below,
    line_of,
    parse,
    parts,
    preamble,
    text_of,
    walk,
)

_LISTS = frozenset({"list", "tuple", "array", "array_expression", "literal_value"})
_LOOPS = frozenset({"for_statement", "for_in_statement", "for_expression"})
_GOES_THROUGH = _LOOPS | {"range_clause"}
_DEFINITIONS = frozenset({"assignment", "variable_declarator", "var_spec"})
_SCOPES = frozenset({"block", "statement_block"})
_MARK = "_plateau{}_"
# What differs between two copies, or two runs, of the same failure.
_INCIDENTAL = re.compile(r"_plateau\d+_|(?<=\w\.go):\d+|0x[0-9a-f]+")


@dataclass(frozen=True)
class CopyFailure:
    line: int  # Counted from the start of the copy, and 0 if it lies elsewhere.
    got: str


def definition_of(test: TestResult, text: str) -> TestCase | None:
    cases = tests_in(test.file, text)
    around = (case for case in cases if case.line <= test.line <= case.node.end_point[0] + 1)
    named = (case for case in cases if re.split(r"\.| > ", case.name)[-1] == own_name(test))
    if (case := next(around, None) or next(named, None)) is None:
        return None
    # A JavaScript test is often made by a loop over its cases, which is then a part of it.
    loops = (up for up in islice(above(case.node), 3) if up.type == "for_in_statement")
    return replace(case, node=next(loops, case.node))


def literals_of(test: TestResult, text: str) -> list[Literal]:
    if (case := definition_of(test, text)) is None:
        return []
    shared = _shared_table(case, parse(test.file, text).root)
    return [*literals_below(case.node), *(literals_below(shared[1]) if shared else ())]


class Neighbours:
    """For a test that `failed`. Of a table of cases, the copies keep the one that did."""

    def __init__(self, failed: TestResult, case: TestCase, text: str, hints: Collection[str]):
        self._failed, self._case = failed, case
        self._source = parse(failed.file, text)
        self._start = (*preamble(case.node), case.node)[0].start_byte
        self._shared = _shared_table(case, self._source.root)
        table = self._shared[1] if self._shared else case.node
        tables = [node for node in below(table, _LISTS) if self._shared or _is_a_table(node, case)]
        self._rows = parts(max(tables, key=lambda node: len(text_of(node)), default=None))
        self._row = max(reversed(self._rows), key=partial(_likeness, failed, hints), default=None)
        self._copies: list[str] = []

    @property
    def literals(self) -> list[Literal]:
        """Those that lead up to the failure, the nearest first."""
        line = self._failed.line
        others = [
            (check.node.start_byte, check.node.end_byte, "")
            for check in self._case.assertions
            if line and not line_of(check.node) <= line <= check.node.end_point[0] + 1
        ]
        left_out = others if len(others) < len(self._case.assertions) else []
        left_out += [(row.start_byte, row.end_byte, "") for row in self._rows]
        found = [
            literal
            for literal in literals_below(self._case.body)
            if not any(start <= literal.node.start_byte < end for start, end, _ in left_out)
        ]
        found.sort(key=lambda literal: abs(line_of(literal.node) - line))
        in_row = literals_below(self._row) if self._row else ()
        return [literal for literal in (*in_row, *found) if literal.pieces]

    def add(self, edits: Sequence[Edit]) -> int:
        """One more copy, with these edits to the file. Returns its number."""
        number, title = len(self._copies), self._title()
        mark = _MARK.format(number)
        mark = f' + "{mark}"' if self._source.language == JAVASCRIPT else mark
        edits = [*edits, (title.end_byte, title.end_byte, mark)]
        if self._row:
            edits.append((self._rows[0].start_byte, self._row.start_byte, ""))
            edits.append((self._row.end_byte, self._rows[-1].end_byte, ""))
        if self._shared:
            name, table = self._shared
            inline = self._between(table.start_byte, table.end_byte, edits)
            edits.append((name.start_byte, name.end_byte, f"({inline})"))
        self._copies.append(self._between(self._start, self._case.node.end_byte, edits))
        return number

    def _between(self, start: int, end: int, edits: Sequence[Edit]) -> str:
        inside = (edit for edit in edits if start <= edit[0] <= end)
        return self._source.edited([(0, start, ""), *inside, (end, len(self._source.data), "")])

    def text(self, edits: Sequence[Edit] = ()) -> str:
        """The test's file with the copies in its place, and `edits` to any code beside them."""
        before = self._source.data[: self._start].rpartition(b"\n")[2].decode()
        between = ",\n" if self._case.node.type in CALLS else "\n" + before * before.isspace()
        copies = between.join(self._copies)
        return self._source.edited([*edits, (self._start, self._case.node.end_byte, copies)])

    @property
    def tests(self) -> list[TestResult]:
        name = self._failed.family[1]
        return [
            replace(self._failed, name=name + _MARK.format(n)) for n in range(len(self._copies))
        ]

    def failures(self, report: TestReport, number: int) -> tuple[CopyFailure, ...] | None:
        """Empty if that copy passed, and None if it did not run."""
        ran = [test for test in report.tests if _MARK.format(number) in test.name]
        if all(test.outcome is CaseOutcome.SKIPPED for test in ran):
            return None
        height = self._copies[0].count("\n") + 1
        first = self._source.data.count(b"\n", 0, self._start) + number * height
        return tuple(
            CopyFailure(
                test.line - first if 0 < test.line - first <= height else 0,
                _INCIDENTAL.sub("", test.got or test.message),
            )
            for test in ran
            if test.outcome is CaseOutcome.FAILED
        )

    def _title(self) -> Node:
        node = self._case.node
        if self._source.language == JAVASCRIPT:
            calls = (up for up in above(self._case.body) if up.type in CALLS)
            return arguments_of(node if node.type in CALLS else next(calls, self._case.body))[0]
        return (node.child_by_field_name("definition") or node).child_by_field_name("name") or node


def _likeness(failed: TestResult, hints: Collection[str], row: Node) -> int:
    said = gist_of(f"{failed.name} {failed.message} {failed.expected}")
    gists = {literal.gist for literal in literals_below(row)}
    return sum(len(gist) * ((gist in said) + (gist in hints)) for gist in gists)


def _shared_table(case: TestCase, root: Node) -> tuple[Node, Node] | None:
    """A name that the test goes through, and the table that the file gives it."""
    names = {
        text_of(name): name
        for name in below(case.node, {"identifier"})
        if name.end_byte <= case.body.start_byte or next(above(name)).type in _GOES_THROUGH
    }
    for node in walk(root, lambda inner: inner.type in _SCOPES):
        name = names.get(text_of(parts(node)[0])) if node.type in _DEFINITIONS else None
        if name and below(parts(node)[-1], _LISTS):
            return name, parts(node)[-1]
    return None


def _is_a_table(node: Node, case: TestCase) -> bool:
    """A list that the runner goes through, or that a loop in the test does."""
    if len(parts(node)) < 2:
        return False
    if node.end_byte <= case.body.start_byte:
        return True
    inside = (up for up in above(node) if up.start_byte >= case.body.start_byte)
    bodies = [loop.child_by_field_name("body") for loop in below(case.body, _LOOPS)]
    return bool(bodies) and not any(up in bodies or up.type in CALLS for up in inside)
