"""The terms by which one text can name another. On the hook path."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import filterfalse

from plateau_bridge.memory.names import file_names, is_compound, is_name, without_paths, words

_COMMON_WORDS = """
    about above actually add added after again against all already also and another any are around
    back based because been before being below best better between both but call called can cannot
    case change check checked class clean code command commit complete config const continue
    correct could create created current data def default did different dir directory does doesn
    doing don done down each edit else empty end ensure error every everything exception exist
    existing exit expect expected export fail failed failure false file final find first fix fixed
    follow for found from full func function get git give going good got great had handle has have
    here how implement implementation import include index init inside instead into isn issue its
    just keep know last left let lib like line list look looking made main make may maybe might
    missing module more most move much must name need needed new next nil none not nothing now null
    off old once one only open other our out output over own pass passed path perfect please point
    problem properly public put read ready really remove result return right run running same see
    seem self set should show simple since some spec src start state step still string such sure
    take test than that the their them then there these they thing this those through too traceback
    true try two type understand update updated use used using value var verify very via want was
    way well were what when where whether which while who why will with without work working would
    write yet you your
"""
# A plain word is written as code when it is quoted, called, assigned or part of a dotted name.
_AS_CODE = r"`(\w{3,64})`|\b(\w{3,64})(?:[(=]|\.(?=[^\W\d]))|\w\.(\w{3,64})"
_QUOTED = r"`(\w{3,64})[`(]"
_WORD_PARTS = r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])"


@lru_cache(maxsize=8192)
def term_of(word: str) -> str:
    """The same for `retry` and `Retries`, and for `tax_rate` and `taxRate`."""
    if is_compound(word):
        return word.lower().replace("_", "")
    word = word.lower()
    if word.endswith("ies") and len(word) > 5:
        return word[:-3] + "y"
    return word[:-1] if word.endswith("s") and not word.endswith("ss") and len(word) > 3 else word


COMMON = frozenset(_COMMON_WORDS.split())


def is_common(word: str) -> bool:
    return word.lower() in COMMON or term_of(word) in COMMON


@lru_cache(maxsize=16384)
def _meaning(word: str) -> tuple[str, str, list[tuple[str, str]] | None] | None:
    """A word that can name something, its term and, if it is a compound, its parts' terms."""
    if not is_name(word) or is_common(word):
        return None
    if not is_compound(word):
        return word, term_of(word), None
    parts = [part for part in re.findall(_WORD_PARTS, word) if is_name(part)]
    return word, term_of(word), [(term_of(part), part) for part in parts if not is_common(part)]


class Terms:
    """A text's terms, each with the word that it came from."""

    __slots__ = ("exact", "files", "prose", "quoted", "spelling")

    def __init__(self, text: str, names: str = "") -> None:
        """`names` are words known to be identifiers, such as those of a search pattern."""
        self.prose = text  # the part that was written as sentences
        self.spelling: dict[str, str] = {}
        self.exact: set[str] = set()  # written as code, so one is enough to name something
        self.files = file_names(text, 12)
        text = without_paths(text) if self.files or "/" in text else text
        punctuated = " ".join(filterfalse(str.isalnum, text.split()))
        as_code = {*map("".join, re.findall(_AS_CODE, punctuated)), *names.split()}
        self.quoted = set(map(term_of, re.findall(_QUOTED, punctuated)))  # or searched for
        parts: list[tuple[str, str]] = []
        for word, term, own_parts in filter(None, map(_meaning, words(f"{names} {text}"))):
            if term not in self.spelling:
                self.spelling[term] = word
                parts += own_parts or ()
            if own_parts is not None or word in as_code:
                self.exact.add(term)
        for term, part in parts:
            self.spelling.setdefault(term, part)

    def names_file(self, path: str) -> bool:
        return any(
            f"/{path}".endswith(f"/{file}") or file.endswith(f"/{path}") for file in self.files
        )
