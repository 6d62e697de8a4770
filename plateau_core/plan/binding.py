"""What an approval binds. On the hook path, since the guard watches for drift."""

from __future__ import annotations

from plateau_core.files import decode, hash_bytes

TICKS = "xX✓✔✅"
BOX = rf"\[([ {TICKS}~/-]?)\]"  # Models mark work in progress with the last three.
_TICK = r"(?m)^([^\S\n]*(?:(?:[-*+•]|\d{1,9}[.)])[^\S\n]*)?)" + BOX


def bound_text(text: str) -> str:
    """A plan's text with every box open, so that ticking one is not drift."""
    import re

    return re.sub(_TICK, r"\1[ ]", text).rstrip() + "\n"


def plan_hash(data: bytes, exact_bytes: bool) -> str:
    """PlanGate binds the raw bytes. Our own layout ignores ticks, the encoding and line ends."""
    return hash_bytes(data if exact_bytes else bound_text(decode(data)).encode())
