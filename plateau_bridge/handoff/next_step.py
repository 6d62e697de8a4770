"""The next action, from the newest word on it. What is finished is never offered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plateau_bridge.handoff.model import HandoffLine, Part, line, next_action
from plateau_bridge.handoff.story import Story
from plateau_bridge.handoff.told import quoted
from plateau_bridge.sessions.turns import FAIL, latest_checks
from plateau_bridge.sessions.wording import says_something
from plateau_core.checkpoint.draft import AgentNotes, Checkpoint, open_work_of
from plateau_core.checkpoint.freshness import freshness_of
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.text import clip, counted

UNKNOWN = "none recorded; ask the person"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。？])|\n")
_LOOKING_AHEAD = re.compile(
    r"(?i)\b(?:next|remain\w*|ready (?:to|for|when)|let me know|proceed|waiting|say the word)\b"
)
_CLOSING_CHARS = 500
_GIT_ACT = re.compile(r"\bgit (?:commit|push|merge|rebase)\b")
_LATEST = "the latest request"


def next_lines(
    task_info: TaskInfo, checkpoint: Checkpoint, notes: AgentNotes, story: Story, now: float
) -> Iterator[HandoffLine]:
    """`checkpoint` is drafted from `notes`, so its next action is theirs, else the saved one."""
    planned = open_work_of(task_info)
    noted = [each for each in checkpoint.next_action if each not in (*planned, *notes.repairs)]
    if not set(notes.next_action) & set(checkpoint.next_action):  # all of it is finished
        notes = replace(notes, next_action=(), next_is_a_todo=False)
    if noted and _holds(task_info, notes, story, now):
        yield from map(next_action, noted[:1] if notes.next_is_a_todo else noted)
        return
    if story.latest and not story.is_answered:
        yield next_action(_carrying_on(story))
        yield from (line(Part.AIM, f"open in the plan: {work}") for work in planned)
    elif planned:
        yield from map(next_action, planned)
    else:
        yield next_action(
            _after_the_report(story) if story.latest else (*notes.repairs, UNKNOWN)[0]
        )
    if not notes.next_action and not is_anothers(task_info, story):
        for words in noted:
            yield line(Part.STALE, f"was next at the checkpoint, and may be done: {words}")


def is_anothers(task_info: TaskInfo, story: Story) -> bool:
    """Whether the checkpoint is of other work: no plan joins it to this later session."""
    is_older = (task_info.saved_at or 0) < story.started and bool(story.asked)
    return is_older and not task_info.has_plan


def _holds(task_info: TaskInfo, notes: AgentNotes, story: Story, now: float) -> bool:
    """A note is overtaken by a later request, and by edits that may have carried it out."""
    latest, saved_at = story.latest, task_info.saved_at
    if notes.next_is_a_todo:
        return latest is None
    if notes.next_action:
        return latest is None or latest.time <= notes.next_said_at
    if saved_at is None:
        return False
    if latest is None:
        return True
    is_fresh = freshness_of(task_info, now).state != "stale"
    has_worked = max(latest.last_call, latest.replied) > saved_at
    is_asked_since = latest.time > saved_at
    if is_fresh:
        return not is_asked_since or (task_info.has_plan and story.is_answered)
    return not (is_asked_since or has_worked)


def _carrying_on(story: Story) -> str:
    latest = story.latest
    assert latest is not None
    is_clear = says_something(latest.text) and not story.is_dropped(latest.text)
    request = quoted(latest.text, 140) if is_clear and len(latest.text) < 140 else _LATEST
    if not (latest.calls or latest.reply):
        return f"start on {request}: nothing has been done for it yet"
    if story.awaited:
        return (
            f"finish {request}. The agent was waiting for work that it had started, not for the"
            f" person ({quoted(story.awaited, 160)}). Its results will not reach you: look at"
            " what that work has left, then go on"
        )
    begun = [todo.text for todo in story.todos if todo.status == "in_progress"]
    todo = f", on its to-do “{clip(begun[-1], 160)}”" if begun else ""
    return f"finish {request}. The agent was in mid-work{todo}: {_where_it_stopped(story)}"


def _where_it_stopped(story: Story) -> str:
    latest, last = story.latest, next(reversed(story.last_calls), None)
    assert latest is not None
    if last is None or latest.ended_on_reply:
        return "go on from its last words and calls"
    lead = f"its last call, r{last.id}, "
    lead += ("failed" if last.failed else "is done and needs no repeating") + "; go on from there"
    check = next(iter(latest_checks(story.turns, 1)), None)
    if check and check.edited_since and latest.edits:
        files = counted(len(check.edited_since), "code file")
        return f"{lead}. Once its edits are complete, check them: {files} changed since any check"
    return lead


def _left_undone(story: Story) -> str:
    """What the calls show to have failed, whatever the report says."""
    for failure in story.failures:
        if act := _GIT_ACT.search(failure.target):
            return f"its last `{act[0]}` failed"
    checks = story.latest.checks[-1:] if story.latest else []
    is_open = {each.error.last_receipt for each in story.failures}
    failed = (each for each in checks if each.outcome == FAIL and each.receipt in is_open)
    return next((f"its last check, `{clip(each.command, 80)}`, failed" for each in failed), "")


def _after_the_report(story: Story) -> str:
    latest = story.latest
    assert latest is not None
    lead = f"{_LATEST} was answered, so do not redo it."
    if undone := _left_undone(story):
        return f"the agent reported on {_LATEST}, but {undone}. See to that, then to what is left"
    closing = _SENTENCE_END.split(latest.reply.replace("**", "")[-_CLOSING_CHARS:])
    closing = [each.strip("-#* ") for each in closing[len(latest.reply) > _CLOSING_CHARS :]]
    if questions := [each for each in closing if each.endswith(("?", "？"))]:
        return f"{lead} The agent is waiting for the answer to {quoted(questions[-1], 240)}"
    if offers := [e for e in closing if _LOOKING_AHEAD.search(e) and len(e.split()) > 4]:
        return f"{lead} The agent is waiting for the person, after {quoted(offers[-1], 240)}"
    if todo := _first_open(story.todos):
        return f"{lead} Its to-do list, if it is up to date, goes on with “{clip(todo, 160)}”"
    return f"{lead} Ask the person what is next, offering anything that the report leaves open"


def _first_open(todos: Sequence[tuple[str, str]]) -> str:
    return next((text for text, status in todos if status == "pending"), "")
