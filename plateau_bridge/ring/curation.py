"""What only a person does to shared memory: promote, withdraw and settle."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_bridge.ring.candidates import Candidate, tidied
from plateau_bridge.ring.destination import HOW_TO_TURN_ON, Destination, find_destination
from plateau_bridge.ring.entry import (
    DECISION,
    MOST_FILES,
    TEAM,
    SharedEntry,
    checked,
    is_project_path,
)
from plateau_bridge.ring.layout import MOST_ENTRIES
from plateau_bridge.ring.recall import Remembered
from plateau_bridge.ring.records import (
    Promotion,
    read_promotions,
    read_received,
    read_rulings,
    write_promotions,
    write_rulings,
)
from plateau_bridge.ring.uses import Ageing
from plateau_core.authority.storage import record_lock
from plateau_core.errors import PlateauError
from plateau_core.files import hash_file
from plateau_core.git import GitError, git, git_value, head_commit
from plateau_core.presence import Presence
from plateau_core.root import is_inside
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task

WRITTEN = Candidate(DECISION, "", ("written by its owner",))
"""The start of an entry that comes from no session."""


@dataclass(frozen=True)
class ProposedEntry:
    """The very entry that a person is shown, and then promotes."""

    entry: SharedEntry
    candidate: str
    destination: Destination | None

    @property
    def reach(self) -> str:
        if self.destination is None:
            return "It stays on this machine."
        return f"The next sync sends it to {self.destination.address}, and git keeps its history."


def amended(
    root: Path,
    candidate: Candidate,
    *,
    text: str = "",
    subject: str | None = None,
    files: Sequence[str] = (),
    gate: str = "",
) -> Candidate:
    """The candidate in a person's words. `files` are added, as paths from the root."""
    for path in files:
        if not (_citable(root, [path]) and (root / path).is_file()):
            raise PlateauError("not a file of the project, or git ignores it", file=path)
    return replace(
        candidate,
        text=text or candidate.text,
        subject=candidate.subject if subject is None else subject,
        files=(*files, *candidate.files),
        gate=gate or candidate.gate,
    )


def propose(
    root: Path, candidate: Candidate, visibility: str, now: float, task_id: str | None = None
) -> ProposedEntry:
    """It changes nothing, and refuses what could not be promoted."""
    destination = find_destination(root) if visibility == TEAM else None
    if visibility == TEAM and destination is None:
        raise PlateauError(
            "there is no ring to share it with", fix=f"{HOW_TO_TURN_ON}, or keep it private"
        )
    tidy = tidied(root, candidate)
    if not tidy.text:
        raise PlateauError("an entry needs some text", fix="name a candidate, or give --text")
    files = _citable(root, tidy.files)[:MOST_FILES]
    entry = SharedEntry(
        tidy.kind,
        tidy.text,
        tidy.subject,
        tidy.command,
        tidy.evidence,
        tuple((path, hash_file(root / path) or "") for path in files),
        _passed_gate(root, tidy.gate, task_id) if tidy.gate else "",
        _owner(root),
        visibility,
        _commit(root),
        now,
    )
    if entry.claims_completion and not entry.gate:
        raise PlateauError(
            "this says that work is complete, which needs a passed gate first",
            fix="run `plateau verify` and name the gate, or reword it",
        )
    return ProposedEntry(checked(entry.as_line()), candidate.id or tidy.id, destination)


def _citable(root: Path, paths: Sequence[str]) -> list[str]:
    """Not even the name or hash of a file that is kept out of git is shared."""
    inside = [p for p in dict.fromkeys(paths) if is_project_path(p) and is_inside(root, root / p)]
    ignored: list[str] = []
    with suppress(GitError):  # it fails when none is ignored
        asked = "\0".join(inside).encode()
        ignored = git(root, "check-ignore", "-z", "--stdin", stdin=asked).split("\0")
    return [path for path in inside if path not in ignored]


def _passed_gate(root: Path, gate_id: str, task_id: str | None) -> str:
    status = task_status(current_task(root, task_id))
    for row in (gate.row for gate in status.gates):
        if row.id.casefold() == gate_id.casefold() and row.id in status.done:
            return f"{row.id}: {row.command}".replace(str(root), ".")
    cause = f"gate {gate_id} has not passed on the present content, or passes without the work"
    raise PlateauError(cause, fix="run `plateau verify`")


def _owner(root: Path) -> str:
    if name := git_value(root, "config", "--get", "user.name"):
        return name
    raise PlateauError("an entry names its owner", fix="set one with `git config user.name NAME`")


def _commit(root: Path) -> str:
    if commit := head_commit(root):
        return commit
    raise PlateauError("an entry cites a commit, and this project has none", fix="commit first")


def promote(root: Path, proposal: ProposedEntry, presence: Presence) -> None:
    """Promoting a candidate again replaces its entry, which is how a visibility changes."""
    entry, destination = proposal.entry, proposal.destination
    with record_lock(root):
        ageing = Ageing(root, read_received(root).uses, entry.time)
        kept = [
            each
            for each in read_promotions(root)
            if each.candidate != proposal.candidate and ageing.keeps(each.entry)
        ]
        if len(kept) >= MOST_ENTRIES:
            raise PlateauError(f"you have {MOST_ENTRIES} entries already", fix="withdraw some")
        audience = destination.audience if destination else ""
        write_promotions(root, [*kept, Promotion(entry, proposal.candidate, audience)])


def require_own(found: Remembered) -> None:
    if not found.is_own:
        raise PlateauError(f"only {found.entry.owner} can withdraw it, where it was promoted")


def withdraw(root: Path, found: Remembered, presence: Presence) -> None:
    """Forget it here. The next sync takes it out of the ring."""
    require_own(found)
    with record_lock(root):
        kept = [each for each in read_promotions(root) if each.entry.id != found.entry.id]
        write_promotions(root, kept)


def require_rivals(found: Remembered) -> None:
    if not found.rivals:
        raise PlateauError(f"{found.entry.id} contradicts nothing that is still unsettled")


def settle(root: Path, found: Remembered, presence: Presence, *, both: bool = False) -> None:
    """Rule, for this checkout, that it holds over its rivals or beside them. All of them stay."""
    require_rivals(found)
    key = found.entry.id
    ruled = {(min(key, rival), max(key, rival)): "" if both else key for rival in found.rivals}
    with record_lock(root):
        write_rulings(root, read_rulings(root) | ruled)
