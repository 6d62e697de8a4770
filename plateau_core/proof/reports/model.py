"""The tests of one run, whichever runners ran them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

from plateau_core.text import clip

_VALUE_CHARS = 100
_MESSAGE_CHARS = 200
_PARAMETERS_START = {"pytest": "[", "go": "/"}


class CaseOutcome(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # Also a to-do, an expected failure and an ignored test.

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class TestResult:
    __test__ = False

    runner: str
    file: str
    name: str
    outcome: CaseOutcome
    line: int = 0  # Where it failed, if that is in `file`; otherwise where it is defined.
    message: str = ""
    expected: str = ""
    got: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.file, self.name

    @property
    def family(self) -> tuple[str, str]:
        """The key less its parameters, whose ids may be renumbered."""
        start = _PARAMETERS_START.get(self.runner)
        return self.file, self.name.partition(start)[0] if start else self.name

    def describe(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        if self.expected and self.got and self.expected != self.got:
            why = (
                f"expected {clip(self.expected, _VALUE_CHARS)}, got {clip(self.got, _VALUE_CHARS)}"
            )
        else:
            why = clip(self.message, _MESSAGE_CHARS)
        return clip(f"{place} {self.name}", _MESSAGE_CHARS) + (f": {why}" if why else "")


@dataclass(frozen=True)
class TestReport:
    __test__ = False

    runners: tuple[str, ...] = ()
    tests: tuple[TestResult, ...] = ()
    ended_early: bool = False
    broken: tuple[str, ...] = ()  # A line for each file or package that did not load or compile.

    @property
    def known(self) -> bool:
        """Whether a runner was seen. If not, only the exit code speaks."""
        return bool(self.runners)

    @property
    def passed(self) -> tuple[TestResult, ...]:
        return self._with(CaseOutcome.PASSED)

    @property
    def failed(self) -> tuple[TestResult, ...]:
        return self._with(CaseOutcome.FAILED)

    @property
    def skipped(self) -> tuple[TestResult, ...]:
        return self._with(CaseOutcome.SKIPPED)

    @property
    def ran_nothing(self) -> bool:
        return self.known and not self.passed and not self.failed

    def in_files(self, files: Collection[str]) -> tuple[TestResult, ...]:
        return tuple(test for test in self.tests if test.file in files)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> TestReport:
        tests = (
            TestResult(**{**test, "outcome": CaseOutcome(test["outcome"])})
            for test in stored["tests"]
        )
        return cls(
            tuple(stored["runners"]), tuple(tests), stored["ended_early"], tuple(stored["broken"])
        )

    def _with(self, outcome: CaseOutcome) -> tuple[TestResult, ...]:
        return tuple(test for test in self.tests if test.outcome is outcome)
