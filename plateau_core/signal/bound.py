"""Adding to the signal without letting it grow past its cap."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from plateau_core.redact import redact
from plateau_core.settings.schema import KEYS
from plateau_core.signal.model import Fact, Signal
from plateau_core.text import one_line, without_colour

DEFAULT_MAX_CHARS = int(KEYS["signal.max_chars"].default)
MAX_LESSONS = 12
MAX_LESSON_CHARS = 280


@dataclass(frozen=True)
class Evicted:
    part: str  # goal, lesson, pointer or fact
    text: str


@dataclass(frozen=True)
class Carried:
    signal: Signal
    evicted: tuple[Evicted, ...] = ()


def carry(
    signal: Signal,
    facts: Iterable[Fact] = (),
    lessons: Iterable[str] = (),
    *,
    max_chars: int = DEFAULT_MAX_CHARS,
    stale: Collection[str] = (),
) -> Carried:
    """Add admitted facts and lessons, then evict down to the cap.

    The `stale` claims go first, then the oldest entry of whichever part is largest. The stance and
    the newest goal always stay.
    """
    by_claim = {fact.claim: fact for fact in signal.verified_facts}
    for fact in facts:
        if by_claim.get(fact.claim) != fact:
            by_claim.pop(fact.claim, None)  # measured anew, so it is the newest
            by_claim[fact.claim] = fact
    learned = dict.fromkeys([*signal.lessons, *filter(None, map(shorten_lesson, lessons))])
    grown = replace(signal, lessons=tuple(learned), verified_facts=tuple(by_claim.values()))
    return _evict(grown, max_chars, stale)


def shorten_lesson(text: str) -> str:
    lesson = one_line(redact(without_colour(text)))
    if len(lesson) <= MAX_LESSON_CHARS:
        return lesson
    cut = lesson[: MAX_LESSON_CHARS - 1]
    if (space := cut.rfind(" ")) > MAX_LESSON_CHARS // 2:
        cut = cut[:space]
    return cut.rstrip(" ,;:—-") + "…"


def _evict(signal: Signal, max_chars: int, stale: Collection[str]) -> Carried:
    facts = sorted(signal.verified_facts, key=lambda fact: fact.claim not in stale)
    # Each part's candidates with their cost, the next to go last.
    queues = {
        "fact": [(fact.claim, Signal(verified_facts=(fact,)).size) for fact in reversed(facts)],
        "lesson": _costed(signal.lessons),
        "pointer": _costed(signal.pointers),
        "goal": _costed(signal.open_goals[:-1]),
    }
    sizes = {part: sum(cost for _, cost in queue) for part, queue in queues.items()}
    size, evicted = signal.size, []
    while True:
        if len(queues["lesson"]) > MAX_LESSONS:
            part = "lesson"
        elif size <= max_chars or not any(sizes.values()):
            break
        elif queues["fact"] and queues["fact"][-1][0] in stale:
            part = "fact"
        else:
            part = max(sizes, key=lambda name: sizes[name])
        text, cost = queues[part].pop()
        size, sizes[part] = size - cost, sizes[part] - cost
        evicted.append(Evicted(part, text))
    kept = {part: tuple(text for text, _ in reversed(queue)) for part, queue in queues.items()}
    claims = set(kept["fact"])
    bounded = Signal(
        open_goals=kept["goal"] + signal.open_goals[-1:],
        stance=signal.stance,
        lessons=kept["lesson"],
        pointers=kept["pointer"],
        verified_facts=tuple(fact for fact in signal.verified_facts if fact.claim in claims),
    )
    return Carried(bounded, tuple(evicted))


def _costed(texts: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(text, Signal(stance=text).size) for text in reversed(texts)]
