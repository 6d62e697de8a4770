"""What a task keeps for its proof: its baseline, the last proof, and what a person accepted."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from plateau_core.authority.storage import DamagedRecord, write_record
from plateau_core.content.scanner import Content
from plateau_core.content.stamps import read_cached
from plateau_core.files import hex_digest
from plateau_core.plan.model import Row
from plateau_core.proof.model import Proof
from plateau_core.proof.snapshot import Snapshot, keep_snapshot, present_snapshot, read_snapshot
from plateau_core.protected.baseline import ProtectedChange
from plateau_core.tasks.task import Task

_SNAPSHOTS, _BASELINE, _JUDGES = "snapshots", "baseline", "judges"
_PROOF, _ACCEPTED, _TRIALS = "proof.json", "accepted.json", "trials"


@dataclass(frozen=True)
class TakenProof:
    subject: str
    proof: Proof
    # The protected changes that it settled, each by `change_id`.
    cleared: tuple[str, ...] = ()
    # A person has since approved or accepted something, so taking it again may say more.
    outdated: bool = False


def subject_of(content: str, rows: Sequence[Row]) -> str:
    """What a proof, or a person's acceptance, is about: these gates on this content."""
    return hex_digest(content, *(part for row in rows for part in (row.id, *row.gate)))


def change_id(change: ProtectedChange) -> str:
    return hex_digest(change.path, change.old, change.new, *change.lost_hooks)


def baseline_of(task: Task) -> Snapshot | None:
    """The content at the task's first approval. None if release 0.1.0 stored that approval."""
    return read_snapshot(str(task.root), task.record_path(_SNAPSHOTS), _BASELINE)


def approved_judges_of(task: Task) -> Snapshot | None:
    """Its protected files are those that a person last approved or accepted."""
    return read_snapshot(str(task.root), task.record_path(_SNAPSHOTS), _JUDGES)


def keep_approved(task: Task, content: Content, pending: Collection[str]) -> Snapshot:
    """The baseline, after an approval or an acceptance. `pending` files stay as last approved."""
    folder, present = task.record_path(_SNAPSHOTS), present_snapshot(str(task.root), content)
    baseline = baseline_of(task) or keep_snapshot(present, folder, _BASELINE)
    earlier = approved_judges_of(task) or present
    files = {path: earlier.files[path] for path in pending if path in earlier.files}
    files |= present.without(pending).files
    keep_snapshot(replace(present, files=files), folder, _JUDGES)
    forget_trials(task)
    if taken := read_proof(task):
        save_proof(task, replace(taken, outdated=True))
    return baseline


def copy_baseline(task: Task, heir: Task) -> None:
    if os.path.isdir(folder := task.record_path(_SNAPSHOTS)):
        shutil.copytree(folder, heir.writable_record_path(_SNAPSHOTS), dirs_exist_ok=True)


def trials_folder(task: Task) -> str:
    return task.record_path(_TRIALS)


def forget_trials(task: Task) -> None:
    shutil.rmtree(trials_folder(task), ignore_errors=True)


def read_proof(task: Task) -> TakenProof | None:
    with suppress(DamagedRecord):  # It can be taken again.
        return read_cached(task.record_path(_PROOF), _proof_from_json)
    return None


def save_proof(task: Task, taken: TakenProof) -> None:
    write_record(task.writable_record_path(_PROOF), {**vars(taken), "proof": taken.proof.as_json()})


def accepted_subject(task: Task) -> str:
    return read_cached(task.record_path(_ACCEPTED), _subject_from_json) or ""


def save_acceptance(task: Task, subject: str) -> None:
    write_record(task.writable_record_path(_ACCEPTED), {"subject": subject})


def _proof_from_json(data: dict[str, Any]) -> TakenProof:
    proof, cleared = Proof.from_json(data["proof"]), tuple(data["cleared"])
    return TakenProof(data["subject"], proof, cleared, data["outdated"])


def _subject_from_json(data: dict[str, Any]) -> str:
    return str(data["subject"])
