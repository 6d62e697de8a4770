"""What people decided about the ring, and what it last held: all in the authority record."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from plateau_bridge.ring.contradictions import Pair
from plateau_bridge.ring.destination import Destination
from plateau_bridge.ring.entry import SharedEntry, entry_of
from plateau_core.authority.storage import (
    read_record,
    record_lock,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import Problem
from plateau_core.presence import Presence

_FOLDER = "ring"


@dataclass(frozen=True)
class Membership:
    member: str = ""  # this checkout's folder in the ring: random, so it names nobody
    vouched: tuple[str, ...] = ()  # `Destination.identity` of each remote that a person allowed


@dataclass(frozen=True)
class Promotion:
    entry: SharedEntry
    candidate: str  # the id of the candidate that it came from
    audience: str  # of the destination that the person saw; empty for a private entry


@dataclass(frozen=True)
class Held:
    """What the ring holds of ours."""

    rows: Mapping[str, str] = field(default_factory=dict)  # a digest of each, by id
    entries: Mapping[str, str] = field(default_factory=dict)  # the label of each, by id
    uses: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    """The ring as the last sync saw it."""

    address: str = ""
    audience: str = ""
    time: float = 0.0
    entries: tuple[SharedEntry, ...] = ()  # other members'
    uses: Mapping[str, str] = field(default_factory=dict)  # the day that anyone last used each
    held: Held = field(default_factory=Held)
    problems: tuple[Problem, ...] = ()
    failure: str = ""  # why the latest attempt did not go through


def read_membership(root: Path) -> Membership:
    def build(data: dict[str, Any]) -> Membership:
        return Membership(data["member"], tuple(data["vouched"]))

    return read_record(_path(root, "member"), build) or Membership()


def is_vouched(root: Path, destination: Destination) -> bool:
    return destination.identity in read_membership(root).vouched


def vouch(root: Path, destination: Destination, presence: Presence) -> None:
    """Allow syncs to this destination, by anyone, from now on."""
    with record_lock(root):
        before = read_membership(root)
        vouched = sorted({*before.vouched, destination.identity})
        _write(root, "member", member=before.member or os.urandom(8).hex(), vouched=vouched)


def read_promotions(root: Path) -> list[Promotion]:
    def build(data: dict[str, Any]) -> list[Promotion]:
        return [
            Promotion(entry_of(each["entry"]), each["candidate"], each["audience"])
            for each in data["promotions"]
        ]

    return read_record(_path(root, "promoted"), build) or []


def write_promotions(root: Path, promotions: Iterable[Promotion]) -> None:
    listed = [{**vars(each), "entry": each.entry.as_json()} for each in promotions]
    _write(root, "promoted", promotions=listed)


def read_rulings(root: Path) -> dict[Pair, str]:
    """For each contradiction that a person settled, the entry that holds; empty if both do."""

    def build(data: dict[str, Any]) -> dict[Pair, str]:
        return {(one, other): holds for one, other, holds in data["rulings"]}

    return read_record(_path(root, "settled"), build) or {}


def write_rulings(root: Path, rulings: Mapping[Pair, str]) -> None:
    _write(root, "settled", rulings=[[*pair, holds] for pair, holds in rulings.items()])


def read_received(root: Path) -> Received:
    def build(data: dict[str, Any]) -> Received:
        return Received(
            data["address"],
            data["audience"],
            float(data["time"]),
            tuple(map(entry_of, data["entries"])),
            dict(data["uses"]),
            Held(**data["held"]),
            tuple(Problem(**problem) for problem in data["problems"]),
            data["failure"],
        )

    return read_record(_path(root, "received"), build) or Received()


def write_received(root: Path, received: Received) -> None:
    fields = vars(received) | {
        "entries": [entry.as_json() for entry in received.entries],
        "held": vars(received.held),
        "problems": [problem.as_json() for problem in received.problems],
    }
    _write(root, "received", **fields)


def records_stamp(root: Path) -> int:
    """Changes when any of these records does, since each is saved by a rename."""
    try:
        return os.stat(record_path(root, _FOLDER)).st_mtime_ns
    except OSError:
        return 0


def _path(root: Path, name: str) -> str:
    return record_path(root, _FOLDER, f"{name}.json")


def _write(root: Path, name: str, **fields: object) -> None:
    write_record(writable_record_path(root, _FOLDER, f"{name}.json"), fields)
