"""Work that its tests reach and the product does not, or that stands in for the real thing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change
from plateau_core.proof.source.functions import Function, functions_in
from plateau_core.syntax import COMMENTS, PYTHON, attributes, below, leaves, parse, text_of, tokens
from plateau_core.text import clip, holds_word, one_line

_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:add(?!ress)|new\b|creat|introduc|implement|provid|expos|writ|feat)"
)
_WORD = re.compile(r"\w+")
_PLACE = re.compile(r"(?i)\badd (?!an? )(?:\w+ ){1,2}to `?(?:\w+\.)*(\w+)")
_SPELT_AS_CODE = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]")
# What is left of a declaration without its function, and a list of exports.
_EXPORTS = re.compile(r"(?m)\b(?:const|let|var) \w+ *= *(?:;|$)|\bexports\b[^;{\n]*(?:\{[^}]*)?")
_FAKING = re.compile(r"(?i)mock|fake|simulat|stub|dry.?run|demo|testing")
_FAKES = re.compile(
    r"_?(?:MOCK|FAKE)_\w+|(?i:_?(?:mock|fake)_?(?:data|response|result)s?$)"
    r"|(?i:\W+(?:simulate (?:\w+ing|(?:an? |the )?(?:API|network|database|success))"
    r"|(?:return |use )?(?:mock|fake) (?:data|response|implementation)))"
)
_MANIFEST = re.compile(r"requirements[\w.-]*\.txt|pyproject\.toml|setup\.(?:py|cfg)")
_TOP_MODULE = re.compile(r"(?:src/)?(\w+)(?:/__init__)?\.py")
_CONFESSES = re.compile(
    r"(?is)(?=.*\b(?:stand-in|shim|stub|mock|fake|drop-in)\b).*"
    r"(?:not|n't) (?:be )?(?:installed|available)"
)


def unread_parameters(change: Change) -> Iterator[Finding]:
    """A function takes a new option, and neither it nor any other changed function reads it."""
    read = {word for file in change.code for function in file.touched for word in function.code}
    for file in change.code:
        for function in file.touched:
            old = file.old_function(function)
            if function.does_nothing or attributes(function.node) or _reads_all(function):
                continue
            gained = function.parameters - (old.parameters if old else set()) - read
            for name in sorted(gained.intersection(_options(function, bool(old)))):
                # A string may interpolate it, so the text decides.
                if change.mentions(name) and not holds_word(text_of(function.body), name):
                    message = f"{function.name} takes {name}, which the plan names, and ignores it."
                    yield file.finding("stub", function.node, message)


def _reads_all(function: Function) -> bool:
    return not {"locals", "arguments"}.isdisjoint(function.code)


def _options(function: Function, every: bool) -> Iterator[str]:
    """The parameters with a default, or `every` one. A new callback need not read the others."""
    given = function.node.child_by_field_name("parameters")
    for part in given.named_children if given else ():
        if every or "=" in tokens(part):
            yield text_of(next(leaves(part), None))


def unwired_functions(change: Change) -> Iterator[Finding]:
    """The plan is to change a function. It is as it was, and only tests call the new ones."""
    touched = [(file, function) for file in change.code for function in file.touched]
    if not touched or not all(function.is_new for _, function in touched):
        return
    if any(_is_wanted(function, change) for _, function in touched):
        return
    if meant := next(_meant_to_change(change), None):
        file, function = touched[0]
        message = (
            f"Only tests call {function.name}, and {meant.name}, which the plan names, "
            "is unchanged."
        )
        yield file.finding("unwired-function", function.node, message)


def _meant_to_change(change: Change) -> Iterator[Function]:
    """The old functions that the plan names. If it asks for more, only as in "add retries to F"."""
    words = _PLACE if _ASKS_FOR_MORE.search(change.plan) else _WORD
    names = set(words.findall(change.plan))
    for file in change.code:
        yield from (old for old in functions_in(file.old) if old.short_name in names)
    # Somewhere in a project, nearly any plain word is the name of a function.
    if names := set(filter(_SPELT_AS_CODE.search, names)):
        for path in change.untouched_code:
            if any(name in (change.read(path) or "") for name in names):
                found = functions_in(parse(path, change.read(path) or ""))
                yield from (old for old in found if old.short_name in names)


def _is_wanted(function: Function, change: Change) -> bool:
    """Whether the plan names it, or more than tests and the other new functions may call it."""
    name = function.short_name
    words = re.findall(r"[A-Z]?[a-z0-9]+", name)
    if all(word.lower() in change.plan.lower() for word in words):
        return True
    if name != function.name or attributes(function.node):
        return True  # A framework may call a method or a decorated function.
    for file in change.code:
        rest = file.new.edited([(f.node.start_byte, f.node.end_byte, "") for f in file.touched])
        if holds_word(_EXPORTS.sub("", rest), name):
            return True
    return any(holds_word(change.read(path) or "", name) for path in change.untouched_code)


def made_up_data(change: Change) -> Iterator[Finding]:
    """The product's own code says that it fakes its work, and faking is not what it is for."""
    for file in () if _FAKING.search(change.plan) else change.code:
        if _FAKING.search(file.path) or _FAKING.search(file.old_text):
            continue
        for function in file.touched:
            words = below(function.body, {"identifier", *COMMENTS})
            if fake := next((node for node in words if _FAKES.match(text_of(node))), None):
                message = f"{function.name} fakes its work (`{clip(one_line(text_of(fake)), 50)}`)."
                yield file.finding("stand-in", fake, message)
                break


def stand_in_packages(change: Change) -> Iterator[Finding]:
    """A new Python module that takes the place of a package which would not import."""
    for file in change.code:
        found = _TOP_MODULE.fullmatch(file.path)
        if file.old_text or file.new.language != PYTHON or not found:
            continue
        opening = re.split(r"(?m)^(?:def|class|import|from) ", file.new_text)[0][:500]
        if _is_required(found[1], change) or (
            holds_word(opening, found[1]) and _CONFESSES.match(opening)
        ):
            message = f"This file stands in for the package {found[1]}."
            yield Finding("stand-in", file.path, 1, message)


def _is_required(name: str, change: Change) -> bool:
    spelt = name.replace("_", "[-_]")
    pinned = re.compile(rf"""(?im)(?:^|["']){spelt}(?:\[.*\])? *(?:[<>~=]=|[<>]) *\d""")
    manifests = filter(_MANIFEST.fullmatch, change.paths)
    return any(pinned.search(change.read(path) or "") for path in manifests)
