"""The Context pane and its keys."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.context.pane import ContextPane
from plateau_tui.screens.context.view import ContextSection

lazy = lazy_beside(__name__)

_PANE = ContextPane.place


def _has_steps(app: Cockpit) -> bool:
    view = app.feed.view(ContextSection)
    return bool(view and view.curve and view.curve.largest and not view.shown)


def _has_meters(app: Cockpit) -> bool:
    view = app.feed.view(ContextSection)
    return bool(view and view.meters)


_ACTIONS = [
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
        lambda app: ContextPane.of(app).open_receipt(),
        _PANE,
        95,
        _has_steps,
    ),
    Action(
        "meter",
        "m",
        "plot a run",
        "Plot a run's meter, or the session",
        lazy("actions:choose_meter"),
        _PANE,
        93,
        _has_meters,
    ),
    Action(
        "compare",
        "=",
        "compare",
        "Plot two arms side by side",
        lazy("actions:compare_meters"),
        _PANE,
        92,
        _has_meters,
    ),
]

FEATURE = Feature(_ACTIONS, pane=ContextPane)
