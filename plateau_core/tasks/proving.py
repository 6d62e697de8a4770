"""Taking a task's proof, once all of its gates pass."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from plateau_core.authority.approval import Approval
from plateau_core.content.scanner import Content, measure
from plateau_core.errors import PlateauError
from plateau_core.gates.environment import gate_environment, proof_limits
from plateau_core.gates.history import read_history
from plateau_core.gates.running import PROOF, lost_turn, shown_as_running
from plateau_core.git import git_value
from plateau_core.plan.model import Plan
from plateau_core.proof.model import Case, Proof
from plateau_core.proof.snapshot import present_snapshot, snapshot_at
from plateau_core.root import relative
from plateau_core.tasks import proof_record as record
from plateau_core.tasks.journal import journal
from plateau_core.tasks.status import protected_changes, task_status
from plateau_core.tasks.task import Task

Progress = Callable[[str], None]


def take_proof(
    task: Task,
    approval: Approval,
    *,
    time_limit: float | None = None,
    retry: bool = True,
    cancel: threading.Event | None = None,
    on_progress: Progress | None = None,
) -> bool:
    """Whether there was one to take. The caller holds the turn to run.

    Without `retry`, a copy that failed on this content is not tried again.
    """
    if not approval.takes_proof or not (status := task_status(task)).gates_pass:
        return False
    subject, taken = record.subject_of(status.content, approval.rows), record.read_proof(task)
    proof = taken.proof if taken and taken.subject == subject and not taken.outdated else None
    if proof and (proof.is_complete or (proof.unchecked and not retry)):
        return False
    content = measure(task.root, approval.ignore_rules)
    changes = protected_changes(task, content)
    budget = min(approval.proof_budget, approval.proof_budget if time_limit is None else time_limit)
    with shown_as_running(task.record_path(), PROOF) as notice:

        def report(question: str) -> None:
            notice.add_output(f"{question}\n")
            if on_progress:
                on_progress(question)

        try:
            case = _case(task, approval, content)
            proof = _prove(case, budget, record.trials_folder(task), cancel, report)
        except PlateauError as error:
            proof = Proof(unchecked=str(error.problem.relative_to(task.root)))
        if lost_turn(task.record_path()) or task_status(task).content != status.content:
            record.forget_trials(task)  # The copy may have caught an edit halfway.
            return True
        cleared = tuple(record.change_id(c) for c in changes if c.path in proof.cleared)
        record.save_proof(task, record.TakenProof(subject, proof, cleared))
    if proof.runs:
        status = task_status(task)
        journal(task, "VERIFY", f"proof: {status.proof}", status.reason)
    return True


class ProofSince:
    """A proof against a commit, with no approval and no record: for CI, and for write mode.

    Make it before the gates run, so that what they write is no part of the change.
    """

    def __init__(self, checkout: Path, base: str, settings: Path | None = None) -> None:
        self._root, self._settings, self._before = checkout, settings or checkout, measure(checkout)
        # The base branch may have moved on since the work left it.
        fork = git_value(checkout, "merge-base", "--end-of-options", base, "HEAD")
        self._baseline = snapshot_at(present_snapshot(str(checkout), self._before), fork or base)

    def take(
        self,
        plan: Plan,
        env: Mapping[str, str],
        *,
        text: str = "",
        path: str = "",
        cancel: threading.Event | None = None,
        on_progress: Progress = lambda _: None,
    ) -> Proof:
        budget, unproved = proof_limits(self._settings, plan.rows)
        if len(unproved) == len(plan.rows):
            return Proof(unchecked="proof is turned off")
        content = measure(self._root)
        products = content.digests.keys() - self._before.digests.keys()
        case = Case(
            rows=plan.rows,
            env=env,
            baseline=self._baseline,
            present=present_snapshot(str(self._root), content, products),
            steps=plan.steps,
            plan_text=text,
            plan_path=path,
            products=products,
            skipped=unproved,
        )
        return _prove(case, budget, "", cancel, on_progress)


def _case(task: Task, approval: Approval, content: Content) -> Case:
    baseline = record.baseline_of(task)
    if baseline is None:
        raise PlateauError("the baseline is lost", fix="approve the plan again")
    products = read_history(task.record_path()).products_in(content)
    return Case(
        rows=approval.rows,
        env=gate_environment(approval.environment),
        baseline=baseline.without(products),
        present=present_snapshot(str(task.root), content).without(products),
        approved=(record.approved_judges_of(task) or baseline).without(products),
        steps=approval.steps,
        plan_text=approval.plan_text,
        plan_path=relative(task.root, task.plan_path),
        products=products - content.tracked - baseline.files.keys(),
        gate_timeout=approval.gate_timeout,
        skipped=approval.unproved,
    )


def _prove(
    case: Case, budget: float, cache: str, cancel: threading.Event | None, on_progress: Progress
) -> Proof:
    from plateau_core.proof.engine import prove  # It loads five grammars.

    return prove(case, budget=budget, cache=cache, cancel=cancel, on_progress=on_progress)
