"""Whether a reply says that the work is done, or that the tests pass."""

from __future__ import annotations

import re
from functools import lru_cache

from plateau_core.fences import prose_and_code

_CODE = re.compile(r"`+[^`\n]*`+")
_SENTENCE = re.compile(r"[^.!?\n;—]+[.!?]?")
_PASSING = re.compile(
    r"(?i)\b(?:tests?|specs?|suite|checks?|builds?|typecheck|lint)\b[^,]{0,30}?"
    r"\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed))\b|\ball (?:\d+ )?(?:green|pass(?:ing|ed)?)\b"
)
_DONE = re.compile(
    r"(?i)^\W*(?:all |that's |it's )?(?:done|fixed|finished|implemented|completed?|resolved)\b"
    r"|\b(?:is|are|been|now|all|fully|successfully|I've|I have) (?:now |fully |successfully )?"
    r"(?:done|fixed|finished|implemented|completed?|resolved)\b"
    r"|\b(?:complete|done|fixed|implemented)\W*$|\bnow works\b|\bworks now\b"
)
_HEDGED = re.compile(
    r"(?i)\?$|n't\b|\b(?:not|never|if|once|when|until|unless|before|whether|should|would|will"
    r"|let me|make sure|verify|ensure|partly|partially|almost|nearly)\b|(?<!0 )(?<!no )\bfail"
)


@lru_cache(maxsize=1024)
def claim_in(reply: str) -> str:
    """ "tests pass", "done" or nothing. It knows English only."""
    prose, _ = prose_and_code(reply)
    sentences = _SENTENCE.findall(_CODE.sub("code", prose))
    stated = [each for each in map(str.strip, sentences) if not _HEDGED.search(each)]
    if any(map(_PASSING.search, stated)):
        return "tests pass"
    return "done" if any(map(_DONE.search, stated)) else ""
