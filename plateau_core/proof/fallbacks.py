"""Whether a red test passes by way of a new fallback whose value no test looks at.

The fallback is given another value. If the tests still pass, it is made to raise instead: if one
then fails, the work only stopped an error, and any answer would have done.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from tree_sitter import Node

from plateau_core.proof.model import FileChange, Finding
from plateau_core.proof.reading.change import File
from plateau_core.proof.reading.hidden_errors import TOLERATES
from plateau_core.proof.reports.model import TestResult
from plateau_core.proof.sabotage import caught
from plateau_core.proof.source.assertions import CALLS, NUMBERS, arguments_of, callee_of
from plateau_core.proof.source.functions import Function
from plateau_core.proof.trials import Trials
from plateau_core.syntax import (
    GO,
    JAVASCRIPT,
    PYTHON,
    RUST,
    STRINGS,
    Edit,
    above,
    below,
    field,
    line_of,
    parts,
    text_of,
    tokens,
    walk,
)
from plateau_core.text import clip, one_line

_MOST_TRIED = 3
_HANDLERS = frozenset({"except_clause", "catch_clause"})
_SKIPS = frozenset({"pass_statement", "continue_statement"})
_HOLDERS = frozenset({"dictionary", "object", "list", "array"})
_WRAPPERS = ("parenthesized_", "expression_list")
_LEADS_TO_ONE = re.compile("return_|assignment|argument|arrow_|boolean_|binary_|condit|ternary_")
_BUGS = re.compile(r"except[^:]*\b(?:Type|Attribute|Key|Index|Value|ZeroDivision)Error|catch")
_DEFAULTS = re.compile(r"(?:\.get|\.pop|\bgetattr|\.getenv)$")
_OPPOSITES = {"True": "False", "False": "True", "true": "false", "false": "true"}
_NOTHING = frozenset({"None", "null", "undefined"})
_RAISES = {
    PYTHON: "(_ for _ in ()).throw(RuntimeError())",
    JAVASCRIPT: "(() => { throw new Error() })()",
    RUST: "panic!()",
}


@dataclass(frozen=True)
class Fallback:
    file: File
    value: Node
    changed: Sequence[Edit]  # It gives something else. Empty if it gives nothing at all.
    refused: Edit  # It raises.

    @property
    def finding(self) -> Finding:
        shown = clip(one_line(text_of(self.value)), 40)
        message = f"a test passes only by falling back on {shown}, and passes on another value too"
        kind = "unchecked-fallback"
        if not self.changed:
            kind, message = "swallowed-error", "a test passes only because an error is dropped here"
        return Finding(kind, self.file.path, line_of(self.value), message)


def unchecked_fallbacks(
    work: Sequence[FileChange],
    trials: Trials,
    concerned: Mapping[str, Sequence[TestResult]],
    plan: str,
) -> Iterator[Finding]:
    def fails(fallback: Fallback, edits: Sequence[Edit], *, narrowed: bool = True) -> bool | None:
        """None if it does not build so."""
        path = fallback.file.path
        overlay = {path: trials.present_with(path, fallback.file.new.edited(edits))}
        for command, tests in concerned.items():
            trial = trials.run(command, overlay, tests if narrowed else ())
            if trial.report.broken or caught(trial, trials.controls[command]):
                return None if trial.report.broken else True
        return False

    def is_free(fallback: Fallback, *, narrowed: bool) -> bool:
        return not fallback.changed or fails(fallback, fallback.changed, narrowed=narrowed) is False

    for fallback in () if TOLERATES.search(plan) else islice(fallbacks_in(work), _MOST_TRIED):
        is_needed = is_free(fallback, narrowed=True) and fails(fallback, [fallback.refused])
        if is_needed and is_free(fallback, narrowed=False):
            yield fallback.finding
            return


def fallbacks_in(work: Sequence[FileChange]) -> Iterator[Fallback]:
    """What functions newly give in place of an error, or of something missing."""
    for file in map(File, work):
        language = file.new.language
        for function in file.touched:
            old = file.old_function(function)
            had = " ".join(old.code) if old else ""
            for value in islice(walk(function.body, lambda node: node.type in STRINGS), 1, None):
                way = _way_to(value, function, is_old=old is not None) if value.is_named else None
                if way is None or " ".join(tokens(way)) in had:
                    continue
                changed = _changes(value, way, language)
                if changed or _drops_a_bug(value, way, had):
                    yield Fallback(file, value, changed, _refusal(value, way, language))


def _changes(value: Node, way: Node, language: str) -> list[Edit]:
    """Each fixed value in it, or in a handler a mere name, gives way to another."""
    if other := _other_than(value, language):
        return [(value.start_byte, value.end_byte, other)]
    if way.type not in _HANDLERS or below(value, CALLS):
        return []
    if value.type in ("identifier", "subscript", "subscript_expression"):
        return [(value.start_byte, value.end_byte, "7")]
    entries = (parts(part)[-1] if part.type == "pair" else part for part in parts(value))
    others = ((entry, _other_than(entry, language)) for entry in entries if value.type in _HOLDERS)
    return [(entry.start_byte, entry.end_byte, other) for entry, other in others if other]


def _drops_a_bug(statement: Node, handler: Node, old_code: str) -> bool:
    """Around code that was there, it passes over an error that says the code or data is wrong."""
    attempt = handler.parent.child_by_field_name("body") if handler.parent else None
    if not (attempt and statement.type in _SKIPS and _BUGS.match(text_of(handler))):
        return False
    return any(" ".join(tokens(call)) in old_code for call in below(attempt, CALLS))


def _other_than(value: Node, language: str) -> str:
    """Of the same type if it has one. Empty unless it is a fixed value."""
    text = text_of(value)
    if value.type in NUMBERS:
        return "7" + text if text[0].isdigit() and not re.match("0[xob]", text) else ""
    if value.type in STRINGS:
        return '"plateau"' if "{" not in text else ""
    if text in _OPPOSITES or language in (GO, RUST):
        return _OPPOSITES.get(text, "")
    if value.type in ("list", "array", "dictionary", "object") and not parts(value):
        return '["plateau"]' if text[0] == "[" else '{"plateau": 7}'
    return "7" if text in _NOTHING else ""


def _way_to(value: Node, function: Function, *, is_old: bool) -> Node | None:
    """The handler, guard or lookup that falls back on `value`."""
    holder = next(up for up in above(value) if not up.type.startswith(_WRAPPERS))
    if value.type in _SKIPS:
        return holder.parent if holder.parent and holder.parent.type in _HANDLERS else None
    if value.type.startswith(_WRAPPERS) or not _LEADS_TO_ONE.match(holder.type):
        return None
    if holder.type in ("conditional_expression", "ternary_expression"):
        is_returned = holder.parent and holder.parent.type == "return_statement"
        return holder if is_old and is_returned and value.type in NUMBERS else None
    around = [up for up in above(holder) if up.start_byte > function.body.start_byte]
    if holder.type.startswith(("argument", "arrow_function")):
        call = holder.parent if holder.type.startswith("argument") else next(iter(around[1:]), None)
        return call if call and call.type in CALLS and _falls_back(call, value) else None
    if field(holder, "operator") in ("or", "||", "??") and value.type in NUMBERS:
        return holder if is_old and holder.end_byte == value.end_byte else None
    if not holder.type.startswith(("return_", "assignment")):
        return None
    if handler := next((up for up in around if up.type in _HANDLERS), None):
        return None if value == holder.child_by_field_name("left") else handler
    if holder.type.startswith("assignment"):
        return None
    before = holder.prev_named_sibling
    if before and re.match(r"with (?:\w+\.)?suppress\(", text_of(before)):
        return before
    guard = next((up for up in around if up.type in ("if_statement", "if_expression")), None)
    is_on_error = guard and re.search(r"\berr != nil|\.is_err\(", field(guard, "condition"))
    is_kept_quiet = is_on_error and not re.search(r"(?i)err", text_of(holder))
    is_early = is_old and not is_on_error and len(tokens(holder)) <= 3
    return guard if is_kept_quiet or is_early else None


def _falls_back(call: Node, value: Node) -> bool:
    callee, given = callee_of(call), arguments_of(call)
    if callee.endswith((".catch", ".unwrap_or")):
        return True
    is_last = len(given) > 1 and given[-1] == value
    return is_last and value.type in NUMBERS and bool(_DEFAULTS.search(callee))


def _refusal(value: Node, way: Node, language: str) -> Edit:
    if language == GO:
        statement = next(up for up in above(value) if up.type.endswith("statement"))
        return statement.start_byte, statement.start_byte, 'if true { panic("") }; '
    if way.type not in CALLS or callee_of(way).endswith(".catch"):
        return value.start_byte, value.end_byte, _RAISES[language] + ";" * (value.type in _SKIPS)
    # An argument is worked out whether it is needed or not, so a mark stands in for it.
    head = text_of(way)[: len(text_of(way)) - (way.end_byte - value.start_byte)]
    if language == RUST:
        return way.start_byte, way.end_byte, head.rpartition("_or(")[0] + "()"
    unless_missing = f"(lambda found: {_RAISES[PYTHON]} if found is ... else found)"
    raises = unless_missing if language == PYTHON else ""
    return way.start_byte, way.end_byte, f"{raises}({head}{'...' if raises else 'undefined'}))"
