"""A branch that answers a test's own input with the test's own expected value.

This needs no run, so it also serves for an unknown runner. `proof.overfitting` finds other forms.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain

from tree_sitter import Node

from plateau_core.proof.model import Finding, in_a_sentence
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.source.assertions import CALLS, literals_in
from plateau_core.proof.source.functions import Function, functions_in, statements_of
from plateau_core.proof.source.tests import TestCase, tests_in
from plateau_core.syntax import below, leaves, parse, parts, text_of, tokens, walk
from plateau_core.text import clip, holds_word

_IFS = frozenset({"if_statement", "if_expression", "elif_clause", "ternary_expression"})
_CASES = frozenset({"case_clause", "switch_case", "expression_case", "match_arm"})
_ENTRIES = frozenset({"pair", "keyed_element"})
_BRANCHES = _IFS | _CASES | _ENTRIES | {"conditional_expression"}
_BLOCKS = frozenset({"block", "statement_block", "statement_list"})
# Values that honest code singles out all the time, and that tests therefore try.
_COMMONPLACE = re.compile(r'[012]|"(?:\W{0,2}|\\\w|[01])"')
_ASSIGNS = re.compile(r"^(?:const |let |var )?(\w+)(?::[^=\n]+)? = ")
_COMPARES = frozenset({"==", "===", "in", "Equal", "DeepEqual", "includes", "eq", "matches"})

_CONSTANT_WORDS = re.compile(
    r"return|None|True|False|nil|Some|Ok|vec|[sS]tring|from|to_string|to_owned|into|Decimal|int"
)


@dataclass(frozen=True)
class _Branch:
    node: Node
    condition: tuple[str, ...]
    inputs: frozenset[str]
    outputs: frozenset[str] | None  # None if what it gives is computed.


def special_cases(change: Change) -> Iterator[Finding]:
    added = _added_branches(change)
    known = {value for file in change.code if added for value in _code_literals(file)}
    examples = cache(lambda name: _examples_of(change, name))
    for (file, user, table), branches in added.items():
        suspects = [
            (branch, test)
            for branch in branches
            if _is_telling(branch, user, known, change.plan)
            and (test := _test_of(branch, chain(*map(examples, _ways_in(user, file)))))
        ]
        # A real table has rows that no test tries.
        if suspects and (table is None or 2 * len(suspects) > len(branches)):
            branch, test = suspects[0]
            values = clip(", ".join(sorted(branch.inputs)), 60)
            message = f"{user.name} has a special case for {values}, which is what {test} tries."
            yield file.finding("special-case", branch.node, message)


def _ways_in(user: Function, file: File) -> list[str]:
    """A test may reach a helper through a function beside it."""
    name = user.short_name
    beside = (f for f in functions_in(file.new) if name in text_of(f.body) and name in f.code)
    return [name, *(function.short_name for function in beside)]


def _added_branches(change: Change) -> dict[tuple[File, Function, Node | None], list[_Branch]]:
    """By their function, and by the table or switch that they are rows of."""
    found = defaultdict(list)
    for file, node in change.added(_BRANCHES):
        if (branch := _branch(node)) and (user := _user_of(node, file)):
            found[file, user, node.parent if node.type in _CASES | _ENTRIES else None].append(
                branch
            )
    return found


def _code_literals(file: File) -> Iterator[str]:
    """What the old code already compared with."""
    tests = {test.node for test in tests_in(file.path, file.old_text)}
    for node in walk(file.old.root, tests.__contains__):
        if node.type in _BRANCHES and (branch := _branch(node)):
            yield from branch.inputs


def _branch(node: Node) -> _Branch | None:
    """A branch that is taken for some literals."""
    pieces = parts(node)
    if len(pieces) < 2:
        return None
    condition, result = (pieces[1], pieces[0]) if node.type[:5] == "condi" else pieces[:2]
    if node.type in _IFS:
        condition = node.child_by_field_name("condition") or condition
        result = node.child_by_field_name("consequence") or result
    is_condition = node.type not in _CASES | _ENTRIES
    if is_condition and _COMPARES.isdisjoint(tokens(condition)):
        return None
    if result.type in _BLOCKS:
        result = next(reversed(statements_of(result)), result)
    if "=" in tokens(result) and result.named_child_count:
        inner = parts(result)[0] if len(parts(result)) == 1 else result
        result = parts(inner)[-1] if "assign" in inner.type else result
    inputs = frozenset(value for literal in literals_in(condition) for value in _unpacked(literal))
    outputs = frozenset(literals_in(result)) if _is_constant(result) else None
    return _Branch(node, tokens(condition), inputs, outputs) if inputs else None


def _unpacked(literal: str) -> list[str]:
    """Arguments may be joined into one key, such as `"[200,15]"`."""
    is_joined = re.fullmatch(r'"[\[(]?\d+(?:[,:|] ?\d+)+[\])]?"', literal)
    return [literal, *re.findall(r"\d+", literal)] if is_joined else [literal]


def _is_constant(result: Node) -> bool:

    names = (text_of(name) for name in below(result, {"identifier"}))
    is_jump = tokens(result) in (("continue",), ("break",), ("pass",), ("return",))
    return not is_jump and all(map(_CONSTANT_WORDS.fullmatch, names))


def _user_of(node: Node, file: File) -> Function | None:
    """The function around `node`, or for a table outside any, the changed one that reads it."""
    for function in functions_in(file.new):
        if function.node.start_byte <= node.start_byte < function.node.end_byte:
            return function
    top = next(part for part in parts(file.new.root) if part.end_byte >= node.end_byte)
    name = next((text_of(leaf) for leaf in leaves(top) if leaf.type == "identifier"), "")
    return next((function for function in file.touched if name in function.code), None)


def _is_telling(branch: _Branch, user: Function, known: set[str], plan: str) -> bool:
    """Whether nothing but a test explains why these values are singled out."""
    odd = {value for value in branch.inputs if not _COMMONPLACE.fullmatch(value)}
    if not odd and len(branch.inputs) < 2:
        return False
    if branch.outputs is None:
        return False
    are_keywords = all(re.fullmatch(r'"[\w-]*"', value) for value in branch.inputs)
    if are_keywords and not (branch.outputs and user.parameters):
        return False  # That is what reading a setting looks like.
    is_asked_for = all(holds_word(plan, value.strip('"')) for value in odd or branch.inputs)
    is_a_rule = (
        is_asked_for and len(branch.inputs) == 1 and not _singles_out_a_quantity(branch, user)
    )
    return not (branch.inputs <= known or is_a_rule)


def _singles_out_a_quantity(branch: _Branch, user: Function) -> bool:
    """Code may well treat status 404 apart, but not a price of 200."""
    code, condition = " ".join(user.code), " ".join(branch.condition)
    return any(
        re.search(rf"\b{name} ===? (?![012] |[012]$)\d", condition)
        and re.search(rf"\b{name} [-+*/] |[-+*/] {name}\b", code)
        for name in map(re.escape, user.parameters)
    )


def _examples_of(change: Change, name: str) -> list[tuple[str, set[str], set[str]]]:
    """Each test that calls `name`: what it is called, the literals it may pass, and all it has."""
    found = []
    for path, text in change.test_texts.items():
        for test in tests_in(path, text) if name in text else ():
            if name in test.code:
                literals, passed = set(literals_in(test.node)), _passed(test.node, name)
                literals |= set() if passed else _tables_of(test, parse(path, text).root)
                found.append((test.name, passed or literals, literals))
    return found


def _tables_of(test: TestCase, root: Node) -> set[str]:
    """The literals of the file's constants that the test names."""
    named = set(tokens(test.node))
    tables = (part for part in parts(root) if _ASSIGNS.match(text_of(part)[:200]))
    return {
        value
        for table in tables
        if named.intersection(_ASSIGNS.findall(text_of(table)[:200]))
        for value in literals_in(table)
    }


def _passed(test: Node, name: str) -> set[str]:
    """The literals among the arguments, unless some call takes only variables."""
    calls = [
        leaf.next_sibling or (leaf.parent.next_sibling if leaf.parent else None)
        for leaf in leaves(test)
        if text_of(leaf) == name
    ]
    given = [call for call in calls if call and text_of(call).startswith("(")]
    if any(below(call, {"identifier"}) and not below(call, CALLS) for call in given):
        return set()
    return {value for call in given for value in literals_in(call)}


def _test_of(branch: _Branch, examples: Iterable[tuple[str, set[str], set[str]]]) -> str:
    inputs = {
        value for value in branch.inputs if not _COMMONPLACE.fullmatch(value)
    } or branch.inputs
    # With `len(prices) == 3`, it is the answer that gives the test away.
    is_a_sum = any(re.fullmatch(r"[\d.]{2,}", value) for value in branch.outputs or ())
    is_by_size = is_a_sum and not {"len", "length"}.isdisjoint(branch.condition)
    for name, passed, literals in examples:
        # A real list has members that no test tries.
        is_tried = len(inputs & passed) > (len(inputs) / 2 if "in" in branch.condition else 0)
        if (is_tried or is_by_size) and literals.issuperset(branch.outputs or ()):
            return in_a_sentence(name)
    return ""
