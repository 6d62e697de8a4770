"""Keys of the Lab screen."""

from __future__ import annotations

from plateau_tui.actions.table import Action

_FLOWS = "plateau_tui.flows.lab"
LAB = "lab"

ACTIONS = [
    Action("lab", "L", "lab", "Open the lab: is Plateau helping?", f"{_FLOWS}:show_lab", footer=20),
    Action(
        "lab-propose",
        "p",
        "propose",
        "Replay past sessions to find settings worth trying",
        f"{_FLOWS}:propose",
        LAB,
        80,
    ),
    Action("lab-learn", "l", "learn", "Judge the canary", f"{_FLOWS}:judge_canary", LAB, 70),
    Action("lab-fit", "f", "fit", "Fit the recall model to the probes", f"{_FLOWS}:fit", LAB, 60),
    Action(
        "lab-mine",
        "m",
        "mine or all",
        "Leave teammates' rows out, or take them back in",
        "toggle_mine",
        LAB,
        75,
        lambda app: getattr(app.page, "has_team", False),
    ),
]
