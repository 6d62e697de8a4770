"""A project's `signal.json`: looking at it, and every way to change it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import FileLock, read_text, write_atomic
from plateau_core.redact import redact
from plateau_core.root import state_path, writable_state_path
from plateau_core.settings.load import load_settings
from plateau_core.signal import queues
from plateau_core.signal.bound import carry
from plateau_core.signal.gate import claims_a_task, gate, ground
from plateau_core.signal.history import Departure, read_history, record
from plateau_core.signal.measure import measure
from plateau_core.signal.model import Fact, Signal, emit, parse_signal
from plateau_core.signal.owners import goal_owners, goals_of_others, note_owner
from plateau_core.signal.reports import SignalChange as SignalChange
from plateau_core.signal.reports import SignalReport as SignalReport
from plateau_core.text import clip, one_line, without_colour

SIGNAL_FILE = "signal.json"
MAX_SIGNAL_BYTES = 1024 * 1024
MAX_TEXT_CHARS = 500


def load_signal(root: StrPath) -> Signal:
    path = state_path(root, SIGNAL_FILE)
    text = read_text(path, MAX_SIGNAL_BYTES) or ""
    try:
        return parse_signal(text, path)
    except PlateauError as error:
        cause, line = error.problem.message, error.problem.line
        raise PlateauError(cause, file=path, line=line, fix="repair or delete it") from error


def inspect_signal(root: StrPath, session: str = "") -> SignalReport:
    """Writes nothing and never raises: a damaged file is one of the report's problems.

    Given a session, it leaves out the goals of other sessions.
    """
    max_chars = load_settings(root).integer("signal.max_chars")
    problems = queues.set_aside_problems(root)
    try:
        stored = load_signal(root)
    except PlateauError as error:
        stored = Signal()
        problems.insert(0, error.problem.relative_to(root))
    others = goals_of_others(root, session) if stored.open_goals else ()
    own = tuple(goal for goal in stored.open_goals if goal not in others)
    bounded = carry(replace(stored, open_goals=own), max_chars=max_chars)
    if bounded.evicted:
        cause = f"over its cap, so its {len(bounded.evicted)} oldest entries are not carried"
        problems.append(Problem(state_path(root, SIGNAL_FILE), cause).relative_to(root))
    grounded = ground(bounded.signal, root)
    return SignalReport(grounded, stored.size, max_chars, read_history(root), tuple(problems))


def add_fact(root: StrPath, claim: str, source: StrPath, kind: str = "file_hash") -> SignalChange:
    """Measure `source` now and put the claim to the gate."""
    fact = Fact(claim, measure(source, root, kind))
    with _lock(root):
        return _update(root, proposals=[fact])


def add_lesson(root: StrPath, text: str, replacing: str = "") -> SignalChange:
    if not text.strip():
        raise PlateauError("the lesson is empty")
    with _lock(root):
        return _update(
            root, lambda old: replace(old, lessons=_others(old.lessons, replacing)), lessons=[text]
        )


def add_pointer(root: StrPath, text: str, replacing: str = "") -> SignalChange:
    pointer = _entry(text, "pointer")
    return _edit(root, lambda old: replace(old, pointers=_put(old.pointers, pointer, replacing)))


def add_goal(root: StrPath, text: str, replacing: str = "", session: str = "") -> SignalChange:
    """With a session, only that one and its successors are told it."""
    goal = _entry(text, "goal")
    return _change_goals(root, lambda old: _put(old, goal, replacing), goal, session)


def set_goal(root: StrPath, text: str, session: str = "") -> SignalChange:
    """Make `text` the only open goal, other sessions' aside; with no text, leave none."""
    goal = _entry(text, "goal") if text.strip() else ""

    def change(old: tuple[str, ...]) -> tuple[str, ...]:
        others = goals_of_others(root, session) - {goal}
        return (*(each for each in old if each in others), *filter(None, [goal]))

    return _change_goals(root, change, goal, session)


def pass_goals_on(root: StrPath, session: str, successor: str) -> None:
    for goal, sessions in goal_owners(root).items():
        if session in sessions:
            _change_goals(root, lambda old: old, goal, successor)


def _change_goals(
    root: StrPath, change: Callable[[tuple[str, ...]], tuple[str, ...]], goal: str, session: str
) -> SignalChange:
    with _lock(root):
        goals = change(load_signal(root).open_goals)
        note_owner(root, goal, session, goals)
        return _update(root, lambda old: replace(old, open_goals=goals))


def set_stance(root: StrPath, text: str) -> SignalChange:
    stance = _entry(text, "stance") if text.strip() else ""
    return _edit(root, lambda old: replace(old, stance=stance))


def drop(root: StrPath, text: str) -> SignalChange:
    """Remove the entry that reads `text`, or the only one that contains it."""

    def edit(old: Signal) -> Signal:
        texts = {entry for _, entry in _entries(old)}
        matches = {text} & texts or {entry for entry in texts if text.lower() in entry.lower()}
        if len(matches) != 1 or not text.strip():
            cause = f'{len(matches) or "no"} entries match "{clip(text, 60)}"'
            fix = "quote one as `plateau signal` shows it"
            raise PlateauError(cause, file=state_path(root, SIGNAL_FILE), fix=fix)
        return _without(old, matches.pop())

    return _edit(root, edit)


def drop_stale(root: StrPath) -> SignalChange:
    return _edit(root, lambda old: ground(old, root).signal)


def gate_queues(root: StrPath) -> SignalChange:
    """Put both queues to the gate. With nothing queued it writes nothing."""
    if not queues.anything_queued(root):
        return SignalChange()
    with _lock(root):
        load_signal(root)  # a damaged signal leaves the queues where they are
        batch = queues.take(root)
        change = _update(root, proposals=batch.facts, lessons=batch.lessons)
        batch.finish()
    return replace(change, problems=tuple(batch.problems))


def _lock(root: StrPath) -> FileLock:
    return FileLock(writable_state_path(root, "signal.lock"))


def _edit(root: StrPath, edit: Callable[[Signal], Signal]) -> SignalChange:
    with _lock(root):
        return _update(root, edit)


def _update(
    root: StrPath,
    edit: Callable[[Signal], Signal] = lambda old: old,
    *,
    proposals: Sequence[Fact] = (),
    lessons: Sequence[str] = (),
) -> SignalChange:
    old = load_signal(root)
    edited = edit(old)
    facts = tuple(fact for fact in edited.verified_facts if not claims_a_task(fact.claim))
    edited = replace(edited, verified_facts=facts)
    verdict = gate(proposals, root)
    stale = {item.fact.claim for item in ground(edited, root).stale}
    stale -= {fact.claim for fact in verdict.admitted}
    max_chars = load_settings(root).integer("signal.max_chars")
    carried = carry(edited, verdict.admitted, lessons, max_chars=max_chars, stale=stale)

    def departure(event: str, part: str, text: str, reason: str = "") -> Departure:
        return Departure(time.time(), event, part, clip(redact(text), MAX_TEXT_CHARS), reason)

    kept = set(_entries(edited))
    removed = [departure("dropped", *entry) for entry in _entries(old) if entry not in kept]
    record(
        root,
        removed
        + [departure("refused", "fact", item.fact.claim, item.reason) for item in verdict.refused]
        + [departure("evicted", item.part, item.text, "over the cap") for item in carried.evicted],
    )
    if carried.signal != old:
        write_atomic(writable_state_path(root, SIGNAL_FILE), emit(carried.signal))
    learned = tuple(lesson for lesson in carried.signal.lessons if lesson not in old.lessons)
    return SignalChange(verdict.admitted, verdict.refused, learned, tuple(removed), carried.evicted)


def _entry(text: str, part: str) -> str:
    entry = one_line(redact(without_colour(text)))
    if not 0 < len(entry) <= MAX_TEXT_CHARS:
        raise PlateauError(f"a {part} takes 1 to {MAX_TEXT_CHARS} characters, not {len(entry)}")
    return entry


def _put(entries: tuple[str, ...], new: str, replacing: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(new if old == replacing else old for old in entries), new]))


def _entries(signal: Signal) -> list[tuple[str, str]]:
    parts = {
        "goal": signal.open_goals,
        "stance": (signal.stance,),
        "lesson": signal.lessons,
        "pointer": signal.pointers,
        "fact": tuple(fact.claim for fact in signal.verified_facts),
    }
    return [(part, text) for part, texts in parts.items() for text in texts if text]


def _others(entries: tuple[str, ...], text: str) -> tuple[str, ...]:
    return tuple(entry for entry in entries if entry != text)


def _without(signal: Signal, text: str) -> Signal:
    return Signal(
        open_goals=_others(signal.open_goals, text),
        stance="" if signal.stance == text else signal.stance,
        lessons=_others(signal.lessons, text),
        pointers=_others(signal.pointers, text),
        verified_facts=tuple(fact for fact in signal.verified_facts if fact.claim != text),
    )
