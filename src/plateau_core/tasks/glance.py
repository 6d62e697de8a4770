"""The current task in a few numbers, for a caller too hurried to measure it. On the hook path.

The last measurement is kept with a stamp of everything that it rests on, and is used again only
while every stamp still holds.
"""

from __future__ import annotations

import time

from plateau_core.authority.arming import read_arming
from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.content.digests import path_stamp
from plateau_core.errors import PlateauError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE = "glance.json"


class Glance:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.task: str = fields["task"]
        self.state: str = fields["state"]
        self.gates: dict[str, int] = dict(fields["gates"])  # how many are in each state
        self.measured_at: float = fields["measured_at"]
        self.expires_at: float = fields["expires_at"]  # 0 for never
        # False if there were too many files to stamp, so that it tells only of the past.
        self.is_current: bool = fields["is_current"]
        self.arming: str = fields["arming"]
        self.stamps: dict[str, int | None] = fields["stamps"]

    def holds(self, root: str) -> bool:
        now = time.time_ns()
        if self.expires_at and not self.measured_at <= now / 1e9 < self.expires_at:
            return False
        return self.arming == arming_key(root) and all(
            old is not None and path_stamp(path, now) == old for path, old in self.stamps.items()
        )


def glance(root: str) -> Glance:
    kept = _kept(root)
    if kept is not None:
        return kept
    from plateau_core.tasks.glance_measuring import measure_glance

    fresh = measure_glance(root)
    try:
        write_record(writable_record_path(root, _FILE), vars(fresh))
    except PlateauError:
        return fresh  # it will be measured again next time
    return fresh


def arming_key(root: str) -> str:
    """What of the arming can change a task's state."""
    arming = read_arming(root)
    return f"{arming.task} {arming.verdict} {arming.content}" if arming else ""


def _kept(root: str) -> Glance | None:
    try:
        kept = read_record(record_path(root, _FILE), Glance)
        return kept if kept and kept.holds(root) else None
    except (PlateauError, TypeError, ValueError, AttributeError):
        return None
