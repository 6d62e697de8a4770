"""Running gates from the app."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from plateau_core.errors import PlateauError
from plateau_core.tasks.verify import verify
from plateau_tui.panes.gates import GatesPane
from plateau_tui.view.gate_run import GateRun

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


async def verify_selected(app: PlateauApp) -> None:
    gate = GatesPane.of(app).selected_gate
    await _verify(app, [gate.row.id] if gate else [])


async def verify_all(app: PlateauApp) -> None:
    await _verify(app, [])


def cancel(app: PlateauApp) -> None:
    if (run := GatesPane.of(app).run) is None:
        raise PlateauError("no gate that this app started is running")
    run.cancel.set()


async def _verify(app: PlateauApp, ids: Sequence[str]) -> None:
    pane = GatesPane.of(app)
    if pane.run is not None:
        raise PlateauError("gates are running already", fix="x cancels them")
    if pane.view is None or not pane.view.gates:
        raise PlateauError("there is no gate to run", fix="a drafts a plan")
    if not pane.view.runnable:
        raise PlateauError("no gate runs until you approve the plan", fix="press a")
    run = GateRun()
    pane.show_run(run)
    try:
        await app.change(
            verify,
            pane.view.task,
            ids,
            cancel=run.cancel,
            on_start=run.on_start,
            on_output=run.on_output,
            on_result=lambda _: app.look_again(),
        )
        if run.cancel.is_set():
            app.tell("Cancelled. A gate that did not finish has no new result.", severity="warning")
    finally:
        run.cancel.set()  # Quitting ends up here too, and must leave no gate running.
        pane.show_run(None)
