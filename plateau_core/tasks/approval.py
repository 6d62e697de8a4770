"""Approving a plan and accepting a protected change: only a person, and only what was shown."""

from __future__ import annotations

import os
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from plateau_core.authority.approval import Approval, save_approval, withdraw_approval
from plateau_core.authority.arming import edit_arming, end_arming, end_as_accepted, read_arming
from plateau_core.authority.storage import record_lock
from plateau_core.clock import duration
from plateau_core.content.ignores import present_rules
from plateau_core.content.scanner import Content, measure
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError
from plateau_core.files import decode, hash_file, remove, write_atomic
from plateau_core.gates.environment import (
    gate_timeout,
    max_blocks,
    moved_environment,
    pin_environment,
    proof_limits,
    skip_warnings,
)
from plateau_core.plan.binding import bound_text
from plateau_core.plan.model import Plan
from plateau_core.plan.warnings import plan_warnings
from plateau_core.plangate import approval as c3
from plateau_core.presence import Presence
from plateau_core.progress import ActivityGroup
from plateau_core.protected.baseline import (
    ProtectedChange,
    describe_change,
    pin,
    pin_change,
    read_baseline,
)
from plateau_core.protected.scope import plan_scope
from plateau_core.root import authority_dir, relative
from plateau_core.tasks.blocker_report import PERSONS_BLOCK, REPORT
from plateau_core.tasks.journal import record_action
from plateau_core.tasks.model import State
from plateau_core.tasks.plan_status import read_plan_status, require_approval
from plateau_core.tasks.proof_record import baseline_of, copy_baseline, keep_approved
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import CLOSED_MARK, Task, write_plan
from plateau_core.text import counted

_LOST_PLAN = "the plan's file is gone; this is the approved text, and approving writes it back"


@dataclass(frozen=True)
class ApprovalRequest:
    """Everything that a person is shown before approving, and exactly what is then approved."""

    task: Task
    data: bytes
    text: str
    plan: Plan
    warnings: tuple[str, ...]
    # Against the plan that was approved before, if it has drifted.
    diff: str
    # Protected files that a deliverable frees, and tests that do not exist yet.
    exempted: tuple[str, ...]
    unwritten: tuple[str, ...]
    # These stay pending after the approval, unless the plan now exempts them.
    changes: tuple[ProtectedChange, ...]
    # What an existing c3.json says.
    replaces: str
    is_draft: bool
    proof_budget: float
    # The rows that the settings keep out of proof.
    unproved: tuple[str, ...]

    @property
    def proof_notice(self) -> str:
        """That the commands will run more often, and elsewhere, than the plan shows."""
        if len(self.unproved) == len(self.plan.rows):
            return "Proof is turned off: passing gates will read UNPROVEN." if self.unproved else ""
        others = f", {', '.join(self.unproved)} aside," if self.unproved else ""
        return (
            f"Once they pass, these commands{others} also run several times on altered copies of "
            f"the project, for {duration(self.proof_budget)} at most. If one acts outside the "
            "project, name its row in the setting `proof.skip` first."
        )


def request_approval(task: Task, draft: str | None = None) -> ApprovalRequest:
    """Read the task's plan, or a draft of its first one. Nothing is run or written."""
    data = task.read_plan() if draft is None else draft.encode("utf-8", "replace")
    earlier = read_plan_status(task).approval
    lost = earlier if draft is None and not (data or b"").strip() else None
    if lost:
        data = lost.plan_text.encode("utf-8", "replace")
    if data is None:
        raise PlateauError("there is no plan", file=task.plan_path, fix="write one first")
    text = decode(data, task.plan_path)
    plan = task.parse(text)
    search_path = os.environ.get("PATH", "")
    with ActivityGroup():
        content = _measure(task, earlier)
        scope = plan_scope(str(task.root), plan.all_rows, content, search_path)
    record = c3.read_approval(task.folder) if task.is_plangate else c3.ApprovalFile()
    proof_budget, unproved = proof_limits(task.root, plan.rows)
    return ApprovalRequest(
        task=task,
        data=data,
        text=text,
        plan=plan,
        warnings=(
            *([_LOST_PLAN] if lost else []),
            *plan_warnings(plan, search_path),
            *_lost_pins(task, earlier),
            *skip_warnings(task.root, plan.rows),
        ),
        diff=_drift(task, earlier, text),
        exempted=scope.exempted,
        unwritten=scope.unwritten,
        changes=_pending(task, content),
        replaces="" if record.kind == "none" else record.describe(),
        is_draft=draft is not None or lost is not None,
        proof_budget=proof_budget,
        unproved=unproved,
    )


def approve(request: ApprovalRequest, presence: Presence) -> Approval:
    """Bind the plan and pin what judges it. Arming and unchanged results carry over."""
    task = request.task
    with record_lock(task.root), ActivityGroup():
        earlier = read_plan_status(task).approval
        content = _measure(task, earlier)
        approval = _new_approval(request, earlier, content)
        _refuse_unseen_exemptions(request, content)
        if request.is_draft:
            write_plan(task, request.text)
        _refuse_if_changed(request)
        if task.is_plangate:
            c3.write_approval(task.root, task.folder, request.data, presence)
        approval = _bind(task, approval, content)
        for name in (PERSONS_BLOCK, CLOSED_MARK):
            remove(task.record_path(name))
    with edit_arming(task.root) as arming:
        if arming and arming.task == task.id:
            arming.plan_hash = approval.plan_hash
            arming.start_afresh()
    detail = f"{counted(len(approval.rows), 'gate')}, {approval.plan_hash[:19]}"
    record_action(task, presence, "PLAN", "approve", detail)
    return approval


def decline(
    request: ApprovalRequest,
    presence: Presence,
    verdict: Literal["REJECTED", "CONDITIONAL"],
    why: str,
) -> None:
    """Send the plan back. Neither verdict lets a gate run, so an earlier approval ends."""
    task = request.task
    if not why.strip():
        raise PlateauError(f"a {verdict} verdict needs a reason", fix="say what must change")
    with record_lock(task.root):
        if not request.is_draft:
            _refuse_if_changed(request)
        if task.is_plangate:
            c3.write_approval(task.root, task.folder, request.data, presence, verdict, why)
        withdraw_approval(task.root, task.id)
    if (arming := read_arming(task.root)) and arming.task == task.id:
        end_arming(task.root, reason="the plan was sent back")
    record_action(task, presence, "PLAN", verdict.lower(), why)


def plan_diff(task: Task) -> str:
    """How the plan differs from the approved one. Empty if it does not."""
    text = decode(task.read_plan() or b"", task.plan_path)
    return _drift(task, read_plan_status(task).approval, text)


def change_diff(task: Task, change: ProtectedChange) -> str:
    baseline = read_baseline(folder := task.record_path())
    return describe_change(str(task.root), folder, baseline, change) if baseline else ""


def accept(task: Task, change: ProtectedChange, presence: Presence) -> None:
    """Pin a protected file's new content, provided that it is still the content that was shown."""
    with record_lock(task.root):
        baseline = read_baseline(task.record_path())
        content = _measure(task, read_plan_status(task).approval)
        if baseline is None or change not in baseline.changes(str(task.root), content):
            raise PlateauError("changed since it was shown", file=change.path, fix="look again")
        pin_change(str(task.root), task.record_path(), baseline, change)
        if baseline_of(task):
            keep_approved(task, content, [pending.path for pending in _pending(task, content)])
    settle_arming(task)
    record_action(task, presence, "VERIFY", "accept", f"{change.path} {change.kind}")


def settle_arming(task: Task) -> None:
    """After an acceptance: the armed session starts afresh, or is let go if that was all."""
    with edit_arming(task.root) as arming:
        if not arming or arming.task != task.id:
            return
        arming.start_afresh()
    status = task_status(task)
    is_in_doubt = status.approval and status.approval.takes_proof and not status.is_proven
    if status.state is State.DONE and not is_in_doubt:
        end_as_accepted(task.root, arming.session, "a person accepted what was left")


def inherit_approval(task: Task, worktree: Path, *, same_content: bool = True) -> Task:
    """The same approved task in another worktree. With other content, that is its baseline."""
    approval = require_approval(task)
    if changes := task_status(task).changes:
        cause = "a protected file has changed since the approval"
        raise PlateauError(cause, file=changes[0].path, fix="accept or restore it first")
    worktree = worktree.resolve()
    heir = replace(task, root=worktree, folder=worktree / task.folder.relative_to(task.root))
    names = (task.plan_path.name, *([str(c3.C3_FILE)] if task.is_plangate else []))
    for name in names:
        write_atomic(heir.writable(name), (task.folder / name).read_bytes())
    inherited = replace(
        approval, environment=moved_environment(approval.environment, task.root, worktree)
    )
    with record_lock(worktree):
        if same_content:
            copy_baseline(task, heir)
        _bind(heir, inherited, _measure(heir, inherited))
    return heir


def forget_worktree(worktree: Path) -> None:
    """Drop the record of a worktree that the driver is removing."""
    shutil.rmtree(authority_dir(worktree), ignore_errors=True)


def _measure(task: Task, approval: Approval | None) -> Content:
    return measure(task.root, approval.ignore_rules if approval else None)


def _pending(task: Task, content: Content) -> tuple[ProtectedChange, ...]:
    baseline = read_baseline(task.record_path())
    return baseline.changes(str(task.root), content) if baseline else ()


def _lost_pins(task: Task, earlier: Approval | None) -> list[str]:
    if earlier and read_baseline(task.record_path()) is None:
        return ["the list of protected files is lost, so approving pins them all as they are now"]
    return []


def _drift(task: Task, earlier: Approval | None, text: str) -> str:
    if earlier is None:
        return ""
    old, new = earlier.plan_text, text
    if not task.is_plangate:
        old, new = bound_text(old), bound_text(new) if new else ""
    return unified_diff(old, new, relative(task.root, task.plan_path))


def _new_approval(request: ApprovalRequest, earlier: Approval | None, content: Content) -> Approval:
    task = request.task
    paths = (*content.digests, *content.others)
    return Approval(
        plan_text=request.text,
        plan_hash=task.plan_hash(request.data),
        rows=request.plan.rows,
        steps=request.plan.steps,
        proof_budget=request.proof_budget,
        unproved=request.unproved,
        approved_at=time.time(),
        environment=pin_environment(),
        gate_timeout=gate_timeout(task.root),
        max_blocks=max_blocks(task.root),
        # The dialog shows no ignore rule, so approving again vouches for no new one.
        ignore_rules=earlier.ignore_rules if earlier else present_rules(str(task.root), paths),
        old_report=hash_file(task.folder / REPORT),
    )


def _refuse_if_changed(request: ApprovalRequest) -> None:
    task = request.task
    data = task.read_plan()
    if data is None or task.plan_hash(data) != task.plan_hash(request.data):
        raise PlateauError("changed since it was shown", file=task.plan_path, fix="read it again")


def _refuse_unseen_exemptions(request: ApprovalRequest, content: Content) -> None:
    exempt = {path for row in request.plan.all_rows for path in row.files}
    for change in _pending(request.task, content):
        if change.path in exempt and change not in request.changes:
            raise PlateauError("changed since it was shown", file=change.path, fix="look again")


def _bind(task: Task, approval: Approval, content: Content) -> Approval:
    """The pins go first, so that a kill in between leaves no approval without them."""
    root = str(task.root)
    rows = (*approval.rows, *approval.steps)
    scope = plan_scope(root, rows, content, approval.environment.get("PATH", ""))
    pin(root, task.writable_record_path(""), scope, content)
    baseline = keep_approved(task, content, [change.path for change in _pending(task, content)])
    approval = replace(approval, baseline=baseline.id)
    save_approval(task.root, task.id, approval)
    return approval
