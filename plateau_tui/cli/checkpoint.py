"""`plateau checkpoint`."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Annotated, Any

import typer

from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_bridge.handoff.session import catch_up_on
from plateau_core.checkpoint.decisions import LoggedDecision
from plateau_core.checkpoint.files import SAVES_STATE_NOT_CODE
from plateau_core.checkpoint.overview import overview_of
from plateau_core.checkpoint.save import save_update
from plateau_core.errors import PlateauError
from plateau_core.presence import is_person_present
from plateau_core.tasks.task import current_task
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    SessionOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)

Texts = list[str] | None


def _option(flag: str, help_: str) -> Any:
    return typer.Option(flag, metavar="TEXT", help=help_)


def checkpoint_command(
    next_action: Annotated[Texts, _option("--next", "The next action; may repeat.")] = None,
    goal: Annotated[str | None, _option("--goal", "What the work is for.")] = None,
    phase: Annotated[str | None, _option("--phase", "The phase, such as exec or verify.")] = None,
    current: Annotated[Texts, _option("--current", "The work under way; may repeat.")] = None,
    blockers: Annotated[Texts, _option("--blocker", 'A blocker; "" says there is none.')] = None,
    departure: Annotated[Texts, _option("--departure", "A departure from the plan.")] = None,
    done: Annotated[Texts, _option("--done", "Add a finished piece of work.")] = None,
    dead_ends: Annotated[Texts, _option("--dead-end", "Add something that did not work.")] = None,
    decisions: Annotated[Texts, _option("--decision", 'Add a decision: "X because Y".')] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the diff.")] = False,
    root: RootOption = None,
    task: TaskOption = None,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save where the task stands (state, not code). It exits 0 if the task is then resumable."""
    chosen = current_task(project_root(root), task)
    draft = begin_checkpoint(chosen, catch_up_on(chosen.root, session, warn))
    if goal and draft.goal_is_the_plans:
        cause = "holds this task's goal, and a checkpoint never touches it"
        raise PlateauError(cause, file=chosen.plan_path, fix="leave out --goal")
    drafted = draft.checkpoint
    own = [
        LoggedDecision(text, "human" if is_person_present() else "agent")
        for text in decisions or ()
    ]
    checkpoint = replace(
        drafted,
        goal=goal or drafted.goal,
        phase=phase or drafted.phase,
        next_action=_instead_of(drafted.next_action, next_action),
        current=_instead_of(drafted.current, current),
        blockers=_instead_of(drafted.blockers, blockers),
        departure=_instead_of(drafted.departure, departure),
        done=(*drafted.done, *(done or ())),
        dead_ends=(*drafted.dead_ends, *(dead_ends or ())),
        decisions=(*drafted.decisions, *own),
    )
    update = draft.update(checkpoint, time.time())
    gaps = update.gaps
    if not dry_run:
        save_update(update)
        gaps = overview_of(chosen, time.time()).gaps
    if as_json:
        report = {"task": chosen.id, "saved": not dry_run, "files": update.files}
        say_json({**report, "diff": update.diff, "resumable": not gaps, "gaps": list(gaps)})
    else:
        say(update.diff)
        say("Nothing was written." if dry_run else f"Saved {', '.join(update.files)}.")
        if update.copies and not dry_run:
            say(update.copies_note)
        say(SAVES_STATE_NOT_CODE)
        if not checkpoint.goal:
            say("No goal is recorded, so a fresh session will have to ask. Give one with --goal.")
        for gap in gaps:
            say(f"Not resumable until this is repaired: {gap}.")
    answer(not gaps)


def _instead_of(drafted: tuple[str, ...], given: Texts) -> tuple[str, ...]:
    return tuple(given) if given else drafted
