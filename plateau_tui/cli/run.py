"""`plateau run`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.agency.driver import reopen_run, with_worker
from plateau_bridge.agency.review import review_spec
from plateau_core.agency.ab import score
from plateau_core.agency.folder import Request, RunFolder
from plateau_core.agency.jobs import ab_spec, mission_spec, plan_spec
from plateau_core.agency.model import Budget, RunState
from plateau_core.agency.runs import ARMS, Run, list_runs
from plateau_core.changes.opinions import IndependentReview, read_review
from plateau_core.errors import PlateauError
from plateau_core.root import relative
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.text import one_line
from plateau_tui.cli import driving
from plateau_tui.cli.changes import SinceOption, followed_session, span_since
from plateau_tui.cli.common import (
    JsonOption,
    ProvenOption,
    RootOption,
    SessionOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
)
from plateau_tui.cli.evidence import show_comparison


def _about_a_run(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="RUN", help=meaning)
    return option


def run_command(
    mission: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Draft a plan for this, and stop.")
    ] = None,
    ab: Annotated[
        bool, typer.Option("--ab", help="Run the plan twice: full history against signal.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Only ask a fresh reader if the work is really there.")
    ] = False,
    since: SinceOption = None,
    resume: Annotated[str | None, _about_a_run("Continue a run.")] = None,
    pause: Annotated[str | None, _about_a_run("Pause a run after its present steps.")] = None,
    stop: Annotated[str | None, _about_a_run("Stop a run and its workers now.")] = None,
    show_list: Annotated[bool, typer.Option("--list", help="List the runs.")] = False,
    steps: driving.StepsOption = None,
    seconds: driving.SecondsOption = None,
    usd: driving.DollarsOption = None,
    attempts: driving.AttemptsOption = None,
    host: driving.HostOption = "",
    model: driving.ModelOption = "",
    setup: driving.SetupOption = None,
    run_id: driving.RunIdOption = "",
    detach: driving.DetachOption = False,
    proven: ProvenOption = False,
    root: RootOption = None,
    session: SessionOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give each open row of the approved plan to a fresh worker. Exits 0 at DONE."""
    given = [text is not None for text in (mission, resume, pause, stop)]
    if sum([*given, ab, review, show_list]) > 1:
        flags = "--mission, --ab, --review, --resume, --pause, --stop and --list"
        raise PlateauError(f"give only one of {flags}")
    if not review and (since is not None or session is not None):
        raise PlateauError("--since and --session say what to review, so they need --review")
    if setup is not None and not ab:
        raise PlateauError("--setup-command prepares worktrees, so it needs --ab")
    if proven and (ab or review or detach or mission is not None):
        raise PlateauError(
            "--proven waits for the plan's own run",
            fix="leave out --ab, --review, --detach and --mission",
        )
    folder = project_root(root)
    if show_list:
        _list(folder, as_json)
        return
    if pause is not None or stop is not None:
        _ask(folder, pause or stop or "", "pause" if stop is None else "stop", as_json)
        return
    limits = {"steps": steps, "seconds": seconds, "usd": usd, "attempts": attempts}
    if resume is not None:
        run = RunFolder.open(folder, resume)
        spec = run.spec()
        budget = driving.with_limits(spec.budget, **limits)
        driving.ask_to_allow(folder, spec)
        reopen_run(folder, run, replace(with_worker(spec, host, model), budget=budget))
    else:
        chosen, budget = current_task(folder, task), driving.with_limits(Budget(), **limits)
        if mission is not None:
            spec = mission_spec(chosen, mission, budget, model)
        elif review:
            followed = followed_session(folder, session) or ""
            spec = replace(review_spec(chosen, budget, followed, span_since(since)), model=model)
        else:
            spec = ab_spec(chosen, budget, model, setup) if ab else plan_spec(chosen, budget, model)
        run = driving.start(folder, replace(spec, host=host), run_id)
    seen = driving.follow(folder, run, "plateau run --resume", detach, as_json)
    _report(folder, seen, as_json)
    ran = str(run.spec().options.get("task", "")) if proven else ""
    is_proven = bool(ran) and task_status(current_task(folder, ran)).is_proven
    answer(driving.went_well(seen) and (is_proven or not proven))


def _report(root: Path, run: Run, as_json: bool) -> None:
    review = read_review(root) if run.kind == "review" else None
    review = review if review and review.run == run.id else None
    if as_json:
        say_json(driving.run_json(run) | ({"review": review.as_json()} if review else {}))
    elif review:
        _show_review(review)
    elif run.kind == "ab" and run.state is RunState.FINISHED:
        show_comparison(score(run.folder))
        arms = " ".join(relative(root, run.folder / arm) for arm in ARMS)
        say(f"Recompute it from the sealed records with: plateau compare {arms}")
    elif run.kind == "plan" and run.state is RunState.FINISHED:
        say("For a second opinion on the work: plateau run --review")


def _show_review(review: IndependentReview) -> None:
    say(f"\nA model's opinion, from {one_line(review.reviewer)}. It does not change the proof.")
    for row, verdict in review.verdicts.items():
        say(one_line(f"{row}: {verdict}"))
        for opinion in (each for each in review.opinions if each.row == row):
            say(f"  ○ {one_line(opinion.message)}")
            say(f"    {one_line(opinion.place or 'asked')}: {one_line(opinion.quote)}")


def _ask(root: Path, run_id: str, request: Request, as_json: bool) -> None:
    run = RunFolder.open(root, run_id)
    run.ask(request)
    if as_json:
        say_json({"id": run.id, "asked": request})
    else:
        say(f"Asked {run.id} to {request}.")


def _list(root: Path, as_json: bool) -> None:
    runs = list_runs(root)
    if as_json:
        say_json([driving.run_json(run) for run in runs])
        return
    for run in runs:
        kind = f"{run.kind}{' [STUB]' * run.stub}"
        say(
            f"{one_line(run.id):<18} {one_line(kind):<13} {run.state.value:<9} {driving.tally(run)}"
        )
    if not runs:
        say("No runs yet. `plateau run` runs the plan, and `plateau-agency --repo .` audits.")
