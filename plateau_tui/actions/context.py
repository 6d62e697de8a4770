"""Keys of the Context pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_tui.actions.table import Action
from plateau_tui.view.context import ContextSection

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp

_FLOWS = "plateau_tui.flows.context"
_PANE = "context"


def _has_steps(app: PlateauApp) -> bool:
    view = app.feed.view(ContextSection)
    return bool(view and view.curve and view.curve.largest and not view.shown)


def _has_meters(app: PlateauApp) -> bool:
    view = app.feed.view(ContextSection)
    return bool(view and view.meters)


ACTIONS = [
    Action(
        "context",
        "",
        "context",
        "Zoom the context curve",
        lambda app: app.main.show_pane(_PANE, zoom=True),
    ),
    Action(
        "step",
        "enter",
        "receipt",
        "Go to this step's receipt",
        "open_receipt",
        _PANE,
        95,
        _has_steps,
    ),
    Action(
        "meter",
        "m",
        "plot a run",
        "Plot a run's meter, or the session",
        f"{_FLOWS}:choose_meter",
        _PANE,
        93,
        _has_meters,
    ),
    Action(
        "compare",
        "=",
        "compare",
        "Plot two arms side by side",
        f"{_FLOWS}:compare_meters",
        _PANE,
        92,
        _has_meters,
    ),
]
