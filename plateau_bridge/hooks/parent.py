"""The parent's rules at the start of a session, for those who asked with `init --parent`."""

from __future__ import annotations

from plateau_bridge.hosts.claude_code.payloads import HookEvent
from plateau_bridge.hosts.claude_code.replies import HookReply
from plateau_bridge.hosts.claude_code.settings import registrations
from plateau_core.agency.contract import contract

_POINTER = "Plateau: you are a parent agent. Run `plateau contract parent` for your rules."


def give_rules(event: HookEvent) -> HookReply | None:
    """The settings decide, not our arguments: the plugin's hook may be the one that runs this."""
    if event.agent_id or event.source in ("resume", "fork"):
        return None
    asked = (found.parent or found.mode == "parent" for found in registrations(event.root))
    if event.mode != "parent" and not any(asked):
        return None
    rules = contract("parent")
    return HookReply(context=rules if len(rules) <= event.room else _POINTER)
