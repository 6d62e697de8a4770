"""What a request's words show of it. The patterns know English only."""

from __future__ import annotations

import re
from itertools import groupby

from plateau_core.text import clip

_SHORTEST_REQUEST = 16  # "yes, go ahead" says nothing to a session that was not there
_WIDE_LETTER = "[\u2e80-\ud7af]"
_GOING_ON = (
    r"(?i)\b(?:yes|yeah|yep|ok|okay|sure|nice|great|perfect|good|thanks?|you|please|pls|go|ahead"
    r"|on|proceed|continue|carry|keep|going|do|it|that|this|with|both|next|now|try|again|looks"
    r"|sounds|what'?s|left|so|and|the|work|from|handoff|where|off|lgtm|let'?s|all|of|them)\b"
    r"|\b(?:phase|step)\b|[\W\d]"
)
# Only how a sentence opens: a search for such words anywhere finds mostly other things.
_FORBIDDING = (
    r"(?i)(?:^|[.!;\n]\s+|,\s+(?:but|and)\s+)(?:(?:please|pls|also|but|and|no),? )*"
    r"(?:(?:don['’]?t|do not)(?! (?:know|think|see|understand|forget|worry|we|you|I)\b)"
    r"|never(?! mind)|avoid|no more|stop(?= \w+ing)"
    r"|no(?= (?!problem|worries|idea|need|thank)\w{4,}(?: \w+)?(?:[.!]|$))) "
)
_QUESTION = r"(?i)(?:are|is|was|did|does|why|what|how|where|which)\b[^.\n]{0,120}\?"
_PROSE = r"[^\W\d_]|[ ,.'’?!，。、]"
_LOG_LINE = r"\s+at |\s*(?:-H |[\w.-]+: ?[{\[]|\[?\d\d)|(?:[a-z_]+ +)?[a-z_]+: "
_TROUBLE = r"(?i)error|fail|cannot|exception|panic"
_SHORTEST_PASTE = 3  # lines


def says_something(request: str) -> bool:
    """Whether it means anything without the message that it answers."""
    words = request[:400].strip()
    if re.fullmatch(r"(?s)/\S+|<.*>", request.strip()):
        return False
    if forbids(words):
        return True
    size = len(words) + len(re.findall(_WIDE_LETTER, words))
    return size >= _SHORTEST_REQUEST and len(re.sub(_GOING_ON, "", words)) > 3


def forbids(request: str) -> bool:
    """For a label, and for what to keep longest. The request is always given whole."""
    return re.search(_FORBIDDING, request[:600]) is not None


def from_the_ban(request: str) -> str:
    """From the words that forbid, for a row that has no room for what comes before them."""
    found = re.search(_FORBIDDING, request[:600])
    return request[found.start() :].lstrip(".!;, \n") if found else request


def is_an_order(request: str) -> bool:
    """Neither a question about the work nor only something pasted."""
    rows = filter(str.strip, request.split("\n"))
    return not re.match(_QUESTION, request) and not all(map(_looks_pasted, rows))


def without_pastes(request: str) -> str:
    """Each run of log, code or markup gives way to its first error, and its length."""
    kept: list[str] = []
    for is_pasted, run in groupby(filter(str.strip, request.split("\n")), _looks_pasted):
        rows = list(run)
        if is_pasted and len(rows) >= _SHORTEST_PASTE:
            error = next((f", with: {clip(r, 160)}" for r in rows if re.search(_TROUBLE, r)), "")
            rows = [f"[{len(rows)} pasted lines{error}]"]
        kept += rows
    return "\n".join(kept)


def _looks_pasted(row: str) -> bool:
    if row.startswith(("#", "- ", "* ")) or re.match(r"\d+\. ", row):
        return False
    packed = " ".join(row.split())
    is_prose = len(re.findall(_PROSE, packed)) >= 0.85 * len(packed)
    return not is_prose or re.match(_LOG_LINE, row) is not None
