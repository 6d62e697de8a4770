"""The live sessions, and which of them wait for the person."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from plateau_core.text import short_id
from plateau_tui.runtime.section import Alert, Need, Section, Trigger, ViewScope

if TYPE_CHECKING:
    from plateau_bridge.sessions.attention import Agent

Agents = tuple["Agent", ...]

_HELD_UP_RANK = 5


class AgentsSection(Section[Agents]):
    # The tick is for a host that is killed while it waits.
    wakes_on = Trigger.STATE | Trigger.STORE | Trigger.TRANSCRIPTS | Trigger.TICK

    def load(self, scope: ViewScope) -> Agents:
        from plateau_bridge.sessions.attention import live_agents  # after the first frame

        return tuple(live_agents(scope.root))

    def needs(self, view: Agents) -> Iterable[Need]:
        for agent in view:
            if agent.is_held_up:
                yield Need(_sentence(agent, view), "open-agent", _HELD_UP_RANK, about=agent)

    def alerts(self, before: Agents, after: Agents) -> Iterable[Alert]:
        known = {agent.session for agent in before if agent.is_held_up}
        for agent in after:
            if agent.is_held_up and agent.session not in known:
                yield Alert("Waiting", _sentence(agent, after))


def _sentence(agent: Agent, agents: Agents) -> str:
    who = "the agent" if len(agents) == 1 else f"session {short_id(agent.session)}"
    if len({each.host for each in agents}) > 1:
        who = f"{agent.host} {who}"
    return f"{who} {agent.describe()}"
