"""`plateau status` and `plateau verify`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from plateau_core.drafting.draft import draft_from_tests
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import read_text
from plateau_core.gates.result import GateRun
from plateau_core.gates.running import running_command
from plateau_core.plan.model import MAX_PLAN_BYTES
from plateau_core.plan.parser import parse_plan
from plateau_core.proof.model import Evidence, Proof
from plateau_core.proof.wording import finding_lines
from plateau_core.root import relative
from plateau_core.settings.load import load_settings
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks import sandboxed
from plateau_core.tasks.model import UNPROVEN, ProofState, State, TaskStatus
from plateau_core.tasks.proof_status import state_of
from plateau_core.tasks.proving import ProofSince
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.verify import choose_rows, verify, verify_on_trust
from plateau_core.tasks.wording import outcome_lines, result_lines, status_lines
from plateau_core.text import counted
from plateau_tui.cli.common import (
    JsonOption,
    ProvenOption,
    RootOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)


def status_command(
    proven: ProvenOption = False,
    root: RootOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show where the task stands. It runs no gate, and exits 0 only for DONE."""
    status = task_status(current_task(project_root(root), task))
    if as_json:
        say_json(status_json(status))
    else:
        say("\n".join(status_lines(status)))
        for problem in _settings_problems(status):
            warn(problem)
    answer(status.is_proven if proven else status.state is State.DONE)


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
    base: Annotated[
        str | None,
        typer.Option("--base", metavar="REV", help="With --trust: prove the work since REV."),
    ] = None,
    proven: ProvenOption = False,
    root: RootOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the approved gates and their proof. Exits 0 for DONE or, given ids, if those pass."""
    if plan and not trust:
        raise PlateauError("--plan needs --trust", fix="only the task's own plan can be approved")
    if base is not None and not trust:
        raise PlateauError("--base needs --trust", fix="an approved plan has its own baseline")
    if trust and proven and base is None:
        raise PlateauError("--proven with --trust needs --base", fix="add --base origin/main")
    chosen = current_task(project_root(root), task)
    if trust:
        passed, is_proven = _verify_on_trust(chosen, plan, ids or (), base, as_json)
        answer(is_proven if proven else passed)
    if sandboxed.is_record_read_only(chosen.root):
        answer(_verify_unrecorded(chosen, ids or (), proven, as_json))
    if running_command(chosen.record_path()):
        warn("waiting for another run of these gates to end")
    on_result = None if as_json else _say_result
    verification = verify(chosen, ids or (), on_result=on_result, on_proving=_say_progress)
    status = task_status(chosen)
    if as_json:
        results = _results_json(verification.results, status.experiments)
        say_json(status_json(status) | {"results": results, "recorded": True})
    else:
        for problem in status.problems:
            warn(problem)
        say("\n".join(outcome_lines(status)))
    passed = verification.passed if ids else status.state is State.DONE
    answer(passed and (status.is_proven or not proven))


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


def _verify_unrecorded(task: Task, ids: Sequence[str], proven: bool, as_json: bool) -> bool:
    verification = sandboxed.verify_unrecorded(task, ids, None if as_json else _say_result)
    status, results = task_status(task), verification.results
    obstacles = [] if ids else sandboxed.still_in_the_way(status)
    if proven and not status.is_proven:
        obstacles.append("--proven needs a proof, and none can be taken here")
    note = sandboxed.who_records(status)
    if as_json:
        ran = {"results": _results_json(results, None), "recorded": False, "note": note}
        say_json(status_json(status) | ran)
    else:
        say(
            f"{sum(result.passed for result in results)} of {counted(len(results), 'gate')} passed."
        )
        say("\n".join([*(f"Not DONE yet: {obstacle}." for obstacle in obstacles), note]))
    return verification.passed and not obstacles


def _verify_on_trust(
    task: Task, file: Path | None, ids: Sequence[str], base: str | None, as_json: bool
) -> tuple[bool, bool]:
    """Whether the gates pass, and whether that proves the work since `base`."""
    path = file or task.plan_path
    text = read_text(path, MAX_PLAN_BYTES)
    if text is None and base is not None and not file:
        text = draft_from_tests(task.root)  # A checkout has no `.plateau/`.
    if text is None:
        raise PlateauError("there is no such plan", file=path, fix="name one with --plan")
    plan = parse_plan(text, str(file)) if file else task.parse(text)
    plan = replace(plan, rows=tuple(choose_rows(plan.rows, ids, path)))
    pending = None if base is None else ProofSince(task.root, base)
    verification = verify_on_trust(task.root, plan.rows, None if as_json else _say_result)
    # Nobody has seen the warning that a line will not run, so such a line fails the whole plan.
    passed = verification.passed and not plan.problems
    proof = Proof(unchecked="a gate fails" if pending else "there is no --base")
    if pending and passed:
        name = relative(task.root, path)
        proof = pending.take(plan, os.environ, text=text, path=name, on_progress=_say_progress)
    state, reason = state_of(proof, len(plan.steps))
    if as_json:
        say_json(
            {
                "passed": passed,
                "results": _results_json(verification.results, proof),
                "problems": [problem.as_json() for problem in plan.problems],
                "proof": state.value,
                "reason": reason,
                "findings": [finding.as_json() for finding in proof.findings],
                "experiments": proof.summary_json(),
            }
        )
        return passed, state is ProofState.PROVEN
    for problem in plan.problems:
        warn(problem)
    passing = sum(result.passed for result in verification.results)
    say(f"{passing} of {counted(len(plan.rows), 'gate')} passed, on trust; nothing was recorded")
    if pending and passed:
        word = "proven" if state is ProofState.PROVEN else UNPROVEN
        say("\n".join([f"{word}: {reason}", *finding_lines(proof)]))
    return passed, state is ProofState.PROVEN


def _results_json(results: Sequence[GateRun], proof: Proof | None) -> list[dict[str, object]]:
    evidence = proof.evidence if proof else {}
    return [
        {"id": result.id, "passed": result.passed, **result.as_artifact()}
        | {"evidence": evidence.get(result.id, Evidence.UNKNOWN).value}
        for result in results
    ]


def _say_progress(question: str) -> None:
    if sys.stderr.isatty():
        warn(f"proof: asking {question}")


def _say_result(result: GateRun) -> None:
    say("\n".join(result_lines(result)))
