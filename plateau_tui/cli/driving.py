"""What `plateau run` and `plateau-agency` share: budgets, consent, and following a run."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from plateau_bridge.agency.driver import (
    StopOnSignal,
    check_worker,
    drive,
    drive_detached,
    new_run,
    terms,
)
from plateau_bridge.hosts.registry import DEFAULT_HOST, LAUNCHING, hosts_with
from plateau_core.agency.allowance import allow, require_allowed
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import commands_of, needs_allowing
from plateau_core.agency.model import Budget, RunSpec, RunState
from plateau_core.agency.progress import Record
from plateau_core.agency.runs import Run, read_run
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.root import relative
from plateau_core.text import counted, one_line
from plateau_tui.cli.common import confirm, say

_DEFAULT = Budget()

StepsOption = Annotated[
    int | None,
    typer.Option("--max-steps", min=1, help=f"Steps before it pauses (default {_DEFAULT.steps})."),
]
SecondsOption = Annotated[
    float | None,
    typer.Option("--max-seconds", help=f"Seconds before it pauses (default {_DEFAULT.seconds:g})."),
]
DollarsOption = Annotated[
    float | None,
    typer.Option("--max-usd", help=f"Dollars for the whole run (default {_DEFAULT.usd:g})."),
]
AttemptsOption = Annotated[
    int | None,
    typer.Option("--attempts", min=1, help=f"Tries at one item (default {_DEFAULT.attempts})."),
]
HostOption = Annotated[
    str,
    typer.Option(
        "--worker-host",
        metavar="NAME",
        help=f"The workers' agent: {', '.join(host.name for host in hosts_with(LAUNCHING))} "
        f"(default {DEFAULT_HOST.name}).",
    ),
]
ModelOption = Annotated[
    str, typer.Option("--worker-model", metavar="NAME", help="The workers' model (default: yours).")
]
SetupOption = Annotated[
    str | None,
    typer.Option("--setup-command", metavar="CMD", help="Prepares each worktree, once allowed."),
]
RunIdOption = Annotated[str, typer.Option("--run-id", metavar="ID", help="A name for the run.")]
DetachOption = Annotated[bool, typer.Option("--detach", help="Leave it running in the background.")]


def with_limits(budget: Budget, **given: Any) -> Budget:
    return replace(budget, **{name: limit for name, limit in given.items() if limit is not None})


def start(root: Path, spec: RunSpec, run_id: str) -> RunFolder:
    check_worker(spec)
    ask_to_allow(root, spec)
    return new_run(root, spec, run_id)


def ask_to_allow(root: Path, spec: RunSpec) -> None:
    if not needs_allowing(root, spec):
        return
    test, setup = commands_of(spec)
    try:
        presence = prove_presence()
    except PlateauError:
        require_allowed(root, test, setup)  # its refusal names the command
        raise
    with redirect_stdout(sys.stderr):
        say("The driver will run these by itself, on code that workers have changed:")
        for command in filter(None, (setup, test)):
            say(f"  {command}")
        confirm("Allow that in this repository?")
    allow(root, presence, test, setup)


class _Narrator(StopOnSignal):
    def __init__(self, stub: bool, quiet: bool) -> None:
        super().__init__()
        self._label, self._quiet = "[STUB] " * stub, quiet

    def tell(self, line: str) -> None:
        # A reader that has gone away is no reason to lose the run.
        with suppress(OSError), redirect_stdout(sys.stderr if self._quiet else sys.stdout):
            say(self._label + one_line(line))
            sys.stdout.flush()

    def on_step(self, record: Record) -> None:
        verdict, pull = record.verdict, record.verdict.pull_request
        # No gate passes an answer or an opinion.
        is_plain = verdict.outcome.covers and record.item.kind in ("question", "review")
        result = "" if is_plain else f"{verdict.outcome.value.replace('_', ' ')}: "
        self.tell(f"step {record.step}: {record.item.id}: {result}{verdict.reason}")
        if record.denied:
            self.tell(f"step {record.step}: its worker was refused {', '.join(record.denied)}")
        if pull:
            self.tell(f"branch {pull['branch']}: {pull.get('url') or pull.get('reason')}")

    def on_wait(self, reason: str) -> None:
        self.tell(f"waiting {reason}")


def follow(root: Path, run: RunFolder, resume_with: str, detach: bool, as_json: bool) -> Run:
    """State the run's terms, drive it, and say how it ended."""
    spec = run.spec()
    narrator = _Narrator(spec.stub, as_json)
    for line in [f"Run {run.id} ({spec.kind}), in {relative(root, run.path)}", *terms(spec)]:
        narrator.tell(line)
    if detach:
        drive_detached(root, run)
        seen = read_run(run.path)
        narrator.tell("It is running in the background; `w` in plateau-tui shows it.")
    else:
        ending = drive(root, run, narrator).ending
        seen = replace(read_run(run.path), state=ending.state, detail=ending.reason)
        narrator.tell(f"{ending.state.value}: {ending.reason}")
        narrator.tell(tally(seen))
        if seen.resumable:
            narrator.tell(f"Continue with: {resume_with} {run.id}")
    return seen


def tally(run: Run) -> str:
    local = sum(bool(request.note) for request in run.pull_requests)
    opened = len(run.pull_requests) - local
    parts = [
        counted(len(run.points), "step"),
        f"{run.covered} of {run.total} covered",
        run.findings and counted(len(run.findings), "finding"),
        opened and counted(opened, "PR"),
        local and f"{counted(local, 'fix', 'fixes')} with no PR",
        run.quarantined and f"{len(run.quarantined)} quarantined",
        run.cost_usd is not None and f"${run.cost_usd:.2f}",
    ]
    return ", ".join(part for part in parts if part)


def run_json(run: Run) -> dict[str, object]:
    return {
        "id": run.id,
        "folder": str(run.folder),
        "kind": run.kind,
        "worker_host": _host_name(run.spec),
        "state": run.state.value,
        "detail": run.detail,
        "stub": run.stub,
        "steps": len(run.points),
        "denied_tools": run.denied,
        "cost_usd": run.cost_usd,
        "coverage": [asdict(tier) for tier in run.coverage],
        "findings": [asdict(finding) for finding in run.findings],
        "quarantined": [asdict(item) for item in run.quarantined],
        "pull_requests": [asdict(request) for request in run.pull_requests],
        "problems": [problem.as_json() for problem in run.problems],
    }


def _host_name(spec: RunSpec | None) -> str | None:
    return None if spec is None or spec.stub or spec.command else spec.host or DEFAULT_HOST.name


def went_well(run: Run) -> bool:
    return run.state is RunState.FINISHED or run.state.live
