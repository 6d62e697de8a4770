"""Whether an agent's last message leaves the person with a question."""

from __future__ import annotations

import re

from plateau_core.fences import Place, places_of
from plateau_core.redact import redact
from plateau_core.text import clip

_LAST_CHARS = 20_000
_LAST_LINES = 2  # of prose: a question is often followed by one more remark
_SHOWN_CHARS = 240
_OPTION = re.compile(r"[-*+•|]\s|\W{0,2}(?:\d{1,2}|[A-Za-z])[.)]\W{0,2}\s|\W{0,2}Option \w")
_CODE = re.compile(r"`[^`]*`")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!etc\.)\s+|(?<=[。！？])")
_PROMPT = re.compile(r"[A-Z][a-z ]{0,60}\?")
_ASKS = re.compile(
    r"[?？؟][*_)\s]*$"
    r"|\b(?:let me know|tell me|say) (?:which|whether)\b"
    r"|\b(?:let me know|tell me) (?:what|how|where|when|once|and I)\b"
    r"|\b(?:let me know|tell me) if (?:I should|you(?: want|'d like| would like) me to)\b"
    r"|\byour call\b|\b(?:say|give) the word\b|\b(?:when|once|until) you (?:confirm|decide)\b"
    r"|\bplease (?:confirm|choose|pick|decide|clarify|advise|provide|specify|tell me)\b"
    r"|\b(?:need|waiting (?:for|on)|awaiting) your\b",
    re.IGNORECASE,
)


def question_in(message: str) -> str:
    """The sentence that asks, fit to show; nothing if the message does not end by asking."""
    prose = 0
    for line in reversed(_own_lines(message[-_LAST_CHARS:])):
        asking = [s for s in _SENTENCE_END.split(line) if _ASKS.search(_CODE.sub("", s))]
        if asking:
            return clip(" ".join(asking).replace("**", ""), _SHOWN_CHARS)
        prose += not _OPTION.match(line)
        if prose > _LAST_LINES:
            break
    return ""


def _own_lines(message: str) -> list[str]:
    """Less code and quotations, but for a `Proceed?` that ends a closing block."""
    lines = redact(message).rstrip().splitlines()
    places = places_of(lines)
    outside = [line for line, place in zip(lines, places, strict=True) if place is Place.TEXT]
    if places[-2:] == [Place.FENCE] * 2 and _PROMPT.fullmatch(lines[-2]):
        outside.append(lines[-2])
    return [line for line in map(str.strip, outside) if line and not line.startswith(">")]
