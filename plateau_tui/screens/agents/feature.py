"""Going to the agent's tmux pane."""

from __future__ import annotations

from plateau_bridge.sessions.attention import Agent, live_agents
from plateau_bridge.sessions.tmux import select_pane
from plateau_core.errors import PlateauError
from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action, Cockpit
from plateau_tui.screens.agents.view import AgentsSection

lazy = lazy_beside(__name__)


async def _go_to_agent(app: Cockpit) -> None:
    """One that can be reached; of those, one that is held up, else the one on screen."""
    agents = await app.blocking(live_agents, app.root)
    if not agents:
        raise PlateauError("the hooks know of no live session here")
    shown = app.scope.session
    await _go_to(app, min(agents, key=lambda a: (not a.pane, not a.is_held_up, a.session != shown)))


async def _go_to(app: Cockpit, agent: Agent) -> None:
    if agent.pane:
        await app.blocking(select_pane, agent.pane)
    else:
        app.tell("Go to the agent's terminal. When both run in one tmux, this key takes you there.")


def _one_waits_in_tmux(app: Cockpit) -> bool:
    return any(agent.awaits and agent.pane for agent in app.feed.view(AgentsSection) or ())


_ACTIONS = [
    Action(
        "agent",
        "@",
        "agent",
        "Go to the agent's tmux pane",
        _go_to_agent,
        footer=92,
        when=_one_waits_in_tmux,
    ),
    Action("open-agent", "", "open", "Go to the agent that waits", _go_to, UNLISTED),
]

FEATURE = Feature(_ACTIONS, sections=[lazy("view:AgentsSection")])
