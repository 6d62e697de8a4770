"""The key that leaves the app for the agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_tui.actions.table import Action

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


def _one_waits_in_tmux(app: PlateauApp) -> bool:
    from plateau_tui.view.agents import AgentsSection

    return any(agent.awaits and agent.pane for agent in app.feed.view(AgentsSection) or ())


ACTIONS = [
    Action(
        "agent",
        "@",
        "agent",
        "Go to the agent's tmux pane",
        "plateau_tui.flows.agents:go_to_agent",
        footer=92,
        when=_one_waits_in_tmux,
    )
]
