"""The Signal pane and its keys."""

from __future__ import annotations

from dataclasses import replace

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.signal.pane import SignalPane
from plateau_tui.screens.signal.view import SignalSection

lazy = lazy_beside(__name__)


def _on_stored(app: Cockpit) -> bool:
    entry = SignalPane.of(app).selected
    return entry is not None and entry.is_stored


def _on_request(app: Cockpit) -> bool:
    entry = SignalPane.of(app).selected
    return entry is not None and entry.is_request


def _has_stale_facts(app: Cockpit) -> bool:
    report = app.feed.view(SignalSection)
    return bool(report and report.stale)


# An empty Signal pane shows this key wherever the focus is.
_ADD = Action("add", "+", "add", "Add a goal, stance, lesson, pointer or fact", lazy("actions:add"))

_ACTIONS = [
    _ADD,
    replace(_ADD, id="signal-add", where="signal", footer=96),
    Action(
        "signal-pin",
        "*",
        "pin",
        "Pin the request as a standing instruction, or unpin it",
        lazy("actions:pin"),
        where="signal",
        footer=97,
        when=_on_request,
    ),
    Action(
        "signal-edit",
        "e",
        "edit",
        "Edit the entry, or measure a fact again",
        lazy("actions:edit"),
        where="signal",
        footer=95,
        when=_on_stored,
    ),
    Action(
        "signal-drop",
        "-",
        "drop",
        "Drop the entry or request, or bring a request back",
        lazy("actions:drop"),
        where="signal",
        footer=94,
        when=lambda app: _on_stored(app) or _on_request(app),
    ),
    Action(
        "signal-drop-stale",
        "X",
        "drop stale",
        "Drop every stale fact",
        lazy("actions:drop_stale"),
        where="signal",
        footer=35,
        when=_has_stale_facts,
    ),
]

FEATURE = Feature(_ACTIONS, pane=SignalPane)
