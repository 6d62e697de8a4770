"""What one run of a gate showed."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_core.clock import duration, iso_time
from plateau_core.text import clip

_ARTIFACT_TAIL = 800


@dataclass(frozen=True)
class GateRun:
    id: str
    command: str
    expect: str
    passed: bool
    exit_code: int
    timed_out: bool
    output: str
    seconds: float
    finished_at: float
    # The content that the run began on, and the files that were edited while it ran.
    content: str = ""
    disturbed: tuple[str, ...] = ()
    # Files that were written meanwhile, and ended as they began.
    rewritten: tuple[str, ...] = ()
    # A line for each of the first failing tests, with expected and got, if the runner is known.
    failures: tuple[str, ...] = ()
    # From the gate's earlier runs: it failed on this very content; it passed at the start.
    flaky: bool = False
    passed_at_baseline: bool = False
    # It failed on other content since the approval, so something has turned it green.
    failed_earlier: bool = False

    @property
    def gate(self) -> tuple[str, str]:
        return self.command, self.expect

    @property
    def summary(self) -> str:
        if self.passed:
            return duration(self.seconds)
        if self.timed_out:
            return f"timed out after {duration(self.seconds)}"
        if self.exit_code:
            return f"exit {self.exit_code}"
        return f'no "{clip(self.expect, 40)}" in the output'

    def as_artifact(self) -> dict[str, object]:
        """The original's `<id>.gate.json`, with the time added."""
        return {
            "task": self.id,
            "gate": self.command,
            "expect": self.expect,
            "raw_exit_code": self.exit_code,
            "timed_out": self.timed_out,
            "matched": self.passed,
            "exit_code": 0 if self.passed else self.exit_code or 1,
            "output_tail": self.output[-_ARTIFACT_TAIL:],
            "finished_at": iso_time(self.finished_at),
            "seconds": round(self.seconds, 3),
        }
