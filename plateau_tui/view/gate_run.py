"""A verification that this app started, as far as it has got."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plateau_core.plan.model import Row

_KEPT_CHARS = 16_000


@dataclass(frozen=True)
class Running:
    """The command that runs now, and the gates that share it."""

    ids: tuple[str, ...] = ()
    started: float = 0.0
    output: str = ""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class GateRun:
    """The verifying thread replaces `now`; the screen only reads it."""

    def __init__(self) -> None:
        self.now = Running()
        self.cancel = threading.Event()

    def on_start(self, rows: Sequence[Row]) -> None:
        self.now = Running(tuple(row.id for row in rows), time.monotonic())

    def on_output(self, text: str) -> None:
        self.now = replace(self.now, output=(self.now.output + text)[-_KEPT_CHARS:])
