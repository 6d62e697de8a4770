"""Keys that belong to no one pane."""

from __future__ import annotations

from plateau_tui.actions.table import EVERYWHERE, Action

_FLOWS = "plateau_tui.flows.general"

ACTIONS = [
    Action("needs", "n", "needs you", "Open what needs you", f"{_FLOWS}:open_needs"),
    Action("zoom", "z", "zoom", "Zoom the pane, or go back", "toggle_zoom", footer=25),
    Action("problems", "!", "problems", "List every problem found", f"{_FLOWS}:show_problems"),
    Action("copy", "y", "copy", "Copy what is selected", f"{_FLOWS}:copy_selection", EVERYWHERE),
    Action("refresh", "R", "refresh", "Read everything again", f"{_FLOWS}:refresh", EVERYWHERE),
    Action("theme", "T", "theme", "Switch between light and dark", f"{_FLOWS}:theme", EVERYWHERE),
    Action("palette", ":", "commands", "Find any command", f"{_FLOWS}:palette", EVERYWHERE, 60),
    Action("help", "?", "help", "Show the keys and symbols", f"{_FLOWS}:help_", EVERYWHERE, 99),
    Action("quit", "q", "quit", "Quit", lambda app: app.exit(), EVERYWHERE, 20),
]
