"""Entries that seem to disagree. It goes by wording, so it only ever asks a person."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from plateau_bridge.memory.terms import term_of
from plateau_bridge.ring.entry import COMPLETION, DECISION, SharedEntry

Pair = tuple[str, str]
"""Two ids, the smaller first."""

_MOST_RIVALS = 8
_MOST_WORDS = 30
_FILLER = re.compile(
    "a|always|an|and|are|at|be|by|do|for|in|is|it|must|of|on|shall|should|the|to|use|using|we|will"
    "|with"
)
_REASON = re.compile(r"\b(?:because|since|so that|so)\b| - | — ")
_DENIAL = re.compile(
    r"\b(?:not|never|no longer|no|avoid|stop|disable|(?:don|doesn|can|won)['’]t|instead of"
    r"|rather than|dead end:)(?!\w)([^,;]*)"
)
_PURPOSE = re.compile(r"\b(?:use|prefer|choose) .+? (?:for|as) ([^,;]+)")


@dataclass(frozen=True)
class _Stance:
    affirmed: tuple[str, ...]
    denied: frozenset[str]


def contradictions(entries: Sequence[SharedEntry]) -> set[Pair]:
    stances = {entry.id: _stance(entry.text) for entry in entries}
    decisions = {entry.id: stances[entry.id] for entry in entries if entry.kind == DECISION}
    answers: dict[Hashable, list[str]] = defaultdict(list)
    for entry in entries:
        for question in _questions(entry, stances[entry.id]):
            answers[question].append(entry.id)
    differing = [
        (one, other)
        for ids in answers.values()
        for index, one in enumerate(ids)
        for other in ids[: min(index, _MOST_RIVALS)]
        if stances[one] != stances[other]
    ]
    return {(min(pair), max(pair)) for pair in (*differing, *_denials(decisions))}


def _terms(text: str) -> tuple[str, ...]:
    words = re.findall(r"\w+(?:[.-]\w+)*", text)
    return tuple(term_of(word) for word in words if not _FILLER.fullmatch(word))[:_MOST_WORDS]


def _claim(text: str) -> str:
    return _REASON.split(text.casefold())[0] or text.casefold()


def _stance(text: str) -> _Stance:
    claim = _claim(text)
    denied = frozenset(term for clause in _DENIAL.findall(claim) for term in _terms(clause))
    return _Stance(_terms(_DENIAL.sub(" ", claim)), denied)


def _questions(entry: SharedEntry, stance: _Stance) -> Iterator[Hashable]:
    """What the entry answers: its subject, what a choice is for, its sentence less one word."""
    if entry.subject and entry.kind != COMPLETION:
        yield entry.kind, entry.subject.casefold()
    if entry.kind != DECISION:
        return
    choice = _PURPOSE.search(_DENIAL.sub(" ", _claim(entry.text)))
    if choice and (purpose := _terms(choice[1])):
        yield "for", purpose
    if len(terms := stance.affirmed) >= 3:
        for gap in range(len(terms)):
            yield terms[:gap], terms[gap + 1 :]


def _denials(stances: dict[str, _Stance]) -> Iterator[Pair]:
    """One rules out, word for word, what another chooses."""
    affirming: dict[str, set[str]] = defaultdict(set)
    for entry_id, stance in stances.items():
        for term in stance.affirmed:
            affirming[term].add(entry_id)
    for entry_id, stance in stances.items():
        if stance.denied:
            rivals = set.intersection(*(affirming[term] for term in stance.denied)) - {entry_id}
            yield from ((entry_id, rival) for rival in sorted(rivals)[:_MOST_RIVALS])
