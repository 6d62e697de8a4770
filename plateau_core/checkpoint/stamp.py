"""What was measured when a checkpoint was written: one readable line in current-state.md."""

from __future__ import annotations

import re
from dataclasses import dataclass

_DIGITS = 12
_FORMAT = re.compile(r"commit (\w+), content (\w+), plan (\w+)")


@dataclass(frozen=True)
class Stamp:
    commit: str
    content: str
    plan: str

    def __str__(self) -> str:
        return f"commit {self.commit}, content {self.content}, plan {self.plan}"


def short(digest: str | None) -> str:
    return digest.removeprefix("sha256:")[:_DIGITS] if digest else "none"


def parse_stamp(text: str) -> Stamp | None:
    match = _FORMAT.match(text)
    return Stamp(*match.groups()) if match else None
