"""Questions about what a session has seen, with their answers, and how a reply is graded."""

from __future__ import annotations

import itertools
import os
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from sqlite3 import Connection

from plateau_bridge.ledger.notes import digest
from plateau_bridge.ledger.row import AGE_LIMITS, EXACT, FUZZY, WRONG, age_bucket
from plateau_bridge.model.events import EDIT
from plateau_bridge.store.memory_tables import ERROR, SYMBOL
from plateau_core.fences import fence_mark
from plateau_core.redact import MASK

_FUZZY_SHARE = 0.6
# Words of the answer that the question does not give away. Anyone can guess `defp load do`.
_FEWEST_UNTOLD = {"read": 3, "exec": 2, "decided": 1}
_INSTRUCTION = "Answer from memory, on one line and with nothing else. If unsure, say UNKNOWN."


@dataclass(frozen=True)
class ProbeQuestion:
    kind: str  # what it is about: something `read`, an `exec`, or something `decided`
    text: str
    expected: str
    age: int = 0
    crossed: int = 0

    @property
    def id(self) -> str:
        return digest(self.text)

    @property
    def prompt(self) -> str:
        return f"{_INSTRUCTION}\n{self.text}"


def next_question(db: Connection, session: str, asked: Collection[str]) -> ProbeQuestion | None:
    """The oldest unasked fact of the age whose turn it is, else of the next age that has one."""
    ages = len(AGE_LIMITS) + 1
    unasked = [each for each in _questions(db, session) if each.id not in asked]
    return min(unasked, key=lambda each: (age_bucket(each.age) - len(asked)) % ages, default=None)


def grade(question: ProbeQuestion, answer: str) -> str:
    said, expected = _normal(answer), _normal(question.expected)
    if said == expected:
        return EXACT
    if question.kind == "decided":
        return FUZZY if os.path.basename(expected) in said else WRONG
    # Words that the question itself supplies show nothing.
    wanted = _words(expected) - _words(question.text)
    return FUZZY if wanted and len(wanted & _words(said)) >= _FUZZY_SHARE * len(wanted) else WRONG


def _questions(db: Connection, session: str) -> Iterator[ProbeQuestion]:
    """Oldest first. One with two answers, as when two files define a name, is left out."""
    timeline = _Timeline(db, session)
    rows = db.execute(
        """SELECT k.kind, k.path, k.name, k.text, coalesce(k.command, ''), r.kind, r.time
        FROM knowledge k JOIN receipts r ON r.id = k.last_receipt
        WHERE k.session = ? AND k.kind IN (?, ?) AND r.agent_id = '' ORDER BY r.id""",
        (session, SYMBOL, ERROR),
    )
    by_text: dict[str, list[ProbeQuestion]] = {}
    for kind, path, name, line, command, how, time in rows:
        if kind == ERROR:
            about = ("exec", f"What error line did `{command}` print?", line)
        elif how == EDIT:
            about = ("decided", f"In which file did you write `{name}`?", path)
        else:
            about = ("read", f"Quote the line that defines `{name}` in {path}.", line)
        by_text.setdefault(about[1], []).append(ProbeQuestion(*about, *timeline.since(time)))
    for question, *rivals in by_text.values():
        is_whole = MASK not in question.expected and not question.expected.endswith("…")
        untold = _words(question.expected) - _words(question.text)
        if is_whole and not rivals and len(untold) >= _FEWEST_UNTOLD[question.kind]:
            yield question


class _Timeline:
    def __init__(self, db: Connection, session: str) -> None:
        steps = db.execute(
            "SELECT time, context FROM steps WHERE session = ? AND agent_id = '' ORDER BY position",
            (session,),
        ).fetchall()
        self._times = [time for time, _ in steps]
        growth = (max(now - before, 0) for (_, before), (_, now) in itertools.pairwise(steps))
        self._grown = [0, *itertools.accumulate(growth)]
        query = "SELECT time FROM compactions WHERE session = ? ORDER BY time"
        self._compactions = [time for (time,) in db.execute(query, (session,))]

    def since(self, time: float) -> tuple[int, int]:
        """Tokens added to the context, and compactions, after the step that first saw this."""
        step = min(bisect_right(self._times, time), len(self._grown) - 1)
        crossed = len(self._compactions) - bisect_right(self._compactions, time)
        return self._grown[-1] - self._grown[step], crossed


def _normal(text: str) -> str:
    unfenced = "\n".join(line for line in text.split("\n") if not fence_mark(line))
    return " ".join(unfenced.lower().replace("`", "").split()).rstrip(" .:;{")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
