"""`plateau status` and `plateau verify`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.gates.result import GateResult
from plateau_core.gates.running import running_command
from plateau_core.plan.parser import MAX_PLAN_BYTES, parse_plan
from plateau_core.root import relative
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import GLYPHS, GateState, GateStatus, State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.verify import choose_rows, verify, verify_on_trust
from plateau_core.text import clip, counted
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)

_TAIL_LINES = 20
_NEXT_STEPS = {
    State.PLAN: "a person runs `plateau approve`",
    State.VERIFY: "`plateau verify` runs them again",
    State.BLOCKED: "a person runs `plateau unblock`",
    State.DONE: "a person can run `plateau close`",
}


def status_command(
    root: RootOption = None, task: TaskOption = None, as_json: JsonOption = False
) -> None:
    """Show where the task stands. It runs no gate, and exits 0 only for DONE."""
    status = task_status(current_task(project_root(root), task))
    if as_json:
        say_json(status_json(status))
    else:
        _say_status(status)
    answer(status.state is State.DONE)


def verify_command(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Gates to run (default: all).")
    ] = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="For CI: run unapproved gates once; record nothing.")
    ] = False,
    plan: Annotated[
        Path | None, typer.Option("--plan", metavar="FILE", help="With --trust: the plan to run.")
    ] = None,
    root: RootOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the approved gates. It exits 0 for DONE or, given ids, if those gates pass."""
    if plan and not trust:
        raise PlateauError("--plan needs --trust", fix="only the task's own plan can be approved")
    chosen = current_task(project_root(root), task)
    if trust:
        answer(_verify_on_trust(chosen, plan, ids or (), as_json))
    if running_command(chosen.record_path()):
        warn("waiting for another run of these gates to end")
    verification = verify(chosen, ids or (), on_result=None if as_json else _say_result)
    status = task_status(chosen)
    if as_json:
        say_json(status_json(status) | {"results": _results_json(verification.results)})
    else:
        for problem in status.problems:
            warn(problem)
        say(_headline(status))
    answer(verification.passed if ids else status.state is State.DONE)


def status_json(status: TaskStatus) -> dict[str, object]:
    report = inspect_signal(status.task.root)
    live = [fact.claim for fact in report.signal.verified_facts]
    stale = [rejection.fact.claim for rejection in report.stale]
    return status.as_json() | {
        "signal": {
            "live": [*(f"{row} done" for row in status.done), *live],
            "stale": [*(f"{row} done" for row in status.passed_earlier), *stale],
        },
        "problems": [problem.as_json() for problem in (*status.problems, *report.problems)],
    }


def _verify_on_trust(task: Task, file: Path | None, ids: Sequence[str], as_json: bool) -> bool:
    path = file or task.plan_path
    text = read_text(path, MAX_PLAN_BYTES)
    if text is None:
        raise PlateauError("there is no such plan", file=path, fix="name one with --plan")
    plan = parse_plan(text, str(file)) if file else task.parse(text)
    rows = choose_rows(plan.rows, ids, path)
    verification = verify_on_trust(task.root, rows, None if as_json else _say_result)
    # Nobody has seen the warning that a line will not run, so such a line fails the whole plan.
    passed = verification.passed and not plan.problems
    if as_json:
        problems = [problem.as_json() for problem in plan.problems]
        results = _results_json(verification.results)
        say_json({"passed": passed, "results": results, "problems": problems})
        return passed
    for problem in plan.problems:
        warn(problem)
    passing = sum(result.passed for result in verification.results)
    say(f"{passing} of {counted(len(rows), 'gate')} passed, on trust; nothing was recorded")
    return passed


def _results_json(results: Sequence[GateResult]) -> list[dict[str, object]]:
    return [
        {"id": result.id, "passed": result.passed, **result.as_artifact()} for result in results
    ]


def _say_result(result: GateResult) -> None:
    state = GateState.PASS if result.passed else GateState.FAIL
    detail = result.summary
    if result.disturbed:
        state = GateState.STALE
        detail += f"; {clip(', '.join(result.disturbed), 200)} changed during the run"
    say(f"{GLYPHS[state]} {result.id} {state}  {result.command}  ({detail})")
    if not result.passed:
        for line in result.output.splitlines()[-_TAIL_LINES:]:
            say(f"    {line}")


def _say_status(status: TaskStatus) -> None:
    report = inspect_signal(status.task.root)
    say(_headline(status))
    if status.state not in (State.NO_PLAN, State.RECON):
        say(f"plan: {relative(status.task.root, status.task.plan_path)}, {status.binding}")
    width = max((len(gate.row.id) for gate in status.gates), default=0)
    for gate in status.gates:
        say(f"  {GLYPHS[gate.state]} {gate.row.id:{width}}  {gate.state:7}  {_gate_words(gate)}")
    for change in status.changes:
        say(f"protected: {change.path} was {change.kind}")
    if status.blocker and status.blocker.action:
        say(f"to unblock: {clip(status.blocker.action, 300)}")
    if status.arming:
        say(f"gatekeeper: {_arming_words(status)}")
    if report.signal.verified_facts or report.stale:
        say(f"signal: {len(report.signal.verified_facts)} live, {len(report.stale)} stale")
    for problem in (*status.problems, *report.problems):
        say(f"problem: {problem}")
    if step := _next_step(status):
        say(f"next: {step}")


def _headline(status: TaskStatus) -> str:
    return f"{status.task.id} {status.state}: {clip(status.reason, 300)}"


def _gate_words(gate: GateStatus) -> str:
    detail = gate.detail.removeprefix("stale: ")
    if gate.stale_files:
        detail = f"{clip(', '.join(gate.stale_files), 100)} changed"
    if gate.result and gate.state is not GateState.RUNNING:
        detail += f", ran {ago(gate.result.finished_at, time.time())}"
    return f"{clip(gate.row.action or gate.row.command, 60)}  ({detail})"


def _arming_words(status: TaskStatus) -> str:
    arming = status.arming
    if arming is None:
        return "not armed"
    whom = f"session {arming.session}" if arming.session else "the next session"
    words = [f"armed for {whom}" if status.armed else "not armed"]
    if status.armed and arming.pass_once:
        words.append("its next stop will pass")
    if arming.verdict:
        words.append(f"last verdict {arming.verdict}")
    if arming.reason:
        words.append(clip(arming.reason, 120))
    return "; ".join(words)


def _next_step(status: TaskStatus) -> str:
    if status.state is State.REVIEW:
        return f"a person runs `plateau {'accept' if status.runnable else 'approve'}`"
    return _NEXT_STEPS.get(status.state, "")
