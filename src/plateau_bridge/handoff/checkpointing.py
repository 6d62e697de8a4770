"""A checkpoint begun from a session's work."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_bridge.handoff.session import agent_notes
from plateau_core.checkpoint.draft import Checkpoint, draft_checkpoint
from plateau_core.checkpoint.save import Originals, Update, prepare_update, read_originals
from plateau_core.checkpoint.situation import Situation, look_at
from plateau_core.tasks.task import Task


@dataclass(frozen=True)
class Draft:
    situation: Situation
    checkpoint: Checkpoint
    originals: Originals

    @property
    def goal_is_the_plans(self) -> bool:
        return self.situation.task.is_plangate and bool(self.situation.contents.goal)

    def update(self, checkpoint: Checkpoint, now: float) -> Update:
        """What saving `checkpoint` would write. Gates are looked at again: a form can stay open."""
        return prepare_update(look_at(self.situation.task), checkpoint, self.originals, now)


def begin_checkpoint(task: Task, session: str | None) -> Draft:
    originals = read_originals(task)
    situation = look_at(task)
    notes = agent_notes(task.root, session or "", situation.saved_at or 0)
    return Draft(situation, draft_checkpoint(situation, notes), originals)
