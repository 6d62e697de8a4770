"""Keys of the shared-memory screen."""

from __future__ import annotations

from plateau_tui.actions.table import Action, if_possible

_FLOWS = "plateau_tui.flows.ring"
RING = "shared memory"


def _on_screen(name: str, key: str, label: str, does: str, footer: int) -> Action:
    return Action(
        f"ring-{name}",
        key,
        label,
        does,
        f"{_FLOWS}:{name}",
        RING,
        footer,
        if_possible(name),
    )


ACTIONS = [
    Action("ring", "M", "shared", "Show shared memory", f"{_FLOWS}:show_ring", footer=15),
    Action("sync", "", "sync", "See what would go to the team's ring, and sync", f"{_FLOWS}:sync"),
    _on_screen("settle", "enter", "settle", "Rule on a contradiction", 95),
    _on_screen("promote", "p", "promote", "Make an entry of the candidate", 90),
    _on_screen("sync", "s", "sync", "See what would leave, and sync", 85),
    _on_screen("write", "n", "new", "Write an entry of your own", 70),
    _on_screen("withdraw", "x", "withdraw", "Take back an entry of yours", 60),
    _on_screen("copy", "y", "copy", "Copy the entry, which counts as using it", 30),
    Action("ring-find", "/", "filter", "Filter by any words", "start_filter", RING, 50),
    Action("ring-down", "J", "more", "Scroll the details down", "details_down", RING, 40),
    Action("ring-up", "K", "less", "Scroll the details up", "details_up", RING),
]
