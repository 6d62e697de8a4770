"""`c`: the form, the diff, the save, and straight on to the handoff."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from textual.content import Content

from plateau_bridge.handoff.checkpointing import Draft, begin_checkpoint, for_the_form
from plateau_core.checkpoint.draft import Checkpoint, proving_gate
from plateau_core.checkpoint.files import PENDING
from plateau_core.checkpoint.save import EditedMeanwhile, Update, save_update
from plateau_core.errors import PlateauError
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.handoff.actions import task_and_session
from plateau_tui.screens.handoff.checkpoint_form import CheckpointForm
from plateau_tui.screens.handoff.screen import review
from plateau_tui.screens.handoff.view import DueSection
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.text import diff, error_line, line, lines, marked

_SAVE_ONLY = "s"


async def checkpoint(app: Cockpit) -> None:
    task, session = await task_and_session(app)
    draft = await app.blocking(begin_checkpoint, task, session)
    values, cautions = await app.blocking(for_the_form, draft, session, app.clock())
    values, notes = _with_pending_marks(values, draft), _notes(app, draft, cautions)
    form = partial(CheckpointForm, task.titled("Checkpoint"), own_goal=not draft.goal_is_the_plans)
    while filled := await app.ask(form(values, notes)):
        values = filled
        try:
            key = await _preview_and_save(app, draft, values)
        except PlateauError as error:
            # Back to the form, so that nothing typed is lost.
            notes = [error_line(error.problem.relative_to(app.root))]
            if isinstance(error, EditedMeanwhile):
                draft = await app.blocking(begin_checkpoint, task, session)
            continue
        if key == _SAVE_ONLY:
            app.tell("Checkpoint saved: state, not code.")
        elif key:
            await review(app)
        if key:
            return


async def _preview_and_save(app: Cockpit, draft: Draft, values: Checkpoint) -> str | None:
    update = await app.blocking(draft.update, values, app.clock())
    choices = {"enter": "save, then handoff", _SAVE_ONLY: "save only"}
    preview = Viewer("Checkpoint: what will change", _preview(update), choices, leave="back")
    key = await app.ask(preview.add_class("-large"))
    if key:
        await app.change(save_update, update)
    return key


def _with_pending_marks(values: Checkpoint, draft: Draft) -> Checkpoint:
    """For the eye only: saving works the marks out again, whatever is typed."""
    done = tuple(
        claim if proving_gate(claim, draft.task_info) else f"{claim} ({PENDING})"
        for claim in values.done
    )
    return replace(values, done=done)


def _notes(app: Cockpit, draft: Draft, cautions: list[str]) -> list[Content]:
    due, survey = app.feed.view(DueSection) or (), draft.task_info.survey
    notes = [f"A checkpoint is {each.level}: {each.reason}" for each in due[:1]]
    notes += survey.wrong_phases[:2] if survey else ()
    return [marked(look.ALERT, line(note)) for note in (*notes, *cautions)]


def _preview(update: Update) -> Content:
    gaps = [marked(look.FAIL, line(f"Not resumable: {gap}", look.BAD)) for gap in update.gaps]
    goal = [] if update.new_goal is None else [line(f"The signal's goal: {update.new_goal or '-'}")]
    # Blank lines and hunk headers would push the next action off a small screen.
    rows = [
        row for row in update.diff.split("\n") if row[1:] and not row.startswith(("@@", "--- "))
    ]
    copies = [line(update.copies_note, look.MUTED)] if update.copies else []
    return lines([*gaps, *goal, *copies, diff("\n".join(rows))])
