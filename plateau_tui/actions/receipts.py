"""Keys of the Receipts pane, and of the screens that it opens."""

from __future__ import annotations

from plateau_tui.actions.table import Action

_FLOWS = "plateau_tui.flows.receipts"
_PANE, _WHY, _INJECTIONS = "receipts", "why", "injections"
_CAUSE = ("left", "cause", "Walk to what led to this", f"{_FLOWS}:to_cause")
_EFFECT = ("right", "effect", "Walk to what this led to", f"{_FLOWS}:to_effect")

ACTIONS = [
    Action("find", "/", "find", "Find words in the receipts", f"{_FLOWS}:find", footer=65),
    Action(
        "injections",
        "i",
        "injections",
        "Show memory's injections, past and next",
        f"{_FLOWS}:show_injections",
        footer=22,
    ),
    Action(
        "sessions",
        "s",
        "sessions",
        "Pin one of the sessions, or follow the newest",
        "plateau_tui.flows.sessions:pick_session",
        footer=30,
    ),
    Action("why", "enter", "why", "Show its whole lineage", f"{_FLOWS}:why", _PANE, 95),
    Action("cause", *_CAUSE, _PANE, 93),
    Action("effect", *_EFFECT, _PANE, 92),
    Action("failures", "f", "failures", "Show only failed calls", "toggle_failures", _PANE, 91),
    Action("file", "F", "file", "Show only calls on this file", "toggle_file", _PANE, 58),
    Action(
        "subagents", "S", "subagents", "Show only subagents' calls", "toggle_subagents", _PANE, 57
    ),
    Action("why-cause", *_CAUSE, _WHY, 90),
    Action("why-effect", *_EFFECT, _WHY, 89),
    Action(
        "why-centre", "enter", "its lineage", "Show this one's lineage", "centre_here", _WHY, 80
    ),
    Action(
        "why-list", "o", "in the list", "Show it in the Receipts pane", "show_in_list", _WHY, 70
    ),
    Action("why-down", "J", "scroll", "Scroll the detail down", "details_down", _WHY, 65),
    Action("why-up", "K", "scroll up", "Scroll the detail up", "details_up", _WHY),
    Action("block-down", "J", "scroll", "Scroll the text down", "details_down", _INJECTIONS, 80),
    Action("block-up", "K", "scroll up", "Scroll the text up", "details_up", _INJECTIONS),
]
