"""How much a task's passing gates show, from the proof that was last taken. It runs nothing."""

from __future__ import annotations

from dataclasses import replace

from plateau_core.authority.approval import Approval
from plateau_core.proof.model import BENT_JUDGE, Evidence, Finding, Proof
from plateau_core.proof.wording import doubt, evidence_line, shows_nothing
from plateau_core.root import relative
from plateau_core.tasks.model import GateState, GateStatus, ProofState, State, TaskStatus
from plateau_core.tasks.proof_record import accepted_subject, change_id, read_proof, subject_of
from plateau_core.text import counted


def with_evidence(status: TaskStatus, approval: Approval) -> TaskStatus:
    """Adds each gate's evidence and the findings, and drops the changes that proof cleared."""
    if not approval.baseline:
        return status
    subject = subject_of(status.content, approval.rows)
    taken = read_proof(status.task)
    if taken and taken.subject == subject:
        waiting = tuple(c for c in status.changes if change_id(c) not in taken.cleared)
        status = replace(status, changes=waiting, experiments=taken.proof)
    gates = tuple(_with_evidence(gate, status.experiments) for gate in status.gates)
    if status.experiments:
        findings = (*status.experiments.findings, *_flaky(status))
        status = replace(status, experiments=replace(status.experiments, findings=findings))
    is_accepted = accepted_subject(status.task) == subject
    return replace(status, gates=gates, proof=ProofState.ACCEPTED if is_accepted else status.proof)


def with_verdict(status: TaskStatus) -> TaskStatus:
    """For a task whose state is decided. At DONE, its reason is the evidence or the doubt."""
    approval = status.approval
    if approval is None:
        return status
    if status.state is not State.DONE:
        proof = ProofState.UNPROVEN if approval.takes_proof else ProofState.UNCHECKED
        return replace(status, proof=proof)
    if status.proof is ProofState.ACCEPTED:
        findings = f", with {counted(len(status.findings), 'finding')}" if status.findings else ""
        return replace(status, reason=f"the gates pass, and a person accepted the work{findings}")
    proof, reason = _verdict(status, approval)
    prefix = "" if proof is ProofState.PROVEN else "the gates pass, but "
    return replace(status, proof=proof, reason=prefix + reason)


def why_it_waits(status: TaskStatus) -> str:
    """To follow the name of a protected change that proof has not cleared."""
    bent = [finding.message for finding in status.findings if finding.kind == BENT_JUDGE]
    proof = status.experiments
    if bent:
        return f", and {bent[0]}"
    if proof is None:
        takes_proof = status.approval and status.approval.takes_proof
        return ", and `plateau verify` has yet to take the proof" if takes_proof else ""
    return (
        "" if proof.is_complete or proof.cleared else f", and {doubt(replace(proof, findings=()))}"
    )


def _verdict(status: TaskStatus, approval: Approval) -> tuple[ProofState, str]:
    proof = status.experiments
    if not approval.baseline:
        return ProofState.UNCHECKED, "the approval has no baseline to compare with"
    if not approval.takes_proof:
        return ProofState.UNCHECKED, "proof is turned off"
    if proof is None:
        words = "proof is being taken" if status.proving else "`plateau verify` has yet to prove it"
        return ProofState.UNCHECKED, words
    return state_of(proof, len(status.steps))


def state_of(proof: Proof, steps: int) -> tuple[ProofState, str]:
    """With its evidence, or its first doubt."""
    if proof.unchecked or (proof.unreached and not (proof.findings or shows_nothing(proof))):
        return ProofState.UNCHECKED, doubt(proof)
    if not proof.is_proven:
        return ProofState.UNPROVEN, doubt(proof)
    if steps:
        return ProofState.UNPROVEN, f"only a tick vouches for {counted(steps, 'step')}"
    return ProofState.PROVEN, evidence_line(proof)


def _with_evidence(gate: GateStatus, proof: Proof | None) -> GateStatus:
    if gate.state is not GateState.PASS or gate.result is None:
        return gate
    known = Evidence.KEPT if gate.result.passed_at_baseline else Evidence.UNKNOWN
    return replace(gate, evidence=proof.evidence.get(gate.row.id, known) if proof else known)


def _flaky(status: TaskStatus) -> list[Finding]:
    plan = relative(status.task.root, status.task.plan_path)
    words = "failed and then passed on the same content, so its pass may be luck"
    flaky = (gate.row for gate in status.gates if gate.flaky)
    return [Finding("flaky-gate", plan, row.line, f"{row.id} {words}") for row in flaky]
