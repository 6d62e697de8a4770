"""A handoff is a list of lines. Its text follows from them, so what is shown is what is sent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from plateau_core.errors import PlateauError
from plateau_core.redact import MASK, mask_personal, redact
from plateau_core.text import counted, inert

NEXT = "next action: "
MAX_CHARS = 8000
LINE_CHARS = 400
_MOST_OF_A_TOPIC = 80


class Kind(str, Enum):
    RESUME = "resume"
    WORKER = "worker"
    REVIEW = "review"


class Part(str, Enum):
    """In the order in which they are sent."""

    AIM = "aim"
    ASKED = "asked"
    REPORT = "report"
    SEEN = "seen"
    VERIFIED = "verified"
    STALE = "stale"
    ASSERTED = "asserted"
    READ = "read"
    HEADER = "header"


HEADINGS = {
    Part.ASKED: "## What the person said, oldest first",
    Part.REPORT: "## What the agent said (not checked)",
    Part.SEEN: "## Seen in the session, and not measured",
    Part.VERIFIED: "## Verified: measured by plateau just now",
    Part.STALE: "## Stale: check these before you rely on them",
    Part.ASSERTED: "## Notes by the agent or the person (not checked)",
    Part.READ: "## Read",
}
_INTRODUCTIONS = {
    Kind.RESUME: "# Saved state of earlier work in this project, for you to carry on from.",
    Kind.WORKER: "# A brief for one piece of work. Do it, run its checks, and do nothing else.",
    Kind.REVIEW: "# A package for an independent review. The implementer's reasons are left out.",
}


@dataclass(frozen=True)
class HandoffLine:
    """`key` names the measurement behind the line. `note` is for the person, and is never sent."""

    part: Part
    text: str
    key: str = ""
    essential: bool = False
    drifted: bool = False
    note: str = ""

    @property
    def topic(self) -> str:
        if self.text.startswith(">"):
            return "quotation"
        return self.key.partition(":")[0] or self.text.partition(":")[0][:20]

    @property
    def mark(self) -> str:
        """`live`, `stale`, `asserted` or `redacted`. What was only seen is not live."""
        if self.drifted or self.part is Part.STALE:
            return "stale"
        if MASK in self.text or "[email]" in self.text:
            return "redacted"
        return "live" if self.key and self.part is not Part.SEEN else "asserted"


def clean(text: str) -> str:
    """One line with no secret, personal data, control character or tag of ours."""
    return inert(mask_personal(redact(text))).replace("\n", " ").replace("\t", " ").strip()


def line(
    part: Part, text: str, key: str = "", *, essential: bool = False, limit: int = LINE_CHARS
) -> HandoffLine:
    """A line from anyone's words. An essential one is never cut, or left out for room."""
    words = clean(text)
    if not essential and len(words) > limit:
        words = words[: limit - 1] + "…"
    return HandoffLine(part, words, clean(key), essential)


@dataclass(frozen=True)
class Handoff:
    """`record` is the original's v=1 JSON. One that the original wrote has only header lines."""

    kind: Kind
    task: str
    session: str
    created: float
    lines: tuple[HandoffLine, ...]
    record: Mapping[str, object] = field(default_factory=dict)
    row: str = ""  # the piece of work that a worker's brief is for
    left_out: int = 0

    def rows(self) -> Iterator[HandoffLine | str]:
        """Every line of the text: a `Line`, or a tag or heading between them."""
        if any(each.part is not Part.HEADER for each in self.lines):
            yield from self._note()
        yield "<plateau_handoff v=1>"
        yield from self._of(Part.HEADER)
        yield "</plateau_handoff>"

    def _note(self) -> Iterator[HandoffLine | str]:
        yield f"<plateau_state kind={self.kind.value}>"
        yield _INTRODUCTIONS[self.kind]
        yield from self._of(Part.AIM)
        for part, heading in HEADINGS.items():
            if lines := self._of(part):
                yield heading
                yield from lines
        if self.left_out:
            yield f"# Left out for room: {counted(self.left_out, 'line')}. The files have them."
        yield "</plateau_state>"

    @property
    def subject(self) -> tuple[Kind, str, str]:
        return self.kind, self.task, self.session

    def _of(self, part: Part) -> list[HandoffLine]:
        return [each for each in self.lines if each.part is part]

    @property
    def text(self) -> str:
        return "\n".join(row if isinstance(row, str) else row.text for row in self.rows())

    def without(self, dropped: HandoffLine) -> Handoff:
        return replace(self, lines=tuple(each for each in self.lines if each is not dropped))


def fitted(handoff: Handoff) -> Handoff:
    """Within the limit. The longest topic loses a line first, so none is crowded out."""
    seen: Counter[str] = Counter()
    lines = []
    distinct = _distinct(handoff.lines)
    for each in sorted(distinct, key=lambda each: list(Part).index(each.part)):
        seen[each.topic] += 1
        if each.essential or seen[each.topic] <= _MOST_OF_A_TOPIC:
            lines.append(each)
    total = len(distinct) + handoff.left_out
    while True:
        candidate = replace(handoff, lines=tuple(lines), left_out=total - len(lines))
        if len(candidate.text) <= MAX_CHARS:
            return candidate
        lines.remove(_least_needed(lines))


def _distinct(lines: tuple[HandoffLine, ...]) -> list[HandoffLine]:
    """A person may well say "yes" twice."""
    first = {each: place for place, each in reversed(list(enumerate(lines)))}
    return [e for place, e in enumerate(lines) if e.part is Part.ASKED or first[e] == place]


def _least_needed(lines: list[HandoffLine]) -> HandoffLine:
    sizes: Counter[str] = Counter()
    for each in lines:
        if not each.essential:
            sizes[each.topic] += len(each.text)
    if not sizes:
        cause = f"the goal, next action and edited lines do not fit in {MAX_CHARS:,} characters"
        raise PlateauError(cause, fix="shorten them: they are never cut")
    longest = sizes.most_common(1)[0][0]
    spare = [each for each in lines if each.topic == longest and not each.essential]
    # The end of a conversation or a report matters most; a list has its best first.
    return spare[0] if spare[0].part is Part.ASKED or longest == "quotation" else spare[-1]


def next_action(words: str) -> HandoffLine:
    return line(Part.AIM, NEXT + words, essential=True)
