"""Running a gate so that a failure names its tests, with what each expected and got."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from plateau_core.errors import StrPath
from plateau_core.gates.result import GateRun
from plateau_core.gates.runner import run_gates
from plateau_core.plan.model import Row
from plateau_core.proof.reports.model import TestReport
from plateau_core.proof.reports.probe import watch_tests
from plateau_core.proof.scratch.folder import scratch_folder
from plateau_core.protected.recipes import commands_behind
from plateau_core.protected.scripts import stages
from plateau_core.redact import redact

_MOST_NAMED = 12
_RUNNER = re.compile(
    r"\b(?:pytest|unittest|jest|vitest)\b|\b(?:go|cargo|npm|pnpm|yarn|node)\b.*\btest\b"
)


def run_naming_failures(
    rows: Sequence[Row],
    cwd: StrPath,
    env: Mapping[str, str],
    timeout: float | None,
    *,
    cancel: threading.Event | None = None,
    on_output: Callable[[str], None] | None = None,
) -> list[GateRun]:
    """As `run_gates`. A command that reaches no known runner runs exactly as it is."""
    root, command = str(cwd), rows[0].command
    lines = (command, *commands_behind(root, command))
    if not any(_RUNNER.search(" ".join(s.words)) for line in lines for _, s in stages(root, line)):
        return run_gates(rows, cwd, env, timeout, cancel=cancel, on_output=on_output)
    return run_with_report(rows, cwd, env, timeout, cancel=cancel, on_output=on_output)[0]


def run_with_report(
    rows: Sequence[Row],
    cwd: StrPath,
    env: Mapping[str, str],
    timeout: float | None,
    *,
    cancel: threading.Event | None = None,
    on_output: Callable[[str], None] | None = None,
) -> tuple[list[GateRun], TestReport]:
    root, command = str(cwd), rows[0].command
    with scratch_folder(root) as folder, watch_tests(root, env, folder=folder) as probe:
        watched = [replace(row, command=probe.command(command)) for row in rows]
        results = run_gates(watched, cwd, probe.env, timeout, cancel=cancel, on_output=on_output)
        report = probe.report()
    # A failure that names the probe's files may be its doing, as under Node's permission model.
    if any(not run.passed and not run.timed_out and str(folder) in run.output for run in results):
        plain = run_gates(rows, cwd, env, timeout, cancel=cancel, on_output=on_output)
        if all(run.passed for run in plain):
            return plain, TestReport()
    named = [
        replace(run, command=command, failures=() if run.passed else _lines(report))
        for run in results
    ]
    return named, report


def _lines(report: TestReport) -> tuple[str, ...]:
    lines = [*report.broken, *(test.describe() for test in report.failed)]
    more = [f"and {len(lines) - _MOST_NAMED} more"] if lines[_MOST_NAMED:] else []
    return (*map(redact, lines[:_MOST_NAMED]), *more)
