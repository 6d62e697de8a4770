"""What the main screen shows of the repository's other worktrees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from plateau_bridge.board.activity import ENDED, IDLE, WAITING
from plateau_bridge.board.listing import Checkout, ListedSession, TaskSummary
from plateau_bridge.board.project import with_hooked
from plateau_bridge.board.survey import Survey
from plateau_bridge.board.task_watch import ChecksWatch, TaskWatch
from plateau_bridge.sessions.attention import live_agents
from plateau_core.repository import worktrees_of
from plateau_core.root import authority_home, is_inside
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.section import Alert, Badge, Need, Section, Trigger, ViewScope

_WAITING_RANK, _HALTED_RANK = 6, 70
_SLICE_SECONDS = 0.5


@dataclass(frozen=True)
class WorktreesView:
    elsewhere: tuple[ListedSession, ...] = ()
    """The sessions of the other worktrees, the most pressing first."""
    waiting: tuple[ListedSession, ...] = ()
    """Those of them that wait or are stuck, and any here that wait though no hook has said so."""
    halted: tuple[tuple[Checkout, TaskSummary], ...] = ()
    here: str = ""
    has_own: bool = False


class WorktreesSection(Section[WorktreesView]):
    wakes_on = Trigger.TRANSCRIPTS | Trigger.STATE | Trigger.TICK
    _survey: Survey | None = None

    def load(self, scope: ViewScope) -> WorktreesView:
        if self._survey is None:
            self._survey, self._tasks = Survey(scope.root, scope.clock), TaskWatch()
            self._checks = ChecksWatch()
        self._survey.look()
        while self._survey.unread and not self.stopping.is_set():
            self._survey.work(_SLICE_SECONDS)
        here = str(scope.root)
        others = [
            Checkout.around(root)
            for root in worktrees_of(here)
            if root != here and not is_inside(authority_home(), root)
        ]
        sessions = self._survey.sessions()
        # Less what changes at each of their steps, so that the screen rests while they work.
        sessions = tuple(map(_steady, with_hooked(scope.root, sessions) if others else sessions))
        waiting = [s for s in sessions if s.activity.state == WAITING and not s.activity.is_guess]
        hooked = {a.session for a in live_agents(scope.root) if a.is_held_up} if waiting else set()
        for checkout in others:
            self._tasks.look_at(checkout)
        tasks = ((checkout, self._tasks.of(checkout.root)) for checkout in others)
        elsewhere = tuple(each for each in sessions if each.checkout.root != here)
        return WorktreesView(
            elsewhere,
            (*(each for each in waiting if each.id not in hooked), *self._stuck(elsewhere)),
            tuple((checkout, task) for checkout, task in tasks if task and task.is_halted),
            here,
            any(each.checkout.root == here for each in sessions),
        )

    def _stuck(self, sessions: Iterable[ListedSession]) -> Iterator[ListedSession]:
        """Those that the standing checks let go with a failure, or with a question."""
        for session in (each for each in sessions if each.activity.state == IDLE):
            self._checks.look_at(session.checkout)
            standing = self._checks.of(session.checkout.root, session.id)
            if standing and standing.waits_for:
                yield replace(session, standing=standing, is_halted=True)

    def needs(self, view: WorktreesView) -> Iterable[Need]:
        for session in view.waiting:
            yield Need(_waits(session, view.here), "open-session", _WAITING_RANK, about=session)
        for checkout, task in view.halted:
            words = f"{_place(checkout)} is at {task.label}: {task.reason}"
            yield Need(words, "open-worktree", _HALTED_RANK, about=checkout)

    def badges(self, view: WorktreesView) -> Iterable[Badge]:
        """The live ones; or, if none has run here, any, so that an empty screen is explained."""
        live = [each for each in view.elsewhere if each.activity.state != ENDED]
        if shown := live or (() if view.has_own else view.elsewhere):
            places = {each.checkout for each in shown}
            where = _place(shown[0].checkout) if len(places) == 1 else "other worktrees"
            words = f"{counted(len(shown), 'session')} in {where}"
            short = f"{len(shown)} {'elsewhere' if view.has_own else 'in ' + where}"
            yield Badge(words, look.INFO, 70, short, 45 if view.has_own else 75, action="board")

    def alerts(self, before: WorktreesView, after: WorktreesView) -> Iterable[Alert]:
        known = {session.id for session in before.waiting}
        for session in after.waiting:
            if session.id not in known:
                yield Alert("Waiting", _waits(session, after.here))
        for checkout, task in after.halted:
            if checkout.root not in {each.root for each, _ in before.halted}:
                yield Alert(task.label, f"{_place(checkout)}: {task.reason}")


def _steady(session: ListedSession) -> ListedSession:
    activity = session.activity
    if activity.state != WAITING:
        activity = replace(activity, subject="")
    return ListedSession(session.id, session.host, session.title, session.checkout, activity, 0)


def _place(checkout: Checkout) -> str:
    return f"worktree {checkout.worktree}" if checkout.worktree else "the main checkout"


def _waits(session: ListedSession, here: str) -> str:
    who = "the agent" if session.checkout.root == here else _place(session.checkout)
    return f"{who} is waiting: {session.waiting_for}"
