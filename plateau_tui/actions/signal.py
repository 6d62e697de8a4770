"""Keys of the Signal pane."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from plateau_tui.actions.table import Action
from plateau_tui.view.signal import SignalSection

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp

_FLOWS = "plateau_tui.flows.signal"


def _has_entries(app: PlateauApp) -> bool:
    report = app.feed.view(SignalSection)
    return bool(report and report.size)


def _has_stale_facts(app: PlateauApp) -> bool:
    report = app.feed.view(SignalSection)
    return bool(report and report.stale)


_ADD = Action("add", "+", "add", "Add a goal, stance, lesson, pointer or fact", f"{_FLOWS}:add")

ACTIONS = [
    _ADD,  # An empty Signal pane shows its key wherever the focus is.
    replace(_ADD, id="signal-add", where="signal", footer=96),
    Action(
        "signal-edit",
        "e",
        "edit",
        "Edit the entry, or measure a fact again",
        f"{_FLOWS}:edit",
        where="signal",
        footer=95,
        when=_has_entries,
    ),
    Action(
        "signal-drop",
        "d",
        "drop",
        "Drop the entry",
        f"{_FLOWS}:drop",
        where="signal",
        footer=94,
        when=_has_entries,
    ),
    Action(
        "signal-drop-stale",
        "X",
        "drop stale",
        "Drop every stale fact",
        f"{_FLOWS}:drop_stale",
        where="signal",
        footer=35,
        when=_has_stale_facts,
    ),
]
