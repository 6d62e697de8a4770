"""The day that each entry was last of use. One that nobody uses ages out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from plateau_bridge.ring.entry import SharedEntry
from plateau_core.clock import DAY, iso_time, parse_time
from plateau_core.errors import NewerFormat, PlateauError
from plateau_core.files import FileLock, read_json, write_json
from plateau_core.root import state_path, writable_state_path
from plateau_core.settings.load import load_settings

_FILE = "ring-uses.json"
_VERSION = 1


def day_of(time: float) -> str:
    return iso_time(time)[:10]


def checked_uses(data: object, now: float) -> dict[str, str]:
    """Only ids and days. A day in the future would keep an entry for ever."""
    return {
        entry_id: day
        for entry_id, day in (data.items() if isinstance(data, dict) else ())
        if re.fullmatch(r"s[0-9a-f]{10}", entry_id)
        and re.fullmatch(r"\d{4}-\d\d-\d\d", str(day))
        and (parse_time(day) or float("inf")) < now + DAY
    }


def latest(*uses: Mapping[str, str]) -> dict[str, str]:
    return dict(sorted(use for each in uses for use in each.items()))


def read_uses(root: Path, now: float) -> dict[str, str]:
    """This checkout's. An agent's lookup writes them, so they are no part of the authority."""
    path = state_path(root, _FILE)
    try:
        data = read_json(path)
        version = int(data["version"])
    except (PlateauError, KeyError, TypeError, ValueError, OverflowError):
        return {}  # losing them only brings an entry's end nearer
    if version > _VERSION:
        raise NewerFormat(path, version)
    return checked_uses(data.get("uses"), now)


def note_uses(root: Path, ids: Iterable[str], now: float) -> None:
    today = dict.fromkeys(ids, day_of(now))
    # A read-only checkout must not cost the answer.
    with suppress(PlateauError):
        if today.items() <= read_uses(root, now).items():
            return
        with FileLock(writable_state_path(root, "ring-uses.lock"), timeout=1):
            uses = latest(read_uses(root, now), today)
            write_json(writable_state_path(root, _FILE), {"version": _VERSION, "uses": uses})


class Ageing:
    """When entries end, given everyone's uses."""

    def __init__(self, root: Path, team_uses: Mapping[str, str], now: float) -> None:
        self.own_uses = read_uses(root, now)
        self._uses = latest(team_uses, self.own_uses)
        self._life = load_settings(root).integer("private_ring.keep_days") * DAY
        self._now = now

    def end_of(self, entry: SharedEntry) -> float:
        return max(entry.time, parse_time(self._uses.get(entry.id)) or 0) + self._life

    def keeps(self, entry: SharedEntry) -> bool:
        return self._now < self.end_of(entry)
