"""Going to the agent's pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_bridge.sessions.attention import Agent, jump_to, live_agents
from plateau_core.errors import PlateauError

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


async def go_to_agent(app: PlateauApp) -> None:
    """One that can be reached; of those, one that is held up, else the one on screen."""
    agents = await app.blocking(live_agents, app.root)
    if not agents:
        raise PlateauError("the hooks know of no live session here")
    shown = app.scope.session
    await go_to(app, min(agents, key=lambda a: (not a.pane, not a.is_held_up, a.session != shown)))


async def go_to(app: PlateauApp, agent: Agent) -> None:
    if agent.pane:
        await app.blocking(jump_to, app.root, agent)
    else:
        app.tell("Go to the agent's terminal. When both run in one tmux, this key takes you there.")
