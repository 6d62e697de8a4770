"""What is kept of each session's turn: where it began, and how its last stop was judged."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from plateau_core.authority.storage import DamagedRecord, read_record, write_record
from plateau_core.changes import moments
from plateau_core.checks.calls import (
    calls_since,
    checks_path,
    forget_old_calls,
    turn_path,
    version_path,
)
from plateau_core.clock import DAY
from plateau_core.files import modified_at, names_in, remove, write_atomic
from plateau_core.gatekeeper.model import Counters
from plateau_core.presence import Presence
from plateau_core.proof.model import Finding

_PASS_ONCE = "pass-once"


@dataclass(frozen=True)
class CheckedTurn:
    """Edits that no stop has judged, as after an interrupt, stay part of the turn that follows."""

    session: str
    began: float = 0.0
    start: str = ""  # the record of the content then; empty if there was too much to keep
    prompted: float = 0.0  # when the person last spoke
    counters: Counters = field(default_factory=Counters)
    verdict: str = ""
    reason: str = ""
    judged_at: float = 0.0
    question: str = ""
    findings: tuple[Finding, ...] = ()
    excused: str = ""  # the older failures that the person has been told of

    @property
    def watched_from(self) -> float:
        """A stop is judged only if the session may have written since."""
        return max(self.began, self.prompted)

    def save(self, root: Path) -> None:
        write_record(turn_path(root, self.session), asdict(self))


def read_turn(root: Path, session: str) -> CheckedTurn | None:
    return _read(turn_path(root, session))


def judged_turns(root: Path) -> list[CheckedTurn]:
    """Those with a verdict since their person last spoke, the latest first."""
    found = (turn for turn in map(_read, _paths(root)) if turn and turn.verdict)
    return sorted(found, key=lambda turn: -turn.judged_at)


def note_prompt(root: Path, session: str, since: float, *, from_person: bool) -> None:
    """`since` is when the hook began: a snapshot that it has taken already will do."""
    turn = read_turn(root, session)
    if turn is None:
        _forget_old(root)
    if not (turn and turn.start and has_called(root, session, turn.began)):
        turn = begun_afresh(root, turn or CheckedTurn(session), since)
    if from_person:
        turn = CheckedTurn(session, turn.began, turn.start, since, excused=turn.excused)
    turn.save(root)


def begun_afresh(root: Path, turn: CheckedTurn, since: float) -> CheckedTurn:
    taken = [moment for moment in moments.moments_of(root, turn.session) if moment.time >= since]
    owner = f"checks {turn.session}"  # A review would take the session's own for another turn.
    start = taken[-1] if taken else moments.take_moment(root, owner, moments.START)
    return replace(turn, began=since, start=start.path if start else "")


def has_called(root: Path, session: str, since: float) -> bool:
    """Whether it has begun a call that may write."""
    calls = calls_since(root, since)
    return any(call.session == session and call.began >= since for call in calls)


def let_next_stop_pass(root: Path, presence: Presence) -> None:
    write_atomic(checks_path(root, _PASS_ONCE), "")


def take_pass(root: Path) -> bool:
    return remove(checks_path(root, _PASS_ONCE))


def _forget_old(root: Path) -> None:
    forget_old_calls(root)
    moments.forget_old_moments(root)
    versions = [version_path(root, name) for name in names_in(version_path(root))]
    for paths, days in ((_paths(root), moments.KEPT_DAYS), (versions, 1)):
        for path in paths:
            if time.time() - (modified_at(path) or 0) > days * DAY:
                remove(path)


def _paths(root: Path) -> list[str]:
    folder = checks_path(root, "turns")
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")]


def _read(path: str) -> CheckedTurn | None:
    with suppress(DamagedRecord):  # The session's next prompt writes it afresh.
        return read_record(path, _from_json)
    return None


def _from_json(data: dict[str, Any]) -> CheckedTurn:
    findings = tuple(Finding(**finding) for finding in data.pop("findings"))
    return CheckedTurn(counters=Counters(**data.pop("counters")), findings=findings, **data)
