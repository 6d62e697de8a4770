"""The limits on gates and the gatekeeper: the original's variables, else the settings."""

from __future__ import annotations

import os
import re

from plateau_core.clock import DAY
from plateau_core.errors import PlateauError, StrPath
from plateau_core.settings.load import load_settings

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY}


def gate_timeout(root: StrPath) -> float | None:
    """Seconds that one gate may run. None is no limit."""
    given = os.environ.get("GATE_TIMEOUT", "").strip()
    if not given:
        return load_settings(root).number("gates.timeout")
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)([smhd]?)", given.lower())
    if found is None:
        raise PlateauError(f"GATE_TIMEOUT is {given}", fix="give a time such as 90, 5m or 1h")
    return float(found[1]) * _UNITS[found[2]] or None


def max_blocks(root: StrPath) -> int:
    """How many stops the gatekeeper may refuse in all. 0 is no cap."""
    given = os.environ.get("GATEKEEPER_MAX_BLOCKS", "").strip()
    if not given:
        return load_settings(root).integer("gatekeeper.max_blocks")
    if not re.fullmatch(r"[0-9]{1,9}", given):
        raise PlateauError(f"GATEKEEPER_MAX_BLOCKS is {given}", fix="give a whole number")
    return int(given)
