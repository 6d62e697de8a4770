"""One line of `plateau doctor`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["PASS", "WARN", "FAIL", "SKIP"]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str

    def __str__(self) -> str:
        return f"{self.status}: {self.name}: {self.detail}"
