"""The plan last accepted in a host's plan mode, as the start of a plan with gates."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import list_sessions
from plateau_core.root import state_path
from plateau_core.tasks.task import Task
from plateau_core.text import clip

_SESSIONS_SEARCHED = 10
_NEWS_SECONDS = 3600


@dataclass(frozen=True)
class AcceptedPlan:
    text: str
    accepted_at: float

    @property
    def title(self) -> str:
        return clip(self.text.strip().partition("\n")[0].lstrip("# "), 60)

    def is_news(self, task: Task, now: float) -> bool:
        """Working without a plan is fine, so this lasts an hour, and not past a task's closing."""
        if now - self.accepted_at > _NEWS_SECONDS or os.path.lexists(task.plan_path):
            return False
        archive = state_path(task.root, "archive")
        return not os.path.isdir(archive) or os.path.getmtime(archive) < self.accepted_at


def accepted_plan(root: Path) -> AcceptedPlan | None:
    """From any recent session: accepting a plan may clear the context, and so start a new one."""
    with reading(root) as db:
        sessions = list_sessions(db, limit=_SESSIONS_SEARCHED)
    plans = [AcceptedPlan(each.plan, each.planned or 0.0) for each in sessions if each.plan]
    return max(plans, key=lambda plan: plan.accepted_at, default=None)
