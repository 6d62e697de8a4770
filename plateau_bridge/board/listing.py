"""What the board says of a session, and in which order."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.board.activity import ENDED, STATES, WAITING, Activity
from plateau_bridge.board.digest import LIMITED, STALE
from plateau_bridge.model.hook_events import ANSWER
from plateau_bridge.sessions.turns import FAIL, OK, UNKNOWN
from plateau_core.repository import branch_at, main_checkout
from plateau_core.root import find_root

NEEDS_YOU, LIVE, EARLIER = range(3)
_HALTED = ("REVIEW", "BLOCKED", "STALLED")


@dataclass(frozen=True)
class Checkout:
    root: str
    repository: str  # its main checkout
    branch: str
    is_gone: bool

    @classmethod
    def around(cls, cwd: str) -> Checkout:
        """A folder of another system, or one that is gone and was in no repository, is itself."""
        root = find_root(cwd) if os.path.isabs(cwd) else cwd
        if not (os.path.isabs(root) and os.path.isdir(root)):
            return cls(cwd, cwd, "", is_gone=True)
        return cls(root, main_checkout(root), branch_at(root), is_gone=False)

    @property
    def project(self) -> str:
        path = Path(self.repository.replace("\\", "/"))
        return (path.parent if path.name.startswith(".bare") else path).name or self.repository

    @property
    def worktree(self) -> str:
        """Its name, or nothing for the main checkout."""
        return "" if self.root == self.repository else os.path.basename(self.root)

    @property
    def name(self) -> str:
        return f"{self.project} › {self.worktree}" if self.worktree else self.project


@dataclass(frozen=True)
class TaskSummary:
    """A checkout's approved task."""

    id: str
    label: str  # its state as people read it
    proof: str
    reason: str
    passing: int
    gates: int

    @property
    def is_halted(self) -> bool:
        return self.label in _HALTED


@dataclass(frozen=True)
class ChecksSummary:
    """A checkout's standing checks, and what they said of one session's last stop."""

    outcomes: tuple[tuple[str, str], ...]  # each command, and its gate state
    verdict: str = ""  # as people read it
    reason: str = ""
    question: str = ""  # that the agent was let wait on

    @property
    def waits_for(self) -> str:
        is_stuck = self.verdict == "STALLED" and any(end != "pass" for _, end in self.outcomes)
        return f"{self.verdict}: {self.reason}" if is_stuck else self.question


@dataclass(frozen=True)
class ListedSession:
    id: str
    host: str
    title: str
    checkout: Checkout
    activity: Activity
    updated: float
    last_words: str = ""
    context: int | None = None
    cost: float | None = None
    checks: tuple[tuple[str, str], ...] = ()  # command and outcome, newest first
    task: TaskSummary | None = None
    standing: ChecksSummary | None = None
    # It is the last to have worked on a task that waits for a person, or its checks wait for one.
    is_halted: bool = False

    @property
    def tier(self) -> int:
        if self.is_halted or self.activity.state == WAITING:
            return NEEDS_YOU
        return EARLIER if self.activity.state == ENDED else LIVE

    @property
    def waiting_for(self) -> str:
        """The question or the command itself, where it is known."""
        activity = self.activity
        if activity.state == WAITING:
            return activity.subject or ("an answer" if activity.awaits == ANSWER else "permission")
        if self.is_halted and self.standing and self.standing.waits_for:
            return self.standing.waits_for
        return f"{self.task.label}: {self.task.reason}" if self.task and self.is_halted else ""

    @property
    def is_limited(self) -> bool:
        return self.last_words == LIMITED

    @property
    def check_outcome(self) -> str:
        """The worst of the checks that no edit has followed; stale if one has followed them all."""
        outcomes = {outcome for _, outcome in self.checks}
        return next((each for each in (FAIL, OK, UNKNOWN, STALE) if each in outcomes), "")


def in_board_order(sessions: Iterable[ListedSession]) -> tuple[ListedSession, ...]:
    """By tier, repository and worktree. Each group stands where its most pressing session would."""
    pressing = sorted(
        sessions,
        key=lambda each: (
            each.activity.is_guess,
            STATES.index(each.activity.state),
            -each.updated,
            each.id,
        ),
    )
    repositories: dict[tuple[int, str], int] = {}
    worktrees: dict[tuple[int, str], int] = {}

    def place(session: ListedSession) -> tuple[int, int, int]:
        tier, checkout = session.tier, session.checkout
        return (
            tier,
            repositories.setdefault((tier, checkout.repository), len(repositories)),
            worktrees.setdefault((tier, checkout.root), len(worktrees)),
        )

    return tuple(sorted(pressing, key=place))
