"""The daily loop's keys: tasks, checkpoint, handoff and resume."""

from __future__ import annotations

from plateau_tui.actions.table import Action, if_possible

_FLOWS = "plateau_tui.flows"
_listed = if_possible("pick")


def _on_review(name: str, key: str, label: str, help_: str, footer: int = 0) -> Action:
    return Action(f"handoff-{name}", key, label, help_, name, where="handoff", footer=footer)


ACTIONS = [
    Action(
        "checkpoint",
        "c",
        "checkpoint",
        "Save a checkpoint, then review its handoff",
        f"{_FLOWS}.checkpoint:checkpoint",
        footer=69,
    ),
    Action(
        "handoff",
        "h",
        "handoff",
        "Review the handoff, and stage, copy or launch it",
        f"{_FLOWS}.handoff:review",
        footer=68,
    ),
    Action(
        "resume",
        "r",
        "resume",
        "Check the task, and resume it in a fresh session",
        f"{_FLOWS}.resume:resume",
        footer=67,
    ),
    Action(
        "tasks",
        "t",
        "tasks",
        "List the tasks, and pick one",
        "plateau_tui.screens.tasks:open_tasks",
        footer=30,
    ),
    Action(
        "staged",
        "",
        "staged",
        "Review or withdraw the staged handoff",
        f"{_FLOWS}.handoff:open_staged",
    ),
    Action("task-pick", "enter", "pick", "Make it the current task", "pick", "tasks", 90, _listed),
    Action(
        "task-filter",
        "/",
        "filter",
        "Filter the tasks by any words",
        "start_filter",
        "tasks",
        60,
        _listed,
    ),
    Action(
        "task-down", "J", "more", "Scroll the details down", "details_down", "tasks", 40, _listed
    ),
    Action("task-up", "K", "less", "Scroll the details up", "details_up", "tasks"),
    _on_review("stage", "s", "stage", "Stage it for the session's /clear successor", 95),
    _on_review("copy", "y", "copy", "Copy it, and save it to a file", 90),
    _on_review("launch", "l", "launch", "Start a fresh claude with it", 85),
    _on_review("drop", "d", "drop", "Drop the line", 80),
    _on_review("edit", "e", "edit", "Edit it in $EDITOR", 75),
    _on_review("undo", "u", "undo", "Undo the last drop or edit", 40),
    _on_review("compare", "p", "compare", "Compare it with the previous handoff", 60),
    _on_review(
        "choose_kind", "f", "for", "Make it for a fresh session, a worker or a reviewer", 55
    ),
    _on_review("open_older", "o", "older", "Open a saved handoff, with what has drifted", 50),
    _on_review("dispatch", "w", "dispatch", "Write it to a PlanGate task's dispatch/ folder"),
    _on_review("withdraw", "W", "withdraw", "Withdraw the staged handoff"),
]
