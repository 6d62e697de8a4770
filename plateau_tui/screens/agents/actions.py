"""Going to the agent's tmux pane."""

from __future__ import annotations

from plateau_bridge.sessions.attention import Agent, live_agents
from plateau_bridge.sessions.tmux import select_pane
from plateau_core.errors import PlateauError
from plateau_tui.runtime.cockpit import Cockpit


async def go_to_agent(app: Cockpit) -> None:
    """One that can be reached; of those, one that is held up, else the one on screen."""
    agents = await app.blocking(live_agents, app.root)
    if not agents:
        raise PlateauError("the hooks know of no live session here")
    shown = app.scope.session
    await go_to(app, min(agents, key=lambda a: (not a.pane, not a.is_held_up, a.session != shown)))


async def go_to(app: Cockpit, agent: Agent) -> None:
    if agent.pane:
        await app.blocking(select_pane, agent.pane)
    else:
        app.tell("Go to the agent's terminal. When both run in one tmux, this key takes you there.")
