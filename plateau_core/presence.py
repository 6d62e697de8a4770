"""Proof that a person, not an agent or a CI job, is asking."""

from __future__ import annotations

import os
from dataclasses import dataclass

from plateau_core.errors import PlateauError
from plateau_core.host_paths import AGENT_VARIABLES


@dataclass(frozen=True)
class Presence:
    """Every person-only action takes one. The app and the verbs get it from `prove_presence`."""

    via: str


def agent_variable() -> str | None:
    """The variable that shows we run inside an agent, if any. `0` and `false` count as set."""
    return next((name for name in AGENT_VARIABLES if os.environ.get(name)), None)


def prove_presence() -> Presence:
    variable = agent_variable() or ("CI" if os.environ.get("CI") else None)
    if variable:
        raise PlateauError(
            f"only a person may do this, and {variable} is set",
            fix="a person must do it in a terminal of their own",
        )
    if not os.isatty(0):
        raise PlateauError(
            "only a person may do this, and the input is not a terminal",
            fix="a person must do it in a terminal of their own",
        )
    return Presence("terminal")


def is_person_present() -> bool:
    try:
        prove_presence()
    except PlateauError:
        return False
    return True


def fresh_code() -> str:
    """A code to type back, so that keys meant for another pane confirm nothing."""
    return f"{int.from_bytes(os.urandom(4), 'big') % 9000 + 1000}"
