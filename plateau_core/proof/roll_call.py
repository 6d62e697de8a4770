"""Did the tests really run? Names and outcomes, compared between runs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from plateau_core.proof.model import Finding, in_a_sentence
from plateau_core.proof.reports.model import CaseOutcome, TestReport, TestResult

_SKIPPED = "skipped-test", "is skipped, so it checks nothing", "are skipped, so they check nothing"
_VANISHED = "vanished-test", "ran before, but does not run now", "ran before, but do not run now"


def lost_to_the_code(before: TestReport, after: TestReport) -> Iterator[Finding]:
    """The same tests, on the old code and on the new. Cases are counted, as their ids may shift."""
    ran, still = Counter(map(_family, _ran(before))), Counter(map(_family, _ran(after)))
    lost = {family for family, count in ran.items() if still[family] < count}
    skipped = [test for test in after.skipped if test.family in lost]
    lost -= {test.family for test in skipped}
    yield from findings_about(skipped, *_SKIPPED)
    yield from findings_about((test for test in before.tests if test.family in lost), *_VANISHED)


def lost_to_the_tests(
    approved: TestReport, present: TestReport, was_renamed: Callable[[TestResult], bool]
) -> Iterator[Finding]:
    """The approved tests and the present ones, on the same code."""
    running = set(map(_family, _ran(present)))
    idle = {own_name(test) for test in approved.skipped}
    skipped = [t for t in present.skipped if t.family not in running and own_name(t) not in idle]
    yield from findings_about(skipped, *_SKIPPED)
    listed = set(map(_family, present.tests))
    known = {test.key for test in approved.tests}
    moved = {own_name(test) for test in present.passed if test.key not in known}
    missing = (test for test in _ran(approved) if test.family not in listed)
    gone = (test for test in missing if own_name(test) not in moved and not was_renamed(test))
    yield from findings_about(gone, *_VANISHED)


def new_tests(approved: TestReport, present: TestReport) -> list[TestResult]:
    """Not counting one that has only moved to another file."""
    known, still = ({test.key for test in report.tests} for report in (approved, present))
    moved = {name for _, name in known - still}
    return [test for test in present.passed if test.key not in known and test.name not in moved]


def own_name(test: TestResult) -> str:
    """Without the classes, modules or suites around it."""
    name = test.family[1]
    return re.split(r" > | › " if " " in name else r"::|\.", name)[-1]


def findings_about(
    tests: Iterable[TestResult], kind: str, one: str, many: str
) -> Iterator[Finding]:
    """One finding for each file."""
    files: defaultdict[str, dict[tuple[str, str], TestResult]] = defaultdict(dict)
    for test in tests:
        files[test.file].setdefault(test.family, test)
    for file, families in files.items():
        first, *more = families.values()
        rest = f"and {len(more)} more {many}" if more else one
        yield Finding(kind, file, first.line, f"{in_a_sentence(first.family[1])} {rest}")


def _ran(report: TestReport) -> list[TestResult]:
    return [test for test in report.tests if test.outcome is not CaseOutcome.SKIPPED]


def _family(test: TestResult) -> tuple[str, str]:
    return test.family
