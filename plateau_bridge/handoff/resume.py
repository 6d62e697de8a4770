"""Everything that is checked before a fresh session carries a task on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import Handoff, Kind
from plateau_bridge.handoff.reading import Level, load_order
from plateau_bridge.handoff.recheck import rechecked
from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.hosts.registry import LAUNCHING, Host, hosts_with
from plateau_bridge.sessions.hosts import host_of, is_installed, limited_at
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import get_session
from plateau_core.checkpoint.freshness import freshness_of, gaps_of
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.git import current_branch, head_commit
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import Binding, GateState
from plateau_core.tasks.task import Task
from plateau_core.text import short_id

_LIMIT_SECONDS = 5 * 3600  # most have lifted by then
_GATE_ORDER = (GateState.PASS, GateState.FAIL, GateState.STALE, GateState.RUNNING, GateState.UNRUN)


@dataclass(frozen=True)
class ResumeCheck:
    """`stop` needs a person's word. A `note` is passed on to the new session."""

    subject: str
    verdict: Literal["ok", "note", "stop"]
    detail: str


@dataclass(frozen=True)
class Resumption:
    handoff: Handoff
    load_order: tuple[Level, ...]
    findings: tuple[ResumeCheck, ...]

    @property
    def objections(self) -> list[str]:
        return [
            f"{each.subject}: {each.detail}" for each in self.findings if each.verdict == "stop"
        ]


def prepare_resume(task: Task, session: str, now: float) -> Resumption:
    """Measures, and writes nothing."""
    task_info = look_at(task)
    findings = (
        _binding(task_info),
        *_checkpoint(task_info, session, now),
        *_gates(task_info),
        *_facts(task),
        *_commit(task_info),
        *_arming(task_info, session),
        *_usage_limit(task.root, session, now),
    )
    return Resumption(_handoff(task, session, now), tuple(load_order(task_info)), findings)


def _handoff(task: Task, session: str, now: float) -> Handoff:
    """One that a person has reviewed and staged for this work is not built again."""
    staging = read_staging(task.root)
    subject = (Kind.RESUME, task.id, session)
    if staging and staging.is_waiting(now) and staging.handoff.subject == subject:
        return rechecked(task.root, staging.handoff, now)
    return build_handoff(task, session, now=now)


def _binding(task_info: TaskInfo) -> ResumeCheck:
    binding = task_info.status.binding
    if fault := task_info.binding_fault:
        return ResumeCheck("binding", "stop", fault)
    if not task_info.has_plan:
        return ResumeCheck("binding", "ok", "there is no plan")
    return ResumeCheck("binding", "ok" if binding is Binding.BOUND else "note", binding.value)


def _checkpoint(task_info: TaskInfo, session: str, now: float) -> list[ResumeCheck]:
    """Outside PlanGate, a session can be carried on from its receipts alone."""
    freshness = freshness_of(task_info, now)
    if freshness.state == "missing" and not task_info.task.is_plangate:
        if session or task_info.has_plan:
            return [ResumeCheck("checkpoint", "note", "none was saved")]
        return [
            ResumeCheck("checkpoint", "stop", "none was saved, and there is no session or plan")
        ]
    gaps = [f"{freshness.state}: {reason}" for reason in freshness.reasons] or [
        gap for gap in gaps_of(task_info, freshness) if gap != task_info.binding_fault
    ]
    if gaps:
        return [ResumeCheck("checkpoint", "stop", gap) for gap in gaps]
    if freshness.state == "unmeasured":
        return [ResumeCheck("checkpoint", "note", "written by hand, so it cannot be measured")]
    return [ResumeCheck("checkpoint", "ok", "fresh")]


def _gates(task_info: TaskInfo) -> Iterator[ResumeCheck]:
    gates = task_info.status.gates
    by_state = {state: [g.row.id for g in gates if g.state is state] for state in _GATE_ORDER}
    if gates:
        words = "; ".join(
            f"{state.value} {' '.join(ids)}" for state, ids in by_state.items() if ids
        )
        yield ResumeCheck("gates", "note" if task_info.open_gates else "ok", words)


def _facts(task: Task) -> Iterator[ResumeCheck]:
    report = inspect_signal(task.root)
    if live := len(report.signal.verified_facts):
        yield ResumeCheck("facts", "ok", f"{live} live")
    for stale in report.stale:
        yield ResumeCheck("facts", "note", f"stale: {stale.fact.claim} ({stale.reason})")


def _commit(task_info: TaskInfo) -> Iterator[ResumeCheck]:
    root, stamp = task_info.task.root, task_info.stamp
    if commit := head_commit(root):
        place = f"{current_branch(root) or 'no branch'} at {commit[:7]}"
        if stamp and not commit.startswith(stamp.commit):
            yield ResumeCheck(
                "commit", "note", f"{place}; the checkpoint was at {stamp.commit[:7]}"
            )
        else:
            yield ResumeCheck("commit", "ok", place)


def _usage_limit(root: Path, session: str, now: float) -> Iterator[ResumeCheck]:
    if others := relief_for(root, session, now):
        ways = " or ".join(f"--host {host.name}" for host in others)
        stopped = f"it stopped {host_of(root, session).title}"
        yield ResumeCheck("usage limit", "note", f"{stopped}; {ways} hands the work on")


def relief_for(root: Path, session: str, now: float) -> list[Host]:
    """The other agents on this machine, while a usage limit keeps the session from going on."""
    with reading(root) as db:
        recorded = get_session(db, session)
    if recorded is None or now - limited_at(root, recorded) > _LIMIT_SECONDS:
        return []
    others = (host for host in hosts_with(LAUNCHING) if host.name != recorded.host)
    return [host for host in others if is_installed(host)]


def _arming(task_info: TaskInfo, session: str) -> Iterator[ResumeCheck]:
    arming = task_info.status.arming
    if task_info.status.armed and arming and arming.session:
        moves = "only a staged handoff moves it"
        if arming.session == session:
            moves += ", or a person's change of agent"
        words = f"holds session {short_id(arming.session)}; {moves}"
        yield ResumeCheck("gatekeeper", "note", words)
