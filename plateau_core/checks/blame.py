"""Whether a failing check is the session's doing: does it fail the same without its changes?"""

from __future__ import annotations

import re
from dataclasses import dataclass

from plateau_core.checks.approval import StandingCheck
from plateau_core.checks.authorship import OwnWork
from plateau_core.checks.runs import CheckRun, ChecksRunner
from plateau_core.errors import PlateauError
from plateau_core.gates.runner import KEPT_OUTPUT
from plateau_core.gates.running import shown_as_running
from plateau_core.proof.mixtures import is_checker
from plateau_core.proof.model import Case
from plateau_core.proof.reports.model import TestResult
from plateau_core.proof.roll_call import own_name
from plateau_core.proof.scratch.copy import file_of
from plateau_core.proof.trials import Trial, Trials
from plateau_core.text import holds_word

_NOT_RUNNABLE = (126, 127)
_PLACE = re.compile(r"(?:\./)?([^\s:(]+)[:(]\d+")


@dataclass(frozen=True)
class NewFailure:
    """With no tests and no lines, the command fails as a whole."""

    tests: tuple[TestResult, ...] = ()
    lines: tuple[str, ...] = ()  # of what does not compile, or of a linter


def new_failure(
    runner: ChecksRunner, check: StandingCheck, run: CheckRun, work: OwnWork
) -> NewFailure | None:
    """None if all that fails is older, or another session's. It raises if that cannot be told.

    A pass of the old content in place is not enough: a service may have gone down since.
    """
    now, known = run.trial, runner.earlier(check, work.without)
    in_place = known and _compare(check, known.trial, now, work)
    if known and not in_place:
        return None
    try:
        return _on_copies(runner, check, now, work, is_suspected=bool(in_place))
    except PlateauError:
        if in_place:
            return in_place
        raise


def _on_copies(
    runner: ChecksRunner, check: StandingCheck, now: Trial, work: OwnWork, *, is_suspected: bool
) -> NewFailure | None:
    if not check.proof_budget:
        raise PlateauError("proof is off, and it has not run on the content before the turn")
    command, budget = check.command, min(check.proof_budget, runner.time_left)
    case = case_of([check], runner, work)
    old = {path: file_of(work.without, path) for path in work.paths}
    with (
        shown_as_running(runner.folder, command),
        Trials(case, budget, "", None, lambda _: None) as trials,
    ):
        trials.controls[command] = now
        before = trials.run(command, old)
        if not _runs_alike(before, now) and not _runs_alike(trials.run(command, {}), now):
            raise PlateauError(f"it does not run in a copy of the project ({before.why})")
        found = _compare(check, before, now, work)
        if found and not is_suspected and trials.run(command, {}, found.tests).passes:
            raise PlateauError("it passes in a copy of the same content, so it may be flaky")
    return found


def case_of(checks: list[StandingCheck], runner: ChecksRunner, work: OwnWork) -> Case:
    """They share the variables of the one that was approved last."""
    last = max(checks, key=lambda check: check.approved_at)
    return Case(
        rows=[check.row for check in checks],
        env=last.environment_in(runner.root),
        baseline=work.without,
        present=work.present,
        products=work.products,
        gate_timeout=last.timeout,
    )


def _runs_alike(copy: Trial, now: Trial) -> bool:
    """Whether the copy got as far as the project does."""
    if copy.passes:
        return True
    if copy.exit_code in _NOT_RUNNABLE:
        return now.exit_code in _NOT_RUNNABLE
    return bool(copy.report.failed) or not now.report.failed


def _compare(check: StandingCheck, before: Trial, now: Trial, work: OwnWork) -> NewFailure | None:
    if before.passes:
        return NewFailure(now.report.failed, now.report.broken)
    outcomes = {test.key: test.outcome for test in before.report.tests}
    families = {test.family for test in before.report.tests}

    def is_new(test: TestResult) -> bool:
        if test.key in outcomes:
            return outcomes[test.key] is not test.outcome
        # An old test may only not have been reached, behind a failure that is now fixed.
        was_written = not holds_word(work.without.text(test.file) or "", own_name(test))
        return test.file in work.paths and (was_written or test.family in families)

    tests = tuple(filter(is_new, now.report.failed))
    lines: tuple[str, ...] = ()
    if len(now.report.broken) > len(before.report.broken):
        lines = tuple(line for line in now.report.broken if line not in before.report.broken)
    elif is_checker(work.present.root, check.command) and len(before.output) < KEPT_OUTPUT:
        lines = _added_complaints(before.output, now.output, work.paths)
    cut_short = now.report.ended_early and not (before.report.ended_early or before.report.broken)
    return NewFailure(tests, lines) if tests or lines or cut_short else None


def _added_complaints(before: str, now: str, paths: frozenset[str]) -> tuple[str, ...]:
    """A linter's lines about the files that it has more to say of. Their numbers shift."""
    old, new = _complaints(before), _complaints(now)
    worse = sorted(path for path in paths if len(new.get(path, ())) > len(old.get(path, ())))
    return tuple(line for path in worse for line in new[path])


def _complaints(output: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in output.splitlines():
        if place := _PLACE.match(line.lstrip(" ->")):
            found.setdefault(place[1], []).append(line.strip())
    return found
