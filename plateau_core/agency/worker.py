"""What the loop asks of a worker, and what it gets back. Nothing here knows of any one agent."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Protocol


class Access(Enum):
    """What a worker may do in its folder. The worker must enforce it, not just ask for it."""

    NONE = "none"  # answer from the prompt alone, with no tools
    READ = "read"  # read and search
    EDIT = "edit"  # also edit files there, but run nothing
    WORK = "work"  # edit files there, and whatever else the user's own settings allow


class Fault(Enum):
    """Why a worker has no answer. Each kind gets its own treatment from the loop."""

    NO_ANSWER = "no answer"  # costs the item one attempt
    UNAVAILABLE = "unavailable"  # a rate limit or an outage: back off and ask again
    USAGE_LIMIT = "usage limit"  # wait for the reset, at no cost to the item
    OVER_BUDGET = "over budget"  # it spent the dollars that it was given
    LOGIN = "login"  # stops the run
    BROKEN = "broken"  # it cannot start at all: stops the run
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Assignment:
    """One task for one fresh worker."""

    prompt: str
    folder: Path
    access: Access = Access.READ
    schema: Mapping[str, Any] | None = None  # JSON Schema of the answer
    file: str = ""  # what the task is about, if it is one file
    max_usd: float | None = None  # the loop fills this in from what the run has left
    keep_transcript: bool = False
    may_edit: str = ""  # one file, relative to the folder, that is otherwise off limits

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder))  # a caller may give a `str`


@dataclass(frozen=True)
class Reply:
    """A worker's answer is a claim: the job's gate decides what it is worth."""

    answer: Mapping[str, Any] = field(default_factory=dict)
    fault: Fault | None = None
    detail: str = ""
    resets_at: float | None = None
    cost_usd: float = 0.0
    tokens: int = 0  # all that the worker read and wrote, none of which is carried
    usage: Mapping[str, Any] | None = None
    denied: tuple[str, ...] = ()  # tools that it was refused
    transcript: str = ""


class Worker(Protocol):
    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        """Do one assignment with no memory of any other. Return soon after `cancel` is set.

        With `jobs` above 1 this is called from several threads at once.
        """
        ...
