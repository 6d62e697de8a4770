"""What left the signal or was kept out of it, so that nothing vanishes unseen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import read_json, write_json
from plateau_core.root import state_path, writable_state_path

_FILE = "signal_history.json"
_KEPT = 100
_TEXT_FIELDS = ("event", "part", "text", "reason")


@dataclass(frozen=True)
class Departure:
    time: float
    event: str  # evicted, dropped or refused
    part: str  # goal, stance, lesson, pointer or fact
    text: str
    reason: str = ""


def read_history(root: StrPath) -> tuple[Departure, ...]:
    """Oldest first. It is only a record, so a damaged one starts again."""
    try:
        return tuple(
            Departure(float(row["time"]), *(str(row[key]) for key in _TEXT_FIELDS))
            for row in read_json(state_path(root, _FILE))["departures"]
        )
    except (PlateauError, KeyError, TypeError, ValueError, OverflowError):
        return ()


def record(root: StrPath, departures: Sequence[Departure]) -> None:
    """Call with the signal's lock held."""
    if departures:
        rows = [asdict(row) for row in (*read_history(root), *departures)[-_KEPT:]]
        write_json(writable_state_path(root, _FILE), {"version": 1, "departures": rows})
