"""The diff that the screen asked for, with the person's marks and comments."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.review.closing import kept_changes
from plateau_bridge.review.spans import ChangeReader, ChangeSet, Span
from plateau_bridge.review.turns import ChangingTurn
from plateau_bridge.store.connection import reading
from plateau_core.changes.comments import LineComment, read_comments
from plateau_core.changes.marks import read_marks
from plateau_core.errors import PlateauError, Problem
from plateau_core.git import branch_point
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_tui.runtime.section import Section, Trigger, ViewScope


@dataclass(frozen=True)
class KeptDiff:
    """A patch file: a closed task's, or a run's step's."""

    path: Path
    title: str


@dataclass(frozen=True)
class ChangesView:
    asked: Span | KeptDiff
    changes: ChangeSet
    marks: tuple[str, ...] = ()  # one for each file
    comments: tuple[LineComment, ...] = ()
    is_done: bool = False
    # Kept here, so that a mistyped revision is no problem of the whole app's.
    fault: Problem | None = None


class ChangesSection(Section[ChangesView]):
    wakes_on = Trigger.SOURCE | Trigger.STATE | Trigger.STORE | Trigger.SESSION | Trigger.TASK
    on_demand = True

    def load(self, scope: ViewScope) -> ChangesView:
        asked = self.question or Span()
        try:
            return _view(scope, asked)
        except PlateauError as error:
            fault = error.problem.relative_to(scope.root)
            # The project's own path says nothing here, and would push the cause out of sight.
            fault = Problem("", fault.message) if fault.file == str(scope.root) else fault
            return ChangesView(asked, ChangeSet(""), fault=fault)


def _view(scope: ViewScope, asked: Span | KeptDiff) -> ChangesView:
    is_done = False
    if isinstance(asked, KeptDiff):
        changes = kept_changes(asked.path, asked.title)
    else:
        status = task_status(current_task(scope.root, scope.task_id))
        is_done = status.state is State.DONE
        with reading(scope.root) as db:
            changes = ChangeReader(db, status, scope.session).read(asked)
    marks = read_marks(scope.root)
    states = tuple(map(marks.state_of, changes.files))
    return ChangesView(asked, changes, states, tuple(read_comments(scope.root)), is_done)


@dataclass(frozen=True)
class Starts:
    """Where a diff could begin."""

    is_approved: bool
    branch: str  # the main one, if this branch has left it
    fork: str
    turns: tuple[ChangingTurn, ...]  # those that changed something, newest first


def starts_for(scope: ViewScope) -> Starts:
    status = task_status(current_task(scope.root, scope.task_id))
    with reading(scope.root) as db:
        turns = ChangeReader(db, status, scope.session).turns
    branch, fork = branch_point(scope.root) or ("", "")
    changing = tuple(turn for turn in reversed(turns) if turn.files)
    return Starts(status.approval is not None, branch, fork, changing)
