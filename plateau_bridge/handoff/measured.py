"""The lines that rest on a measurement. Building and re-checking both take them from here."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from plateau_bridge.handoff.model import HandoffLine, Part, line
from plateau_bridge.handoff.session import SessionFacts
from plateau_core.checkpoint.files import evidence_path
from plateau_core.checkpoint.freshness import freshness_of, gaps_of
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.git import current_branch, git_value
from plateau_core.root import relative
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import UNPROVEN, Binding, GateState, GateStatus
from plateau_core.text import clip, counted

_MOST_STEPS = 5
_MOST_GATES_LISTED = 8
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_BINDINGS = {
    Binding.BOUND: "bound: {plan} is the plan that a person approved; do not edit it",
    Binding.UNAPPROVED: "unapproved: no person has approved {plan}",
    Binding.DRIFTED: "drifted: {plan} is not the plan that was approved; stop and ask the person",
    Binding.NO_HASH: "no-hash: the approval of {plan} names no hash; ask the person to approve it",
}


def measured_lines(task_info: TaskInfo, facts: SessionFacts, now: float) -> list[HandoffLine]:
    root = task_info.task.root
    return [
        *_task_lines(task_info),
        _checkpoint_line(task_info, now),
        *_operation_lines(root),
        *_worktree_lines(root),
        *_gate_lines(task_info),
        *_fact_lines(root),
        *(line(Part.SEEN, f"open error: {error}", f"error:{error.text}") for error in facts.errors),
    ]


def _task_lines(task_info: TaskInfo) -> Iterator[HandoffLine]:
    status, task = task_info.status, task_info.task
    mode = f", mode {task_info.mode}" if task_info.mode else ""
    yield line(
        Part.VERIFIED, f"task: {task.id}, state {status.label}{mode}", "task", essential=True
    )
    binding = _BINDINGS[status.binding].format(plan=relative(task.root, task.plan_path))
    words = binding if task_info.has_plan else "none: there is no plan"
    yield line(Part.VERIFIED, f"binding: {words}", "binding", essential=True)
    if status.runnable and status.gates:
        words = "done means: every gate passes on the present files; `plateau verify` runs them"
        words += "; and every step is ticked in the plan" if status.steps else ""
        yield line(Part.VERIFIED, words, "done means")
    if steps := status.open_steps:
        named = "; ".join(f"{step.id} {clip(step.action, 80)}" for step in steps[:_MOST_STEPS])
        yield line(Part.VERIFIED, f"steps, {len(steps)} open: {named}", "steps", essential=True)
    for change in status.changes:
        words = f"protected file changed, for proof or a person to clear: {change.path}"
        yield line(Part.VERIFIED, words, f"protected:{change.path}")
    if status.label == UNPROVEN:
        yield line(Part.VERIFIED, f"proof: {clip(status.reason, 300)}", "proof", essential=True)


def _checkpoint_line(task_info: TaskInfo, now: float) -> HandoffLine:
    freshness = freshness_of(task_info, now)
    if gaps := gaps_of(task_info, freshness):
        words = f"checkpoint: not resumable until repaired: {clip('; '.join(gaps), 500)}"
        if freshness.state == "missing" and not task_info.task.is_plangate:
            words = "checkpoint: none was saved"
        return line(Part.STALE, words, "checkpoint", essential=True)
    if freshness.state == "fresh":
        words = "checkpoint: fresh; no file has changed since it was written"
        return line(Part.VERIFIED, words, "checkpoint", essential=True)
    words = "checkpoint: written by hand, so it cannot be compared with the files"
    return line(Part.STALE, words, "checkpoint", essential=True)


def _operation_lines(root: Path) -> Iterator[HandoffLine]:
    """It comes before any other work, so it stands beside the next action."""
    folder = git_value(root, "rev-parse", "--absolute-git-dir")
    if folder is None:
        return
    begun = next((name for file, name in _OPERATIONS.items() if Path(folder, file).exists()), "")
    unmerged = (git_value(root, "ls-files", "--unmerged", "-z") or "").split("\0")
    files = list(dict.fromkeys(entry.partition("\t")[2] for entry in unmerged if entry))
    if begun or files:
        what = f"a git {begun} is under way" if begun else "git has unmerged files"
        state = f"conflicts in {clip(', '.join(files), 300)}" if files else "no file is in conflict"
        yield line(Part.AIM, f"unfinished: {what}; {state}", "operation", essential=True)


def _worktree_lines(root: Path) -> Iterator[HandoffLine]:
    commit = git_value(root, "rev-parse", "-q", "--verify", "--short", "HEAD")
    if commit is None:
        return
    changes = (git_value(root, "status", "--porcelain", "--no-renames") or "").splitlines()
    names = [change.split(maxsplit=1)[-1] for change in changes]
    listed = ", ".join(names[:8]) + (", …" if names[8:] else "")
    state = f"{counted(len(names), 'uncommitted file')} ({listed})" if names else "all committed"
    words = f"worktree: {current_branch(root) or 'no branch'} at {commit}, {state}"
    yield line(Part.VERIFIED, words, "worktree")


def _gate_lines(task_info: TaskInfo) -> Iterator[HandoffLine]:
    gates = task_info.status.gates
    if len(gates) > _MOST_GATES_LISTED:
        # Their own lines may not all fit, so every state is also given here, and open ones lead.
        for state in GateState:
            if ids := [gate.row.id for gate in gates if gate.state is state]:
                part = Part.STALE if state is GateState.STALE else Part.VERIFIED
                words = f"gates, {len(ids)} {state.value}: {clip(' '.join(ids), 700)}"
                yield line(part, words, f"gates:{state.value}", essential=True)
        gates = tuple(sorted(gates, key=lambda gate: gate.state is GateState.PASS))
    for gate in gates:
        yield _gate_line(gate, task_info)


def _gate_line(gate: GateStatus, task_info: TaskInfo) -> HandoffLine:
    row, state = gate.row, gate.state.value
    evidence = ""
    if gate.state is GateState.FAIL and gate.result:
        state += f" ({gate.result.summary})"
        evidence = f" | output: {evidence_path(task_info.task, row.id)}"
    elif gate.state is GateState.STALE and gate.result:
        state += f" ({'passed' if gate.result.passed else 'failed'} before the files changed)"
    elif not gate.approved:
        state += " (not approved)"
    words = f"gate {row.id} {state}: {clip(row.action, 120)} | `{row.command}`{evidence}"
    part = Part.STALE if gate.state is GateState.STALE else Part.VERIFIED
    return line(part, words, f"gate:{row.id}")


def _fact_lines(root: Path) -> Iterator[HandoffLine]:
    report = inspect_signal(root)
    for fact in reversed(report.signal.verified_facts):
        words = f"fact: {fact.claim} ({fact.source} is unchanged)"
        yield line(Part.VERIFIED, words, f"fact:{fact.claim}")
    for stale in report.stale:
        words = f"fact: {stale.fact.claim} ({stale.reason})"
        yield line(Part.STALE, words, f"fact:{stale.fact.claim}")
