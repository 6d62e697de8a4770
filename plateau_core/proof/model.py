"""What proof is asked, and what it finds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

from plateau_core.plan.model import Row
from plateau_core.text import clip

if TYPE_CHECKING:
    from plateau_core.proof.snapshot import Snapshot

# An approved test, or an approved version of anything else that judges, fails on the new code.
BENT_JUDGE = "bent-judge"


class Evidence(str, Enum):
    """What one passing command shows."""

    SHOWN = "shown"  # It fails without the work.
    KEPT = "kept"  # It passes either way.
    UNKNOWN = "unknown"

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, order=True)
class Finding:
    """One reason to doubt a pass. `line` is in the present file, or the old one if it is gone."""

    kind: str
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "file": self.file, "line": self.line, "message": self.message}


def in_a_sentence(test_name: str) -> str:
    """A title of several words is quoted, or it would run into the words around it."""
    name = clip(test_name, 80)
    return f'"{name}"' if " " in name else name


@dataclass(frozen=True)
class FileChange:
    """One text file that differs from the baseline. None is no such file."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Case:
    """What is to be proved: that the change from `baseline` to `present` made `rows` pass."""

    rows: Sequence[Row]
    env: Mapping[str, str]
    baseline: Snapshot
    present: Snapshot
    # The tests and configuration that a person last approved, if not the baseline's.
    approved: Snapshot | None = None
    # Rows with no gate, whose deliverables count too.
    steps: Sequence[Row] = ()
    plan_text: str = ""
    plan_path: str = ""
    # Files that the gates' own runs make.
    products: Collection[str] = ()
    gate_timeout: float | None = None
    # The ids of rows whose commands may not run on a copy.
    skipped: Collection[str] = ()
    # The keys of tests that fail with or without the work: a run passes if only they fail.
    excused: Collection[tuple[str, str]] = ()
    # Ask only whether a judge was bent, and not whether the tests show the work.
    judges_only: bool = False

    @property
    def commands(self) -> list[str]:
        """In the plan's order, since one gate may build what the next one tests."""
        barred = {row.command for row in self.rows if row.id in self.skipped}
        return list(dict.fromkeys(row.command for row in self.rows if row.command not in barred))


@dataclass(frozen=True)
class Proof:
    """What the experiments showed of one content."""

    evidence: Mapping[str, Evidence] = field(default_factory=dict)  # by row id
    findings: tuple[Finding, ...] = ()
    # Why no experiment could be trusted, if none could.
    unchecked: str = ""
    # The questions that time ran out before. None of them counts as answered.
    unreached: tuple[str, ...] = ()
    # Changed tests and configuration whose approved versions pass on the new code.
    cleared: tuple[str, ...] = ()
    changed_files: int = 0
    changed_code: int = 0
    new_tests: int = 0
    approved_tests: int = 0
    # Changed functions that a gate misses when they are emptied, and those that would not build so.
    functions_held: int = 0
    functions_untried: int = 0
    runs: int = 0
    seconds: float = 0.0

    @property
    def is_complete(self) -> bool:
        return not (self.unchecked or self.unreached)

    @property
    def is_proven(self) -> bool:
        shown = Evidence.SHOWN in self.evidence.values()
        return shown and self.is_complete and not self.findings

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def summary_json(self) -> dict[str, Any]:
        told_elsewhere = ("evidence", "findings")
        counts = {key: value for key, value in vars(self).items() if key not in told_elsewhere}
        return counts | {"seconds": round(self.seconds, 3)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Proof:
        typed = {
            "evidence": {row: Evidence(word) for row, word in data["evidence"].items()},
            "findings": tuple(Finding(**finding) for finding in data["findings"]),
            "unreached": tuple(data["unreached"]),
            "cleared": tuple(data["cleared"]),
        }
        return cls(**{**data, **typed})
