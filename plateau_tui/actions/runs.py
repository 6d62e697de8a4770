"""Keys of the runs screens."""

from __future__ import annotations

from plateau_tui.actions.table import Action, if_possible

_FLOWS = "plateau_tui.flows.runs"
RUNS = "runs"


ACTIONS = [
    Action("runs", "w", "runs", "Show runs and other worktrees", f"{_FLOWS}:show_runs", footer=30),
    Action("run-new", "", "new run", "Start a run of workers", f"{_FLOWS}:start_run"),
    Action(
        "run-open",
        "enter",
        "open",
        "Open what is selected",
        "open_selected",
        RUNS,
        90,
        if_possible("open"),
    ),
    Action("run-start", "n", "new", "Start a run of workers", f"{_FLOWS}:start_run", RUNS, 85),
    Action(
        "run-pause",
        "p",
        "pause",
        "Pause the run after its present steps",
        f"{_FLOWS}:pause_run",
        RUNS,
        80,
        if_possible("stop"),
    ),
    Action(
        "run-stop",
        "x",
        "stop",
        "Stop the run and its workers now",
        f"{_FLOWS}:stop_run",
        RUNS,
        79,
        if_possible("stop"),
    ),
    Action(
        "run-resume",
        "r",
        "resume",
        "Resume the run",
        f"{_FLOWS}:resume_run",
        RUNS,
        78,
        if_possible("resume"),
    ),
]
