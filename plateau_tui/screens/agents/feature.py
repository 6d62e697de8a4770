"""The key that goes to the agent's tmux pane."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action, Cockpit
from plateau_tui.screens.agents.view import AgentsSection

lazy = lazy_beside(__name__)


def _one_waits_in_tmux(app: Cockpit) -> bool:
    return any(agent.awaits and agent.pane for agent in app.feed.view(AgentsSection) or ())


_ACTIONS = [
    Action(
        "agent",
        "@",
        "agent",
        "Go to the agent's tmux pane",
        lazy("actions:go_to_agent"),
        footer=92,
        when=_one_waits_in_tmux,
    ),
    Action("open-agent", "", "open", "Go to the agent that waits", lazy("actions:go_to"), UNLISTED),
]

FEATURE = Feature(_ACTIONS, sections=[lazy("view:AgentsSection")])
