"""A section: one part of what is on disk, loaded into an immutable view for the screen."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from plateau_core.errors import Problem
from plateau_tui import look
from plateau_tui.runtime.head_start import HeadStart

View = TypeVar("View")


class Trigger(Flag):
    """A reason to look again."""

    STATE = auto()
    """`.plateau/` (less its databases), the authority record or a host's settings."""
    SOURCE = auto()
    """A file of the project, PlanGate's task folders included, or the branch."""
    RUNS = auto()
    """`qa-artifacts/`."""
    TRANSCRIPTS = auto()
    DATABASE_FILES = auto()
    """A database's file was touched, which even a reader does. Wake on `STORE` instead."""
    STORE = auto()
    """Something was committed to the receipt store, or the store was replaced."""
    TASK = auto()
    """`ViewScope.task_id`."""
    SESSION = auto()
    """`ViewScope.session` or `ViewScope.pinned`."""
    TICK = auto()
    """Five seconds passed. Only for loads that cost next to nothing."""


EVERYTHING = ~Trigger(0)


@dataclass(frozen=True)
class ViewScope:
    """What the person is looking at."""

    root: Path
    task_id: str | None = None
    session: str | None = None
    """The pinned session, else the newest; None while there is none."""
    pinned: bool = False
    clock: Callable[[], float] = time.time
    head_starts: dict[str, HeadStart] = field(default_factory=dict, compare=False)

    def take_head_start(self, name: str) -> Any:
        """What was worked out while the app started, if anything, for the first to ask."""
        started = self.head_starts.pop(name, None)
        return started and started.result()


@dataclass(frozen=True)
class Need:
    """Something that waits for the person. The one with the lowest rank is shown first."""

    text: str
    open: str
    """The id of an action."""
    rank: int = 50
    mark: look.Mark = look.ALERT
    about: Hashable = None
    """Given to the action: which gate, say."""


@dataclass(frozen=True)
class Badge:
    """A few words in the header."""

    text: str
    tone: str = look.MUTED
    order: int = 50
    short: str = ""
    """Shown instead when the header is tight."""
    priority: int = 50
    """When even the short forms do not fit, the lowest goes first."""
    filled: bool = False
    action: str = ""
    """The id of the action that a click runs."""


@dataclass(frozen=True)
class Alert:
    """News that rings the terminal."""

    title: str
    text: str
    good: bool = False


OUTDATED = Alert("", "")
"""In place of news: the last is no longer true, so its notice must go."""


class Section(Generic[View]):
    """Subclass it in a feature's `view.py`. Every method runs in the section's own thread.

    One instance lives as long as the app, so it may keep a connection or a cache. A view that
    equals the last one is dropped. A `load` that raises becomes a problem in this section alone.
    """

    wakes_on: Trigger
    """`load` may change it, say to tick only while something runs."""
    on_demand: ClassVar[bool] = False
    """Loaded only while a widget follows it."""
    reports_in: ClassVar[str] = ""
    """The `place` of a pane that shows this section's problems beside its own."""
    question: Any = None
    """What a widget last asked for with `Feed.ask`: a page, say, or a filter."""

    def __init__(
        self,
        publish: Callable[[View], None],
        announce: Callable[[Trigger], None],
        stopping: threading.Event,
    ) -> None:
        self.publish = publish
        """Show a view from the middle of a long load."""
        self.announce = announce
        """Wake other sections."""
        self.stopping = stopping

    def load(self, scope: ViewScope) -> View:
        raise NotImplementedError

    def problems(self, view: View) -> Iterable[Problem]:
        return ()

    def needs(self, view: View) -> Iterable[Need]:
        return ()

    def badges(self, view: View) -> Iterable[Badge]:
        return ()

    def alerts(self, before: View, after: View) -> Iterable[Alert]:
        return ()

    def close(self) -> None:
        """The app is ending."""
