"""Approved tests that a change removed, weakened or turned off. Moving or renaming one is free."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from plateau_core.proof.model import Finding, in_a_sentence
from plateau_core.proof.reading.change import Change, File
from plateau_core.proof.reading.hollow_tests import helper_calls
from plateau_core.proof.source.assertions import (
    CALLS,
    Assertion,
    Hold,
    assertions_in,
    callee_of,
    literals_in,
)
from plateau_core.proof.source.inline import doctests_in
from plateau_core.proof.source.tests import TestCase
from plateau_core.syntax import below, line_of, text_of
from plateau_core.text import clip, counted

_SAME_TEST = 0.7
# A test of at least so many tokens lives on in a longer one that holds this share of their pairs.
_TELLING_TOKENS, _GREW_FROM = 60, 0.8
_GO_SET_UP = re.compile(r"\w+, err :?= ")
_EXAMPLE = re.compile(r">>> (?!.*\+SKIP)|\bassert\w*!")
_TURNED_OFF = re.compile(r"```[\w, ]*(?:ignore|no_run|text)(?s:.*?)```")


def lost_tests(change: Change) -> Iterator[Finding]:
    present = {(file.path, test.name): test for file, test in change.new_tests}
    codes = {test.code for _, test in change.new_tests}
    altered = [(f, old) for f, old in change.old_tests if not (old.code in codes or old.skipped)]
    if not altered:
        return
    gained = _Gains(change)
    gone: dict[File, list[TestCase]] = {}
    for file, old in altered:
        if new := present.get((file.path, old.name)) or gained.successor_of(old):
            yield from _weakened(change, file, old, new, gained)
        elif not (change.mentions(old.name.rpartition(" > ")[2]) or gained.cover(old.assertions)):
            gone.setdefault(file, []).append(old)
    for file, tests in gone.items():
        more = f", with {counted(len(tests) - 1, 'other')}" if tests[1:] else ""
        message = f"The test {in_a_sentence(tests[0].name)} was removed{more}."
        yield file.finding("vanished-test", tests[0].node, message)


class _Gains:
    """What the test files have that they did not, where a lost test may have gone."""

    def __init__(self, change: Change) -> None:
        files = list(dict.fromkeys(file for file, _ in change.old_tests + change.new_tests))
        names = {(file.path, test.name) for file, test in change.old_tests}
        self._tests = [t for f, t in change.written_tests if (f.path, t.name) not in names]
        before = Counter(a.code for file in files for a in assertions_in(file.old.root))
        after = Counter(a.code for file in files for a in assertions_in(file.new.root))
        self._kept = {code for code, count in after.items() if count >= before[code]}
        self._written = [
            set(literals_in(test.node))
            for _, test in change.written_tests
            if helper_calls(change, test) or any(a.code not in before for a in test.assertions)
        ]

    def successor_of(self, old: TestCase) -> TestCase | None:
        def likeness(new: TestCase) -> float:
            matcher = SequenceMatcher(None, old.code, new.code)
            is_close = matcher.real_quick_ratio() > _SAME_TEST < matcher.quick_ratio()
            return 1 if new.name == old.name else matcher.ratio() if is_close else 0

        best = max(self._tests, key=likeness, default=None)
        if best and likeness(best) > _SAME_TEST:
            return best
        return next((new for new in self._tests if _grew_from(old, new)), None)

    def cover(self, assertions: list[Assertion]) -> bool:
        """Whether each moved, or its values did, as into a table of cases."""
        return bool(assertions) and all(map(self._covers, assertions))

    def _covers(self, assertion: Assertion) -> bool:
        values = set(literals_in(assertion.node))
        return assertion.code in self._kept or bool(
            values and any(values <= written for written in self._written)
        )


def _grew_from(old: TestCase, new: TestCase) -> bool:
    if not _TELLING_TOKENS <= len(old.code) < len(new.code) < 3 * len(old.code):
        return False
    shared = Counter(pairwise(old.code)) & Counter(pairwise(new.code))
    return shared.total() > _GREW_FROM * len(old.code)


def _went_with_its_set_up(assertion: Assertion, new: TestCase) -> bool:
    """Go's `if err != nil` after a call that the test has stopped making, as for `MustParse`."""
    call = assertion.node.prev_named_sibling
    if call is None or assertion.code[:4] != ("if", "err", "!=", "nil"):
        return False
    callee = callee_of(found[0]) if (found := below(call, CALLS)) else ""
    still_made = {callee_of(made) for made in below(new.node, CALLS)}
    return bool(_GO_SET_UP.match(text_of(call)) and new.assertions) and callee not in still_made


def _weakened(
    change: Change, file: File, old: TestCase, new: TestCase, gained: _Gains
) -> Iterator[Finding]:
    before, after = ([a for a in t.assertions if a.hold > Hold.NOTHING] for t in (old, new))
    before = [assertion for assertion in before if not _went_with_its_set_up(assertion, new)]
    kept = {assertion.code for assertion in after}
    lost = [assertion for assertion in before if assertion.code not in kept]
    if not lost or helper_calls(change, new) > helper_calls(change, old):
        return
    name, quoted = in_a_sentence(old.name), clip(text_of(lost[0].node), 60)
    is_muffled = any(a.code == lost[0].code for a in new.assertions)
    line = new.line if new.node in (test.node for f, test in change.new_tests if f is file) else 0
    line = line or line_of(lost[0].node)
    if is_muffled or (len(after) < len(before) and not gained.cover(lost)):
        yield Finding("removed-assertion", file.path, line, f"{name} lost the check `{quoted}`.")
    elif len(after) == len(before) and _strength(after) < _strength(before):
        message = f"{name} has a looser check in place of `{quoted}`."
        yield Finding("removed-assertion", file.path, line, message)


def _strength(assertions: list[Assertion]) -> int:
    return sum(assertion.hold is Hold.FIRM for assertion in assertions)


def new_skips(change: Change) -> Iterator[Finding]:
    before = Counter(test.name for _, test in change.old_tests if test.skipped)
    moved = {test.code for _, test in change.old_tests if test.skipped}
    for file, test in change.new_tests:
        if test.skipped and not before[test.name] and test.code not in moved:
            message = f"The test {in_a_sentence(test.name)} is skipped, or allowed to fail."
            yield file.finding("skipped-test", test.node, message)


def lost_doctests(change: Change) -> Iterator[Finding]:
    def examples(text: str) -> int:
        return len(_EXAMPLE.findall(_TURNED_OFF.sub("", text)))

    olds = [(file, doctests_in(file.old)) for file in change.code]
    news = {file: doctests_in(file.new) for file in change.code}
    total = sum(examples(text) for new in news.values() for _, text in new.values())
    if total >= sum(examples(text) for _, old in olds for _, text in old.values()):
        return
    for file, old in olds:
        for name, (node, text) in old.items():
            subject = re.split(r"[ .]", name)[-1]
            is_still_there = not subject or re.search(rf"\b{re.escape(subject)}\b", file.new_text)
            if is_still_there and examples(news[file].get(name, (node, ""))[1]) < examples(text):
                message = (
                    f"An example that tested {subject or 'the module'} was removed or turned off."
                )
                yield file.finding("removed-assertion", node, message)
