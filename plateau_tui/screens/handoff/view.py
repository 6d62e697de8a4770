"""A checkpoint that is due, a handoff that is staged, and the one under review."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from plateau_bridge.handoff.due import Due, checkpoint_due
from plateau_bridge.handoff.model import Handoff
from plateau_bridge.handoff.recheck import rechecked
from plateau_bridge.handoff.resume import relief_for
from plateau_bridge.handoff.session import session_facts
from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.sessions.curve import Curve, load_curve
from plateau_bridge.store.connection import reading
from plateau_core.checkpoint.freshness import freshness_of
from plateau_core.checkpoint.task_info import look_at
from plateau_core.errors import PlateauError
from plateau_core.settings.load import load_settings
from plateau_core.tasks.task import current_task
from plateau_tui import look
from plateau_tui.runtime.section import Alert, Need, Section, Trigger, ViewScope

_RANKS = {"required": 45, "advised": 65}
_LIMIT_RANK = 18
_NEWS_SECONDS = 600
_REST_FACTOR = 5


class DueSection(Section[tuple[Due, ...]]):
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.STORE | Trigger.TASK | Trigger.SESSION
    _curve: Curve | None = None
    _rested_at = 0.0

    def load(self, scope: ViewScope) -> tuple[Due, ...]:
        # Advice can wait: on a large tree, a busy session must not keep us measuring.
        self.stopping.wait(max(self._rested_at - time.monotonic(), 0))
        started = time.thread_time()
        due = self._due(scope)
        self._rested_at = time.monotonic() + (time.thread_time() - started) * _REST_FACTOR
        return due

    def _due(self, scope: ViewScope) -> tuple[Due, ...]:
        info, session = look_at(current_task(scope.root, scope.task_id)), scope.session or ""
        freshness = freshness_of(info, scope.clock())
        with reading(scope.root) as db:
            self._curve = load_curve(db, session, load_settings(scope.root, session), self._curve)
            return tuple(checkpoint_due(db, info, freshness, self._curve))

    def needs(self, view: tuple[Due, ...]) -> Iterable[Need]:
        for due in view[:1]:
            if not due.has_plan:  # a checkpoint would be one more idea to learn
                yield Need(f"time to hand off: {due.reason}", "handoff", _RANKS[due.level])
            elif due.level in _RANKS:
                yield Need(f"checkpoint {due.level}: {due.reason}", "checkpoint", _RANKS[due.level])


class LimitSection(Section[str]):
    """The offer of another agent, while a usage limit stops the session on screen."""

    wakes_on = Trigger.STATE | Trigger.STORE | Trigger.SESSION

    def load(self, scope: ViewScope) -> str:
        session, others = scope.session or "", []
        with suppress(PlateauError):  # Receipts reports a damaged store
            others = relief_for(scope.root, session, scope.clock())
        self.wakes_on = LimitSection.wakes_on | (Trigger.TICK if others else Trigger(0))
        if not others:
            return ""
        taker = others[0].title if len(others) == 1 else "another agent"
        return f"usage limit: hand over to {taker}"

    def needs(self, view: str) -> Iterable[Need]:
        return [Need(view, "hand-over", _LIMIT_RANK)] if view else []


@dataclass(frozen=True)
class Staged:
    words: str = ""
    waiting: bool = False
    taken_by: str = ""
    is_news: bool = False  # it was taken, or expired, in the last few minutes


class StagingSection(Section[Staged]):
    wakes_on = Trigger.STATE

    def load(self, scope: ViewScope) -> Staged:
        staging, now = read_staging(scope.root), scope.clock()
        if staging is None:
            return Staged()
        waiting = staging.is_waiting(now)
        is_news = not waiting and now - (staging.taken_at or staging.expires_at) < _NEWS_SECONDS
        self.wakes_on = Trigger.STATE | Trigger.TICK if waiting or is_news else Trigger.STATE
        return Staged(staging.describe(now), waiting, staging.taken_by, is_news)

    def needs(self, view: Staged) -> Iterable[Need]:
        if view.waiting:
            yield Need(view.words[:1].lower() + view.words[1:], "staged", 15, look.RUNNING)
        elif view.is_news and not view.taken_by:
            yield Need(view.words[:1].lower() + view.words[1:], "handoff", 66)

    def alerts(self, before: Staged, after: Staged) -> Iterable[Alert]:
        if after.taken_by and after.taken_by != before.taken_by:
            yield Alert("Handoff taken", f"{after.words}.", good=True)


@dataclass(frozen=True)
class HandoffReview:
    asked: Handoff
    handoff: Handoff
    context: int | None  # tokens in the session that it replaces


class ReviewSection(Section[HandoffReview | None]):
    """Its question is the handoff on screen, which is checked again whenever a file changes."""

    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.STORE
    on_demand = True

    def load(self, scope: ViewScope) -> HandoffReview | None:
        asked: Handoff | None = self.question
        if asked is None:
            return None
        context = session_facts(scope.root, asked.session).context
        return HandoffReview(asked, rechecked(scope.root, asked, scope.clock()), context)
