"""A checkpoint begun from a session's work."""

from __future__ import annotations

from dataclasses import dataclass, replace

from plateau_bridge.handoff.session import agent_notes
from plateau_bridge.handoff.story import read_story
from plateau_bridge.sessions.wording import says_something
from plateau_core.checkpoint.draft import Checkpoint, draft_checkpoint
from plateau_core.checkpoint.files import unmarked
from plateau_core.checkpoint.freshness import freshness_of
from plateau_core.checkpoint.save import Originals, Update, prepare_update, read_originals
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.tasks.task import Task
from plateau_core.text import clip

_REQUEST_CHARS = 300


@dataclass(frozen=True)
class Draft:
    task_info: TaskInfo
    checkpoint: Checkpoint
    originals: Originals

    @property
    def goal_is_the_plans(self) -> bool:
        return self.task_info.task.is_plangate and bool(self.task_info.contents.goal)

    def update(self, checkpoint: Checkpoint, now: float) -> Update:
        """What saving `checkpoint` would write. Gates are looked at again: a form can stay open."""
        task_info = look_at(self.task_info.task, self.task_info.session)
        return prepare_update(task_info, checkpoint, self.originals, now)


def begin_checkpoint(task: Task, session: str | None) -> Draft:
    originals = read_originals(task)
    task_info = look_at(task, session or "")
    notes = agent_notes(task.root, session or "", task_info.saved_at or 0)
    return Draft(task_info, draft_checkpoint(task_info, notes), originals)


def for_the_form(draft: Draft, session: str, now: float) -> tuple[Checkpoint, list[str]]:
    """The draft with its blanks guessed from the person's requests, and what they should check."""
    values, task_info, cautions = draft.checkpoint, draft.task_info, []
    story = read_story(task_info.task.root, session)
    first = clip(story.opening, _REQUEST_CHARS)
    last = clip(story.latest.text, _REQUEST_CHARS) if story.latest else ""
    if first and not values.goal:
        values = replace(values, goal=first)
        cautions.append("The goal is the session's first request: correct it, or clear it.")
    if not values.next_action and says_something(last) and not story.is_answered:
        values = replace(values, next_action=(f"finish what is left of: {last}",))
        cautions.append("The next action is only the last request: say more if you can.")
    elif not values.next_action:
        cautions.append("Type the next action: without one, the task is not resumable.")
    elif (
        values.next_action == unmarked(task_info.position.next_action)
        and freshness_of(task_info, now).state == "stale"
    ):
        cautions.append("The next action is from a stale checkpoint: is it still next?")
    return values, cautions
