"""The ticket in which a handoff waits for the session that was launched with it.

That session's first hook uses it up, so that an agent which it starts in turn, with the same
environment, gets nothing.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from plateau_bridge.handoff.archive import as_json, load
from plateau_bridge.handoff.model import Handoff
from plateau_bridge.hosts.registry import Host
from plateau_core.clock import DAY
from plateau_core.files import remove, write_json
from plateau_core.root import state_path, writable_state_path

_TICKETS = "launch"
_TICKET_SECONDS = DAY


def issue_ticket(root: Path, handoff: Handoff, host: Host) -> str:
    ticket = host.name + os.urandom(8).hex()
    path = Path(writable_state_path(root, _TICKETS, f"{ticket}.json"))
    for old in path.parent.glob("*.json"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _TICKET_SECONDS:
                remove(old)
    write_json(path, as_json(handoff))
    return ticket


def redeem_ticket(root: Path, ticket: str, host: str) -> Handoff | None:
    is_for_it = ticket.isalnum() and ticket.startswith(host)
    if not (is_for_it and os.path.exists(state_path(root, _TICKETS, f"{ticket}.json"))):
        return None
    path = Path(writable_state_path(root, _TICKETS, f"{ticket}.json"))
    handoff = load(path)
    return handoff if remove(path) else None
