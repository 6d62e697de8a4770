"""What the loop asks of a job: its items, the task for each, and the gate that judges a reply."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plateau_core.agency.contract import contract
from plateau_core.agency.model import Ending, Item, Verdict
from plateau_core.agency.progress import Progress, Record
from plateau_core.agency.worker import Assignment, Reply
from plateau_core.errors import StrPath
from plateau_core.signal.model import Signal
from plateau_core.text import inert


@dataclass(frozen=True)
class Step:
    """One attempt at one item."""

    number: int
    item: Item
    carried: str = ""  # the signal as text, measured just now
    feedback: str = ""  # why the item is not covered yet
    cancel: threading.Event = field(default_factory=threading.Event)

    def prompt(self, task: str) -> str:
        """The worker's contract, the signal, this one task, and nothing else."""
        blocks = {"carried": self.carried, "task": task, "last_check": self.feedback}
        filled = [
            f"<plateau_{name}>\n{inert(text)}\n</plateau_{name}>"
            for name, text in blocks.items()
            if text
        ]
        return "\n\n".join([contract("worker"), *filled])


class Job(ABC):
    """Subclass this and write the first three methods. The rest are optional.

    `assign` and `judge` run on other threads. If a driver is killed while judging, the next one
    judges the same reply again, so `judge` must be safe to repeat. A `PlateauError` from any
    method ends the run as failed, and it can be resumed.
    """

    # False sends even a worker that gave no answer to `judge`, since its edits may still pass.
    needs_answer = True

    def __init__(self, root: StrPath) -> None:
        self.root = Path(root)  # facts are measured here

    @abstractmethod
    def items(self) -> Sequence[Item]: ...

    @abstractmethod
    def assign(self, step: Step) -> Assignment: ...

    @abstractmethod
    def judge(self, step: Step, reply: Reply) -> Verdict: ...

    def first_signal(self) -> Signal:
        return Signal()

    def start(self, progress: Progress) -> None:  # noqa: B027
        """Called before any step, with what earlier drivers of this run did."""

    def survey(self, progress: Progress, cancel: threading.Event) -> Mapping[str, Verdict]:
        """Measure items without a worker: at the start, and whenever none is left to pick."""
        return {}

    def is_ready(self, item: Item, progress: Progress) -> bool:
        """False holds back an item that must wait for others."""
        return True

    def recorded(self, record: Record) -> None:  # noqa: B027
        """Called once a step is on disk."""

    def finish(self, progress: Progress, ending: Ending) -> Ending:
        """Called however the run ends. It may restate the ending."""
        return ending
