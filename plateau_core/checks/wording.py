"""What the standing checks tell the agent when they hold it, and the person after."""

from __future__ import annotations

from collections.abc import Sequence

from plateau_core.authority.arming import ALLOW_DONE
from plateau_core.checks.blame import NewFailure
from plateau_core.checks.runs import CheckRun
from plateau_core.gatekeeper import wording as gatekeeper
from plateau_core.gatekeeper.model import StopDecision
from plateau_core.gatekeeper.wording import how_to_report, output_tail, quoted
from plateau_core.proof.model import Finding, Proof
from plateau_core.proof.wording import advice
from plateau_core.redact import redact
from plateau_core.text import clip, counted, inert

_MOST_LISTED = 8


def notice(decision: StopDecision) -> str:
    """DONE is a plan's word: no turn earns it."""
    is_done = decision.verdict == ALLOW_DONE
    return f"Plateau: {decision.reason}" if is_done else gatekeeper.notice(decision)


def failed_check(run: CheckRun, new: NewFailure, report: str, command: str) -> str:
    named = [*new.lines, *(test.describe() for test in new.tests)]
    older = len(run.report.failed) - len(new.tests)
    lines = [
        "Plateau: not done. A standing check of this repository fails, because of what you "
        f"changed in this turn: {run.result.summary}.",
        f"$ {clip(run.result.command, 400)}",
        *(_listed(named) if named else [output_tail(run.result)]),
        older and f"Not yours, and not held against you: {counted(older, 'other failing test')}.",
        "Ways out:",
        f"1. Fix the work, then stop again. `{command} checks run` runs the checks afresh.",
        how_to_report(report),
        "Skipping or weakening a test is reported to the person.",
    ]
    return inert(redact("\n".join(line for line in lines if line and isinstance(line, str))))


def doubtful_pass(findings: Sequence[Finding]) -> str:
    lines = [
        "Plateau: UNPROVEN. No standing check newly fails, but this turn changed what judges it:",
        *_listed([str(finding) for finding in findings]),
        *advice(Proof(findings=tuple(findings))),
        "You are told this once. If the person asked for it, or a finding is mistaken, say so and "
        "stop: they see these findings too.",
    ]
    return inert(redact("\n".join(lines)))


def _listed(lines: list[str]) -> list[str]:
    more = len(lines[_MOST_LISTED:])
    return [quoted(lines[:_MOST_LISTED]), *([f"and {more} more."] if more else [])]
