"""Running gates from the app, and measuring the task afresh."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from plateau_core.errors import PlateauError
from plateau_core.proof.model import Evidence
from plateau_core.tasks.model import TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from plateau_core.text import clip
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.gates.pane import GatesPane
from plateau_tui.screens.gates.view import LiveRun, Running


async def verify_selected(app: Cockpit) -> None:
    if step := GatesPane.of(app).selected_step:
        raise PlateauError(f"{step.id} is a step, so it has no gate to run", fix="V runs the gates")
    gate = GatesPane.of(app).selected_gate
    await _verify(app, [gate.row.id] if gate else [])


async def verify_all(app: Cockpit) -> None:
    await _verify(app, [])


async def verify_baseline(app: Cockpit, dialogs_closed: asyncio.Event) -> None:
    """Before any work: a gate that passes now cannot show it."""
    await _verify(app, [])
    gates = (await status_now(app)).gates
    green = [gate.row.id for gate in gates if gate.evidence is Evidence.KEPT]
    await dialogs_closed.wait()  # One that opened later would clear the toast unread.
    if len(green) == len(gates):
        words = "Every gate is green already. Only a new test that fails today can prove the work."
        app.tell(words, severity="warning", seconds=10)
    elif green:
        app.tell(f"Green already, without the work: {clip(', '.join(green), 80)}.", seconds=10)


def cancel(app: Cockpit) -> None:
    if (run := GatesPane.of(app).run) is None:
        raise PlateauError("no gate or proof that this app started is running")
    run.cancel.set()


async def _verify(app: Cockpit, ids: Sequence[str]) -> None:
    pane = GatesPane.of(app)
    if pane.run is not None:
        raise PlateauError("gates are running already", fix="x cancels them")
    if pane.view is None or not pane.view.gates:
        raise PlateauError("there is no gate to run", fix="a drafts a plan")
    if not pane.view.runnable:
        raise PlateauError("no gate runs until you approve the plan", fix="press a")
    run = LiveRun()
    pane.show_run(run)

    def on_result(_: object) -> None:
        run.now = Running()
        app.look_again()

    try:
        await app.change(
            verify,
            pane.view.task,
            ids,
            cancel=run.cancel,
            on_start=run.on_start,
            on_output=run.on_output,
            on_result=on_result,
            on_proving=run.on_proving,
        )
        if run.cancel.is_set() and run.question:
            app.tell("Cancelled. What proof did not reach stays unproven.", severity="warning")
        elif run.cancel.is_set():
            app.tell("Cancelled. A gate that did not finish has no new result.", severity="warning")
    finally:
        run.cancel.set()  # Quitting ends up here too, and must leave no gate running.
        pane.show_run(None)


async def status_now(app: Cockpit) -> TaskStatus:
    """Measured afresh: a person decides on what is true, not on the last frame."""
    return await app.blocking(lambda: task_status(current_task(app.root, app.scope.task_id)))
