"""The form of one line of the index: `[r40] error KeyError → open (detail) ×3 ★ ◉`."""

from __future__ import annotations

import re

from plateau_bridge.memory.freshness import GONE, STALE
from plateau_core.redact import mask_personal, redact
from plateau_core.text import inert, one_line

ASKED_FOR, CARRIED, CHANGED = "★", "◉", "✎"
WARNINGS = {STALE: "[stale]", GONE: "[stale: file gone]"}


def index_line(
    receipt: int,
    subject: str,
    outcome: str = "",
    detail: str = "",
    *,
    uses: int = 1,
    freshness: str = "",
    marks: tuple[str, ...] = (),
) -> str:
    parts = (
        f"[r{receipt}] {subject}",
        f"→ {outcome}" if outcome else "",
        f"({detail})" if detail else "",
        f"×{uses}" if uses > 1 else "",
        WARNINGS.get(freshness, ""),
    )
    return " ".join(filter(None, (safe(" ".join(filter(None, parts))), *marks)))


def safe(text: str) -> str:
    """Stored text can start no line, close no tag, forge no mark and name no person."""
    text = redact(text)  # the release that stored it may have known fewer secrets
    if "<" in text or not text.isprintable():
        text = inert(one_line(text))
    if "@" in text or re.search(r"(?<![\w.])/", text):
        text = mask_personal(text)
    return text.replace(ASKED_FOR, "*").replace(CARRIED, "o").replace(CHANGED, "e")
