"""Choosing what the Context pane plots."""

from __future__ import annotations

from pathlib import Path

from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.context.view import ContextSection, Meter
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, text

_SESSION = "session"


async def choose_meter(app: Cockpit) -> None:
    view = app.feed.view(ContextSection)
    if not view or not view.meters:
        app.tell("No run has left a kpis.jsonl or meter.jsonl in qa-artifacts/.")
        return
    rows = [ListRow(_SESSION, text("The session's context"))] if view.curve else []
    rows += map(_row, view.meters)
    shown = view.shown[0].path if view.shown else _SESSION
    if chosen := await app.ask(Picker("Plot", rows, selected=shown, verb="plot")):
        _plot(app, *([] if chosen == _SESSION else [chosen]))


async def compare_meters(app: Cockpit) -> None:
    view = app.feed.view(ContextSection)
    rows = [_row(meter) for meter in (view.meters if view else ()) if meter.series]
    if len(rows) < 2:
        app.tell("It takes two runs in qa-artifacts/ to compare.")
        return
    if not (control := await app.ask(Picker("Compare: first the control", rows))):
        return
    others = [row for row in rows if row.key != control]
    if bounded := await app.ask(Picker("Compare: then the bounded arm", others)):
        _plot(app, control, bounded)
        app.main.show_pane("context", zoom=True)


def _plot(app: Cockpit, *paths: Path) -> None:
    app.feed.ask(ContextSection, paths)


def _row(meter: Meter) -> ListRow:
    notes = dotted(
        ("stub" if meter.stub else "", look.WARN),
        ("damaged" if meter.problems else "", look.BAD),
        ("both arms" if meter.arms else counted(meter.steps, "step"), look.MUTED),
    )
    return ListRow(meter.path, line(meter.name), notes)
