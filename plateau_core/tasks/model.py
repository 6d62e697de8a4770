"""Where a task stands, as the app, the verbs and the gatekeeper all see it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from plateau_core.authority.approval import Approval
from plateau_core.authority.arming import Arming
from plateau_core.clock import iso_time
from plateau_core.errors import Problem
from plateau_core.gates.result import GateRun
from plateau_core.plan.model import Row
from plateau_core.proof.model import Evidence, Finding, Proof
from plateau_core.tasks.blocker_report import Blocker
from plateau_core.tasks.task import Task
from plateau_core.text import CROSS, TICK, UNSURE, clip, counted

if TYPE_CHECKING:  # The app's first frame needs this module, and not the scanner.
    from plateau_core.protected.baseline import ProtectedChange

_FILES_IN_JSON = 100


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class State(_Word):
    NO_PLAN = "NO_PLAN"
    RECON = "RECON"
    PLAN = "PLAN"
    EXECUTE = "EXECUTE"
    VERIFY = "VERIFY"
    REVIEW = "REVIEW"
    BLOCKED = "BLOCKED"
    STALLED = "STALLED"
    DONE = "DONE"


class Binding(_Word):
    UNAPPROVED = "unapproved"
    BOUND = "bound"
    DRIFTED = "drifted"
    NO_HASH = "no-hash"


class GateState(_Word):
    UNRUN = "unrun"
    RUNNING = "running"
    PASS = "pass"
    FAIL = "fail"
    STALE = "stale"


class ProofState(_Word):
    PROVEN = "proven"
    ACCEPTED = "accepted"
    UNPROVEN = "unproven"
    UNCHECKED = "unchecked"


UNPROVEN = "UNPROVEN"
GLYPHS = {
    GateState.UNRUN: "·",
    GateState.RUNNING: "▶",
    GateState.PASS: TICK,
    GateState.FAIL: CROSS,
    GateState.STALE: UNSURE,
}

OPEN_STEP, TICKED_STEP = "☐", "☑"


@dataclass(frozen=True)
class GateStatus:
    row: Row
    state: GateState
    result: GateRun | None = None
    stale_files: tuple[str, ...] = ()
    approved: bool = False
    # An approved row that the plan no longer has is still shown.
    removed: bool = False
    running_since: float | None = None
    running_output: str = ""
    evidence: Evidence = Evidence.UNKNOWN

    @property
    def flaky(self) -> bool:
        """It failed and then passed on the present content."""
        return self.state is GateState.PASS and self.result is not None and self.result.flaky

    @property
    def passed_earlier(self) -> bool:
        result = self.result
        same_gate = result is not None and result.passed and result.gate == self.row.gate
        return self.state is GateState.STALE and same_gate

    @property
    def detail(self) -> str:
        """Why it is in its state, in a few words."""
        if self.removed:
            return "removed from the plan"
        if self.state is GateState.RUNNING:
            return "running"
        if self.result is None:
            return "not run" if self.approved else "not approved"
        if self.state is not GateState.STALE:
            claimed = self.row.ticked and self.state is GateState.FAIL
            return f"ticked, {self.result.summary}" if claimed else self.result.summary
        if not self.stale_files:
            return "stale: its gate changed"
        one, *more = self.stale_files
        return f"stale: {counted(len(self.stale_files), 'file') if more else one}"

    def as_json(self) -> dict[str, object]:
        result = self.result
        return {
            "id": self.row.id,
            "action": self.row.action,
            "command": self.row.command,
            "expect": self.row.expect,
            "ticked": self.row.ticked,
            "status": self.state.value,
            "evidence": self.evidence.value,
            "flaky": self.flaky,
            "failures": list(result.failures) if result else [],
            "approved": self.approved,
            "detail": self.detail,
            "stale_files": list(self.stale_files[:_FILES_IN_JSON]),
            "exit_code": result.exit_code if result else None,
            "seconds": round(result.seconds, 3) if result else None,
            "finished_at": iso_time(result.finished_at) if result else None,
        }


@dataclass(frozen=True)
class TaskStatus:
    task: Task
    state: State
    binding: Binding
    # One line on why it is in that state.
    reason: str = ""
    gates: tuple[GateStatus, ...] = ()
    # The protected changes that neither a person nor a proof has settled.
    changes: tuple[ProtectedChange, ...] = ()
    blocker: Blocker | None = None
    # The task's present arming if it is `armed`, else the one that ended last.
    arming: Arming | None = None
    armed: bool = False
    approval: Approval | None = None
    # Names the content, and is empty while no plan is approved.
    content: str = ""
    problems: tuple[Problem, ...] = ()
    # The rows that have no gate, with today's ticks.
    steps: tuple[Row, ...] = ()
    proof: ProofState = ProofState.UNCHECKED
    # What proof found on the present content, if it was taken.
    experiments: Proof | None = None
    # The question that a proof is answering at this moment.
    proving: str = ""

    @property
    def is_proven(self) -> bool:
        """DONE, and either shown by a gate or accepted by a person."""
        return self.proof in (ProofState.PROVEN, ProofState.ACCEPTED)

    @property
    def label(self) -> str:
        """The state as people and agents read it."""
        return UNPROVEN if self.state is State.DONE and not self.is_proven else self.state.value

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.experiments.findings if self.experiments else ()

    @property
    def open_steps(self) -> list[Row]:
        return [step for step in self.steps if not step.ticked]

    @property
    def open_gates(self) -> list[GateStatus]:
        return [gate for gate in self.gates if gate.state is not GateState.PASS]

    @property
    def gates_pass(self) -> bool:
        return self.runnable and bool(self.gates) and not self.open_gates

    @property
    def in_plan_order(self) -> list[GateStatus | Row]:
        """Gates and steps together. A gate that the plan has lost comes last."""
        both: list[tuple[float, GateStatus | Row]] = [(step.line, step) for step in self.steps]
        both += [(math.inf if gate.removed else gate.row.line, gate) for gate in self.gates]
        return [each for _, each in sorted(both, key=lambda pair: pair[0])]

    @property
    def runnable(self) -> bool:
        """Whether a person has approved these very gates here."""
        return self.binding is Binding.BOUND and self.approval is not None

    @property
    def passed(self) -> list[str]:
        """The rows whose gates pass, with nothing known against them."""
        is_doubted = self.findings and self.proof is not ProofState.ACCEPTED
        if not self.runnable or self.changes or is_doubted:
            return []
        passing = (gate for gate in self.gates if gate.state is GateState.PASS)
        return [gate.row.id for gate in passing if gate.evidence is not Evidence.KEPT]

    @property
    def done(self) -> list[str]:
        """The rows that the signal shows as `T<n> done`."""
        passed = self.passed
        shown = (gate.row.id for gate in self.gates if self._shows_work(gate))
        return [row_id for row_id in shown if row_id in passed]

    def _shows_work(self, gate: GateStatus) -> bool:
        """Proof waits for every gate. Until then, only a failure that was seen speaks for one."""
        if gate.evidence is not Evidence.UNKNOWN:
            return gate.evidence is Evidence.SHOWN
        awaits_proof = self.approval and self.approval.takes_proof and not self.gates_pass
        return not awaits_proof or bool(gate.result and gate.result.failed_earlier)

    @property
    def passed_earlier(self) -> list[str]:
        if not self.runnable or self.changes:
            return []
        earlier = (gate for gate in self.gates if gate.passed_earlier)
        return [
            gate.row.id for gate in earlier if gate.result and not gate.result.passed_at_baseline
        ]

    def summary_json(self) -> dict[str, object]:
        return {
            "id": self.task.id,
            "state": self.state.value,
            "binding": self.binding.value,
            "proof": self.proof.value,
            "layout": self.task.layout.value,
            "reason": self.reason,
        }

    def as_json(self) -> dict[str, object]:
        arming, blocker = self.arming, self.blocker
        return {
            "task": self.summary_json(),
            "gates": [gate.as_json() for gate in self.gates],
            "steps": [
                {"id": step.id, "action": step.action, "ticked": step.ticked} for step in self.steps
            ],
            "findings": [finding.as_json() for finding in self.findings],
            "experiments": self.experiments and self.experiments.summary_json(),
            "gatekeeper": {
                "armed": self.armed,
                "session": (arming.session or "next") if arming else None,
                "verdict": (arming.verdict or None) if arming else None,
                "reason": arming.reason if arming else "",
                "question": (arming.question or None) if self.armed and arming else None,
                "pass_once": bool(self.armed and arming and arming.pass_once),
            },
            "protected": [{"file": change.path, "change": change.kind} for change in self.changes],
            "blocker": blocker
            and {
                "class": blocker.kind,
                "why": clip(blocker.why, 500),
                "by": "person" if blocker.by_person else "agent",
            },
            "problems": [problem.as_json() for problem in self.problems],
        }
