"""The Receipts pane and its keys."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.receipts.pane import ReceiptsPane

lazy = lazy_beside(__name__)

_PANE = ReceiptsPane.place


def _find(app: Cockpit) -> None:
    app.main.show_pane(ReceiptsPane.place)
    ReceiptsPane.of(app).start_search()


def _shows_calls(app: Cockpit) -> bool:
    return ReceiptsPane.of(app).shows_calls


def _show_diff(app: Cockpit) -> None:
    pane = ReceiptsPane.of(app)
    if pane.selected_edit:
        app.perform("changes-of-receipt", pane.selected_edit)
    elif not pane.shows_calls and pane.turns.selected and pane.turns.selected.turn.request:
        app.perform("changes-of-turn", pane.turns.selected.turn.request)
    else:
        app.perform("changes")


_ACTIONS = [
    Action("own-diff", "d", "diff", "Show what this turn or edit changed", _show_diff, _PANE, 59),
    Action("find", "/", "find", "Find words in the receipts", _find, footer=65),
    Action(
        "why",
        "enter",
        "open",
        "Unfold a turn, or show a call's lineage",
        lazy("why:show_why"),
        _PANE,
        95,
    ),
    Action(
        "calls",
        "l",
        "calls/turns",
        "List every call, or the turns again",
        lambda app: ReceiptsPane.of(app).toggle_calls(),
        _PANE,
        94,
    ),
    Action(
        "cause",
        "left",
        "cause",
        "Fold a turn, or walk to what led to a call",
        lazy("why:to_cause"),
        _PANE,
        93,
        _shows_calls,
    ),
    Action(
        "effect",
        "right",
        "effect",
        "Unfold a turn, or walk to what a call led to",
        lazy("why:to_effect"),
        _PANE,
        92,
        _shows_calls,
    ),
    Action(
        "failures",
        "f",
        "failures",
        "Show only failed calls",
        lambda app: ReceiptsPane.of(app).toggle_failures(),
        _PANE,
        91,
    ),
    Action(
        "file",
        "F",
        "file",
        "Show only calls on this file",
        lambda app: ReceiptsPane.of(app).toggle_file(),
        _PANE,
        58,
    ),
    Action(
        "subagents",
        "S",
        "subagents",
        "Show only subagents' calls",
        lambda app: ReceiptsPane.of(app).toggle_subagents(),
        _PANE,
        57,
    ),
]

FEATURE = Feature(_ACTIONS, pane=ReceiptsPane, screens={"why": lazy("why:ACTIONS")})
