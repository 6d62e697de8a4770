"""Everything that waits for a person, shown at once and accepted with one code."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_core.authority.storage import record_lock
from plateau_core.content.scanner import Content, differing, measure
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError
from plateau_core.gates.history import read_history
from plateau_core.presence import Presence
from plateau_core.proof.model import Finding
from plateau_core.proof.snapshot import Snapshot, present_snapshot
from plateau_core.protected.baseline import ProtectedChange, pin_change, read_baseline
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.tasks.approval import change_diff, settle_arming
from plateau_core.tasks.journal import record_action
from plateau_core.tasks.model import TaskStatus
from plateau_core.tasks.proof_record import baseline_of, keep_approved, save_acceptance, subject_of
from plateau_core.tasks.status import protected_changes, task_status
from plateau_core.tasks.task import Task
from plateau_core.text import counted


@dataclass(frozen=True)
class Review:
    """What a person is shown, and exactly what is then accepted."""

    status: TaskStatus
    # Each protected change that waits, with its diff against what was approved.
    changes: tuple[tuple[ProtectedChange, str], ...]
    # Whether accepting also vouches for the work: its gates pass, and it is not proven.
    covers_work: bool
    # If so, the diff of each other file since the baseline.
    work: tuple[tuple[str, str], ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.status.findings


def request_review(task: Task) -> Review:
    """Raises if nothing waits."""
    status = task_status(task)
    approval, baseline = status.approval, baseline_of(task)
    changes = tuple((change, change_diff(task, change)) for change in status.changes)
    if approval and baseline and status.gates_pass and not (status.is_proven or status.open_steps):
        content = measure(task.root, approval.ignore_rules)
        shown = {change.path for change in status.changes if change.path in baseline.files}
        return Review(status, changes, True, _work(task, baseline, content, shown))
    if not changes:
        fix = "`plateau status` says what waits, and `plateau approve` settles a changed plan"
        raise PlateauError("there is no protected change to accept, and no unproven work", fix=fix)
    return Review(status, changes, covers_work=False)


def accept_review(review: Review, presence: Presence) -> None:
    """Provided that the files are still the ones that were shown."""
    shown = review.status
    task, folder = shown.task, shown.task.record_path()
    with record_lock(task.root):
        now = task_status(task)
        if now.approval is None or not _is_as_shown(review, now):
            raise PlateauError("the work changed since it was shown", fix="look again")
        content = measure(task.root, now.approval.ignore_rules)
        settled = protected_changes(task, content) if review.covers_work else shown.changes
        for change in settled:
            if pins := read_baseline(folder):
                pin_change(str(task.root), folder, pins, change)
        if now.approval.baseline:
            keep_approved(task, content, [c.path for c in protected_changes(task, content)])
        if review.covers_work:
            save_acceptance(task, subject_of(shown.content, now.approval.rows))
    settle_arming(task)
    parts = [f"{change.path} {change.kind}" for change in shown.changes]
    if review.covers_work:
        parts.append(f"the work, with {counted(len(review.findings), 'finding')}")
    record_action(task, presence, "VERIFY", "accept", "; ".join(parts))


def source_of(status: TaskStatus, path: str) -> tuple[str, str]:
    """The text that a finding's line is in, and that file's diff since the baseline.

    Only content and the plan are read, since a test run can name any path.
    """
    task, baseline = status.task, baseline_of(status.task)
    if path == relative(task.root, task.plan_path):
        return redact((task.read_plan() or b"").decode(errors="replace")), ""
    if status.approval is None or baseline is None:
        return "", ""
    present = present_snapshot(str(task.root), measure(task.root, status.approval.ignore_rules))
    side = present if path in present.files else baseline
    source = side.text(path) if path in side.files else None
    is_changed = present.files.get(path) != baseline.files.get(path)
    return redact(source or ""), _diff(path, baseline, present) if is_changed else ""


def _is_as_shown(review: Review, now: TaskStatus) -> bool:
    shown = review.status
    if review.covers_work and (now.content, now.findings) != (shown.content, shown.findings):
        return False
    return now.changes == shown.changes


def _work(
    task: Task, baseline: Snapshot, content: Content, shown: set[str]
) -> tuple[tuple[str, str], ...]:
    products = read_history(task.record_path()).products_in(content)
    present = present_snapshot(str(task.root), content)
    paths = (path for path in differing(baseline.files, present.files) if path not in products)
    return tuple((path, _diff(path, baseline, present)) for path in paths if path not in shown)


def _diff(path: str, before: Snapshot, after: Snapshot) -> str:
    old, new = (side.text(path) if path in side.files else "" for side in (before, after))
    if old is None or new is None:
        return f"{path} changed; it is binary, a link or too large to show.\n"
    return redact(unified_diff(old, new, path)) or f"{path} is empty, or only its mode changed.\n"
