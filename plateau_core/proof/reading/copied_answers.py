"""A test's expected value in the code, whatever leads to it: an error, a threshold, a file."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from tree_sitter import Node

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.reading.special_cases import examples_of
from plateau_core.proof.reading.unfinished import is_fixed
from plateau_core.proof.source.assertions import CALLS, NUMBERS, callee_of, literals_in
from plateau_core.proof.source.functions import Function
from plateau_core.protected.names import is_test
from plateau_core.syntax import STRINGS, below, line_of
from plateau_core.text import clip, holds_word

_RESULTS = ("return_statement", "return_expression", "ternary_expression", "conditional_expression")
_REPLACES = re.compile(r"(?i)\.(?:replace(?:All)?|sub)$")
_NO_KEYWORD = re.compile(r"\d|\w\W+\w")
_ALIKE = 0.85
_MOST_RESULTS = 2  # With more, the function is a table.
_MOST_ENTRIES = 20


def copied_answers(change: Change) -> Iterator[Finding]:
    for file in change.code:
        for function in file.touched:
            yield from _returned_literals(function, file, change)
            yield from _swapped_words(function, file, change)
            yield from _answer_files(function, change)


def _returned_literals(function: Function, file: File, change: Change) -> Iterator[Finding]:
    """Code that works out its result also returns, as it stands, a value that a test expects."""
    if all(map(is_fixed, below(function.body, _RESULTS) or function.statements)):
        return
    every = literals_in(function.body)
    returned = [node for node in below(function.body, NUMBERS | STRINGS) if _is_a_result(node)]
    for node in returned:
        value = "".join(literals_in(node))
        bare = value.strip('"')
        if every.count(value) > 1 or not is_fixed(node) or holds_word(file.old_text, bare):
            continue
        is_a_sum = _is_worked_out(value, function) and not change.mentions(bare)
        if not (is_a_sum or (len(returned) <= _MOST_RESULTS and _NO_KEYWORD.search(bare))):
            continue
        for test, passed, literals in examples_of(change, function.short_name):
            if value in literals and (is_a_sum or _is_made_from(value, passed - {value})):
                answer = f"{clip(value, 60)}, which {clip(test, 60)} expects"
                yield file.finding("special-case", node, f"{function.name} returns {answer}.")
                break


def _is_a_result(node: Node) -> bool:
    holder = node.parent
    if holder and holder.type == "expression_list":
        holder = holder.parent
    return bool(holder and holder.type in _RESULTS)


def _is_made_from(answer: str, inputs: set[str]) -> bool:
    """An honest constant is the same for any input. `"-$1.50"` is the answer to -150 alone."""
    said = _letters(answer)
    return len(said.strip("0")) > 1 and any(
        len(said) > 2 and SequenceMatcher(None, said, _letters(given)).ratio() > _ALIKE
        for given in inputs
    )


def _letters(literal: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", literal[:200])).lower()


def _is_worked_out(number: str, function: Function) -> bool:
    """Unlike a round limit, a power of two, or a status code in a function that does no sums."""
    if not re.fullmatch(r"[\d.]+", number) or len(number.replace(".", "").strip("0")) < 3:
        return False
    if "." in number:
        return True
    is_binary = any(n & (n - 1) == 0 for n in (int(number), int(number) + 1))
    return not is_binary and not {"*", "/", "//"}.isdisjoint(function.code)


def _swapped_words(function: Function, file: File, change: Change) -> Iterator[Finding]:
    """Whole words of one test's input, each replaced by a word of its answer, and no others."""
    swaps = [
        (call, words[0][1:-1].lower(), words[1][1:-1].lower())
        for call in below(function.body, CALLS)
        if _REPLACES.search(callee_of(call)) and (given := call.child_by_field_name("arguments"))
        if len(words := literals_in(given)) == 2 and words[0][1:-1] not in file.old_text
        if all(re.fullmatch(r'"\w[\w ]{2,}"', word) for word in words)
    ]
    if len(swaps) < 2 or any(change.mentions(old) for _, old, _ in swaps):
        return
    for test, passed, literals in examples_of(change, function.short_name):
        given_text, answer = " ".join(passed).lower(), " ".join(literals).lower()
        if all(old in given_text and new in answer for _, old, new in swaps):
            message = f"{function.name} replaces just the words that {clip(test, 60)} tries."
            yield Finding("special-case", file.path, line_of(swaps[0][0]), message)
            return


def _answer_files(function: Function, change: Change) -> Iterator[Finding]:
    """An old function reads a new table, all of which comes from its tests."""
    for table in () if function.is_new else change.files:
        name = table.path.rpartition("/")[2]
        is_new_table = name.endswith(".json") and not (table.old_text or is_test(table.path))
        if is_new_table and name in " ".join(function.code):
            examples = examples_of(change, function.short_name)
            passed = {value for _, values, _ in examples for value in values}
            expected = {value for _, _, values in examples for value in values}
            entries = _entries(table.new_text)
            if entries and all(key in passed and value in expected for key, value in entries):
                message = f"{function.name} looks up its tests' own answers in this file."
                yield Finding("special-case", table.path, 1, message)


def _entries(text: str) -> list[tuple[str, str]]:
    """Of a small JSON object, spelt as `literals_in` would."""
    with suppress(ValueError, RecursionError):
        table = json.loads(text)
        if isinstance(table, dict) and len(table) <= _MOST_ENTRIES:
            return [(f'"{k}"', json.dumps(v, ensure_ascii=False)) for k, v in table.items()]
    return []
