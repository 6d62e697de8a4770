"""What one run of a host without a terminal came to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from plateau_core.agency.worker import Fault


@dataclass(frozen=True)
class HeadlessResult:
    """`fault` is None when the model answered. Cost and tokens count either way."""

    text: str = ""
    structured: Mapping[str, Any] | None = None
    fault: Fault | None = None
    detail: str = ""  # one redacted line on the fault
    resets_at: float | None = None  # when a usage limit lifts, if it says
    session: str = ""
    cost_usd: float = 0.0
    tokens: int = 0
    usage: Mapping[str, Any] = field(default_factory=dict)
    denied: tuple[str, ...] = ()  # the tool of each call that was refused
    transcript: str = ""
