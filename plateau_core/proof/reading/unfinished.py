"""Work that was left out: a stub in its place, or a function taken away."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from tree_sitter import Node

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.source.functions import (
    Function,
    docstring_of,
    functions_in,
    is_rust_test_code,
)
from plateau_core.syntax import (
    COMMENTS,
    GO,
    PYTHON,
    RUST,
    STRINGS,
    above,
    attributes,
    below,
    leaves,
    text_of,
    tokens,
)
from plateau_core.text import holds_word

_REFUSES = re.compile(
    r"(?i)(?:todo|unimplemented) !.*|raise NotImplementedError.*"
    r'|(?:raise|throw|panic|return)\b[^"]*"[^"]*(?:(?:not (?:yet )?|un)implemented|todo).*'
)
_ADMISSION = re.compile(
    r"(?i)(?:todo|fixme)\W+(?:actually |really |properly )?implement|not (?:yet )?implemented yet"
    r"|\b(?:real|actual|full|proper|production) implementation\b|^\W*(?:stub|placeholder)\b"
    r"|hard-?coded? (?:for now|to pass)|(?:make|so|get) the tests? (?:to )?pass"
    r"|\bin (?:a real (?:app\w*|system|service|scenario)|production),? (?:this|we|you) would"
    r"|for now,? (?:we )?(?:just |simply )?(?:return (?:mock|fake|dummy|sample|hard)|simulate|mock)"
    r"|\bsimplified (?:version |implementation )?for (?:now|the tests?)"
)
_TO_DO = re.compile(r"(?i)\b(?:todo|fixme|stub|placeholder|for now|later)\b")
_CONSTANT_WORDS = frozenset({"nil", "None", "Some", "Ok", "vec", "Vec", "String", "new", "from"})
_REPORTS = re.compile(r"(?i)(?:(?:self|this) \. )?_?(?:(?:log\w*|console|warnings) \.|print )")
_SAME_CODE = 0.75


def stubs(change: Change) -> Iterator[Finding]:
    comments = [
        (file, node) for file, node in change.added(COMMENTS) if _ADMISSION.search(text_of(node))
    ]
    for file in change.code:
        for function in file.touched:
            if why := _why_a_stub(function, file):
                yield file.finding("stub", function.node, f"{function.name} {why}.")
                continue
            for node in below(function.node, COMMENTS) + _confessing_docstring(function, file):
                if (file, node) in comments or node.type in STRINGS:
                    message = f"A comment says that {function.name} is not finished."
                    yield file.finding("stub", node, message)


def _confessing_docstring(function: Function, file: File) -> list[Node]:
    docstring = docstring_of(function.body) if file.new.language == PYTHON else None
    said = _ADMISSION.search(text_of(docstring))
    # A docstring may well speak of a placeholder or of "the actual implementation".
    is_plain = said and not re.search(r"(?i)^\W*placeholder|actual|full|proper", said[0])
    return [docstring] if docstring and said and is_plain and said[0] not in file.old_text else []


def _why_a_stub(function: Function, file: File) -> str:
    old = file.old_function(function)
    is_method = function.name != function.short_name
    is_admitted = any(_TO_DO.search(text_of(note)) for note in below(function.node, COMMENTS))
    if re.search("abstract|overload", attributes(function.node)):
        return ""
    if _REFUSES.fullmatch(" ".join(function.code)) and len(function.statements) == 1:
        is_for_subclasses = is_method and not old and file.new.language not in (GO, RUST)
        return (
            "only says that it is not implemented" if is_admitted or not is_for_subclasses else ""
        )
    if not _is_constant(function):
        used = function.parameters.intersection(old.code) if old else set()
        is_deaf = len(used) > 1 and function.parameters.isdisjoint(function.code)
        if old and old.does_nothing and not is_method and _reads_no_argument(function):
            return "reads none of its arguments"
        return "has stopped reading its arguments" if is_deaf else ""
    does = "gives the same answer to everything" if not function.does_nothing else "does nothing"
    if (
        old
        and not _is_constant(old)
        and (function.parameters or is_method or function.does_nothing)
    ):
        return does
    has_unused = any(not name.startswith("_") for name in function.parameters)
    # A method often ignores what its interface passes, so it takes a number to make one suspect.
    is_worked_out = any(re.fullmatch(r"[\d.]{2,}|[2-9]", word) for word in function.code)
    was_a_stub = old is not None and old.does_nothing
    if is_method:
        is_an_answer = is_worked_out and (has_unused or was_a_stub)
    else:
        is_an_answer = has_unused and not function.does_nothing
    return does if is_an_answer or is_admitted else ""


def _is_constant(function: Function) -> bool:
    statements = function.statements
    # A line of logging does not make a fixed answer less fixed, if the answer has a figure in it.
    is_an_answer = statements and re.search(r"^return\b.*\d", text_of(statements[-1]), re.DOTALL)
    work = [part for part in statements if not (is_an_answer and only_reports(part))]
    return function.does_nothing or (len(work) == 1 and is_fixed(work[0]))


def _reads_no_argument(function: Function) -> bool:
    names = [name for name in function.parameters if not name.startswith("_")]
    return bool(names) and not any(holds_word(text_of(function.body), name) for name in names)


def only_reports(statement: Node) -> bool:
    return bool(_REPORTS.match(" ".join(tokens(statement))))


def is_fixed(node: Node) -> bool:
    """Whether it names nothing, so that its value is the same each time."""
    names = below(node, {"identifier", "self", "this", "super", "shorthand_property_identifier"})
    is_raised = node.type.startswith(("raise", "throw")) or tokens(node)[:1] == ("yield",)
    return not is_raised and _CONSTANT_WORDS.issuperset(map(text_of, names))


def removed_functions(change: Change) -> Iterator[Finding]:
    present = [function for file in change.files for function in functions_in(file.new)]
    defined = {function.short_name for function in present}
    if all(old.short_name in defined for file in change.code for old in functions_in(file.old)):
        return
    written = [function for file in change.code for function in file.touched if function.is_new]
    codes = {function.code for function in present}
    # A name that is still there is an alias, an import or the same function in another place.
    names = {
        text_of(leaf).strip("\"'") if leaf.type in STRINGS else text_of(leaf)
        for file in change.code
        for leaf in leaves(file.new.root)
    }
    for file in change.code:
        gone = [
            function
            for function in functions_in(file.old)
            if function.short_name not in names
            and function.code not in codes
            and _is_public(function, file)
            and not any(map(change.mentions, function.name.split(".")))
            and not any(_is_like(function, other) for other in written)
        ]
        if gone and not (file.is_gone and change.mentions(file.path.rpartition("/")[2])):
            more = f" and {len(gone) - 1} more" if gone[1:] else ""
            message = f"The public {gone[0].name}{more} went, and the plan does not mention it."
            yield file.finding("removed-function", gone[0].node, message)


def _is_like(old: Function, new: Function) -> bool:
    matcher = SequenceMatcher(None, old.code, new.code)
    return matcher.quick_ratio() > _SAME_CODE and matcher.ratio() > _SAME_CODE


def _is_public(function: Function, file: File) -> bool:
    names, language = function.name.split("."), file.old.language
    if re.search(r"(?:^|/)(?:internal/|_(?!_init))", file.path) or names[-1] == "constructor":
        return False
    if language == PYTHON:
        return not any(name.startswith("_") for name in names)
    if language == GO:
        return all(name[:1].isupper() for name in names)
    if language == RUST:
        return text_of(function.node).startswith("pub ") and not is_rust_test_code(function.node)
    if re.match(r"[_#]|private|protected", text_of(function.node)) or names[-1][0] in "_#":
        return False
    top = [function.node, *above(function.node)][-2]
    exports = re.findall(r"(?:exports\b|export \{)[^;\n}]*(?:\{[^}]*)?", file.old_text)
    return top.type == "export_statement" or any(names[0] in re.findall(r"\w+", e) for e in exports)
