"""Whether a turn's checks pass only because a judge was bent.

A turn has no plan, so it owes no test that failed before, and no test of each function.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from plateau_core.checks.approval import StandingCheck
from plateau_core.checks.authorship import OwnWork
from plateau_core.checks.blame import case_of
from plateau_core.checks.runs import CheckRun, ChecksRunner
from plateau_core.gates.running import PROOF, shown_as_running
from plateau_core.proof.engine import prove
from plateau_core.proof.mixtures import Mixtures
from plateau_core.proof.model import BENT_JUDGE, Case, Finding
from plateau_core.proof.reading.findings import findings_in
from plateau_core.proof.reports.model import TestReport
from plateau_core.proof.roll_call import lost_to_the_code
from plateau_core.proof.sabotage import adds_directives
from plateau_core.protected.names import is_test_case

# The other kinds speak of unfinished work, which is an ordinary way for a turn to end.
_BENDING = frozenset(
    {BENT_JUDGE, "skipped-test", "vanished-test", "removed-assertion", "ended-early", "no-tests"}
    | {"silenced-checker", "ignore-rule", "special-case", "detects-test", "rigged-equality"}
)


def doubts_about(
    runner: ChecksRunner, runs: Mapping[str, CheckRun], checks: list[StandingCheck], work: OwnWork
) -> tuple[Finding, ...]:
    """Nothing more is run unless something suggests it. `runs` are by command."""
    # What fails without naming a test, and did so before, has no pass to doubt.
    checks = [
        check
        for check in checks
        if check.proof_budget
        and (runs[check.command].result.passed or runs[check.command].report.failed)
    ]
    if not checks:
        return ()
    reports = [runs[check.command].report for check in checks]
    excused = {test.key for report in reports for test in report.failed}
    case = replace(case_of(checks, runner, work), excused=excused, judges_only=True)
    mixtures = Mixtures(case)
    earlier = (runner.earlier(check, work.without) for check in checks)
    pairs = zip(earlier, reports, strict=True)
    if _is_suspect(case, mixtures, [(old.report if old else None, new) for old, new in pairs]):
        budget = min(runner.time_left, *(check.proof_budget for check in checks))
        with shown_as_running(runner.folder, PROOF):
            found = prove(case, budget=budget).findings
    else:
        found = tuple(findings_in(mixtures.text_changes, "", mixtures.text, case.present.files))
    return tuple(finding for finding in found if finding.kind in _BENDING)


def _is_suspect(
    case: Case, mixtures: Mixtures, reports: list[tuple[TestReport | None, TestReport]]
) -> bool:
    for before, now in reports:
        skips = any(test.file in mixtures.changed for test in now.skipped)
        if skips or (now.ended_early and not now.failed):
            return True
        if before and any(lost_to_the_code(before, now)):
            return True
    judges = mixtures.approved_judges
    is_changed = any(path in case.baseline.files or not is_test_case(path) for path in judges)
    return is_changed or adds_directives(mixtures)
