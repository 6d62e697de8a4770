"""One event counts once, however many settings files and plugins register us.

Two stops can carry the same bytes, so equal payloads alone prove nothing. But the host calls each
registration once an event: a payload is a repeat only if it comes through a registration that has
not yet brought it.
"""

from __future__ import annotations

import fcntl
import json
import os
import sys
import time

from plateau_core.files import hash_bytes
from plateau_core.root import authority_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from plateau_bridge.model.hook_events import HookEvent

    Claims = dict[str, tuple[float, list[str]]]

WINDOW_SECONDS = 5.0


def claim(event: HookEvent, payload: bytes, steps: Sequence[str]) -> list[str]:
    """The steps that fall to this process. If claims cannot be kept, all of them."""
    registration = " ".join([*sys.argv, event.channel])
    # Beside the authority record, where an agent cannot claim the gatekeeper's step in advance.
    folder = authority_dir(event.root)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.path.join(folder, "hook-claims.json"), "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            claims, key = _recent(file.read()), f"{event.host} {hash_bytes(payload)[-24:]}"
            ours = [step for step in steps if _take(claims, f"{key} {step}", registration)]
            file.truncate(0)
            file.write(json.dumps(claims).encode())
    except OSError:
        return list(steps)
    return ours


def _recent(stored: bytes) -> Claims:
    now = time.time()
    try:
        return {
            key: (at, list(registrations))
            for key, (at, registrations) in json.loads(stored).items()
            if 0 <= now - at < WINDOW_SECONDS
        }
    except (ValueError, TypeError, AttributeError):
        return {}


def _take(claims: Claims, key: str, registration: str) -> bool:
    if key in claims and registration not in claims[key][1]:
        claims[key][1].append(registration)
        return False
    claims[key] = (time.time(), [registration])
    return True
