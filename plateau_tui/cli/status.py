"""`plateau status` and `plateau verify`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from plateau_core.errors import PlateauError, Problem
from plateau_core.files import read_text
from plateau_core.gates.result import GateRun
from plateau_core.gates.running import running_command
from plateau_core.plan.parser import MAX_PLAN_BYTES, parse_plan
from plateau_core.settings.load import load_settings
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.model import State, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.verify import choose_rows, verify, verify_on_trust
from plateau_core.tasks.wording import headline, result_lines, status_lines
from plateau_core.text import counted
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


def status_command(
    root: RootOption = None, task: TaskOption = None, as_json: JsonOption = False
) -> None:
    """Show where the task stands. It runs no gate, and exits 0 only for DONE."""
    status = task_status(current_task(project_root(root), task))
    if as_json:
        say_json(status_json(status))
    else:
        say("\n".join(status_lines(status)))
        for problem in _settings_problems(status):
            warn(problem)
    answer(status.state is State.DONE)


def verify_command(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Gates to run (default: all).")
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
        say(headline(status))
    answer(verification.passed if ids else status.state is State.DONE)


def status_json(status: TaskStatus) -> dict[str, object]:
    report = inspect_signal(status.task.root)
    live = [fact.claim for fact in report.signal.verified_facts]
    stale = [rejection.fact.claim for rejection in report.stale]
    problems = (*status.problems, *report.problems, *_settings_problems(status))
    return status.as_json() | {
        "signal": {
            "live": [*(f"{row} done" for row in status.done), *live],
            "stale": [*(f"{row} done" for row in status.passed_earlier), *stale],
        },
        "problems": [problem.as_json() for problem in problems],
    }


def _settings_problems(status: TaskStatus) -> list[Problem]:
    root = status.task.root
    return [problem.relative_to(root) for problem in load_settings(root).problems]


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


def _results_json(results: Sequence[GateRun]) -> list[dict[str, object]]:
    return [
        {"id": result.id, "passed": result.passed, **result.as_artifact()} for result in results
    ]


def _say_result(result: GateRun) -> None:
    say("\n".join(result_lines(result)))
