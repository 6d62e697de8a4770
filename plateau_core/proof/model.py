"""What proof finds."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Evidence(str, Enum):
    """What one passing command shows."""

    SHOWN = "shown"  # It fails without the work.
    KEPT = "kept"  # It passes either way.
    UNKNOWN = "unknown"

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, order=True)
class Finding:
    """One reason to doubt a pass. `line` is in the present file, or the old one if it is gone."""

    kind: str
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "file": self.file, "line": self.line, "message": self.message}


@dataclass(frozen=True)
class FileChange:
    """One text file that differs from the baseline. None is no such file."""

    path: str
    old: str | None
    new: str | None
