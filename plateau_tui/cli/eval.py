"""`plateau eval`."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.agency.driver import new_run, reopen_run, with_worker
from plateau_core.agency.command_worker import CommandWorker
from plateau_core.agency.evaluation.paper import EVAL_ARMS, FULL, PAPER, SIGNAL, set_paper
from plateau_core.agency.evaluation.scores import BrokenSealError, Scores, score_run
from plateau_core.agency.evaluation.suites import SUITES
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import MAX_JOBS, Budget, RunSpec, RunState
from plateau_core.agency.runs import Run, read_run
from plateau_core.errors import PlateauError
from plateau_core.files import write_json
from plateau_core.root import relative
from plateau_core.seals import MANIFEST
from plateau_core.text import counted, one_line
from plateau_tui.cli import driving
from plateau_tui.cli.common import JsonOption, RootOption, answer, project_root, say, say_json, warn

_ITEMS = 50


class SuiteName(str, Enum):
    GSM8K = "gsm8k"
    TRUTHFULQA = "truthfulqa"


def _file(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=meaning)
    return option


def eval_command(
    suite: Annotated[
        SuiteName | None, typer.Argument(metavar="DATASET", help="gsm8k or truthfulqa.")
    ] = None,
    data: Annotated[Path | None, _file("The questions.")] = None,
    examples: Annotated[Path | None, _file("The worked examples (default: from --data).")] = None,
    items: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Questions to ask (default {_ITEMS}).")
    ] = None,
    signal: Annotated[Path | None, _file("A signal of your own, as JSON.")] = None,
    seed: Annotated[int | None, typer.Option(help="Shuffles the options (default 0).")] = None,
    host: driving.HostOption = "",
    model: driving.ModelOption = "",
    command: Annotated[
        str | None,
        typer.Option(
            "--worker-command", metavar="CMD", help="Any model: prompt on stdin, answer on stdout."
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=MAX_JOBS, help="Calls side by side (default 1).")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="RUN", help="Continue a run, or score it again.")
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option("--max-steps", min=1, help="Calls before it pauses (default: all)."),
    ] = None,
    seconds: driving.SecondsOption = None,
    usd: driving.DollarsOption = None,
    attempts: driving.AttemptsOption = None,
    run_id: driving.RunIdOption = "",
    detach: driving.DetachOption = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a model with worked examples, with a small signal, and with neither."""
    project = project_root(root)
    limits = {"steps": steps, "seconds": seconds, "usd": usd, "attempts": attempts}
    if command is not None and (host or model or not command.strip()):
        raise PlateauError("--worker-command takes a command, and no --worker-host or model")
    if resume is not None:
        if any(given is not None for given in (data, examples, items, signal, seed)):
            fix = "leave out --data, --examples, --items, --signal and --seed"
            raise PlateauError("a resumed run asks what it was started with", fix=fix)
        run = RunFolder.open(project, resume)
        spec = _resumed(project, with_worker(run.spec(), host, model), command)
        if not (seen := read_run(run.path)).resumable and not seen.state.live:
            _report(project, seen, as_json)
        budget = driving.with_limits(spec.budget, **limits)
        reopen_run(project, run, replace(spec, budget=budget, jobs=jobs or spec.jobs))
    elif suite is None or data is None:
        raise PlateauError("name gsm8k or truthfulqa, and its file with --data")
    else:
        paper, notes = set_paper(
            project, suite.value, data, examples or data, signal, items or _ITEMS, seed or 0
        )
        for note in notes:
            warn(note)
        calls = len(paper.questions) * len(EVAL_ARMS) * (attempts or Budget().attempts)
        budget = driving.with_limits(Budget(steps=calls), **limits)
        spec = RunSpec("eval", budget, jobs or 1, model=model, host=host)
        run = new_run(project, _commanded(project, spec, command) if command else spec, run_id)
        write_json(run.writable(PAPER), asdict(paper))
    _report(
        project, driving.follow(project, run, "plateau eval --resume", detach, as_json), as_json
    )


def _commanded(root: Path, spec: RunSpec, command: str) -> RunSpec:
    spec = replace(spec, command=command, options={"command_folder": os.getcwd()})
    CommandWorker.of(spec).remember(root)
    return spec


def _resumed(root: Path, spec: RunSpec, command: str | None) -> RunSpec:
    if spec.kind != "eval":
        raise PlateauError(f"that run is of the kind {spec.kind}", fix="use `plateau run --resume`")
    if command not in (None, spec.command):
        raise PlateauError("all of a run's answers must come from one model", fix="start a new run")
    return _commanded(root, spec, command) if command else spec


def _report(root: Path, run: Run, as_json: bool) -> None:
    """Ends the command. A run that is cut short is scored as far as it got."""
    is_sealed = (run.folder / MANIFEST).exists() or run.state is RunState.FINISHED
    try:
        scores = score_run(run.folder) if is_sealed and not run.state.live else None
    except BrokenSealError as error:
        warn(str(error))
        raise typer.Exit(1) from error  # as `seal --check` and `compare` do
    if as_json:
        figures = asdict(scores) | {"conclusion": scores.conclusion} if scores else {}
        say_json(driving.run_json(run) | figures)
    elif scores and scores.items:
        _show(scores)
        say(f"Every prompt and reply is sealed in {relative(root, run.folder)}.")
    elif scores:
        say(f"Nothing to score: {scores.conclusion}.")
    answer(driving.went_well(run))


def _show(scores: Scores) -> None:
    title = SUITES[scores.suite].title
    say(f"\n{title}: {scores.items} of {counted(scores.asked, 'item')} answered in every arm")
    if scores.items < scores.asked:
        say(f"Each arm answered: {scores.answered}. The rest failed or were not asked.")
    say("  arm     right  accuracy  95% interval  unreadable  prompt tokens      cost")
    for name, arm in scores.arms.items():
        low, high = arm.interval or (0, 1)
        cost = "unknown" if arm.cost_usd is None else f"${arm.cost_usd:,.4f}"
        say(
            f"  {name:<7}{arm.correct:>6}{arm.accuracy:>10.1%}{f'{low:.0%} to {high:.0%}':>14}"
            f"{arm.unreadable:>12}{arm.prompt_tokens:>15,}{cost:>10}"
        )
    say("Paired differences, in points:")
    for each in scores.differences:
        between = " to ".join(f"{100 * end:+.0f}" for end in each.interval)
        chance = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.3f}"
        say(
            f"  {f'{each.arm} - {each.against}':<14}{100 * each.difference:>+7.1f}"
            f"{between:>14}  {chance}  {each.verdict}"
        )
    full, signal = (scores.arms[name].context_tokens for name in (FULL, SIGNAL))
    say(
        f"Payload saved: {scores.payload_saved:.0%} ({signal:,} tokens of signal, "
        f"{full:,} of {counted(scores.examples, 'example')})."
    )
    say(
        f"The signal is from {one_line(scores.signal_file)}."
        if scores.signal_file
        else "The signal's lessons were written beforehand, not learned from the examples."
    )
    say(f"{scores.conclusion.capitalize()}.")
