"""`plateau report`, `fit`, `propose` and `learn`."""

from __future__ import annotations

import datetime
import shutil
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.lab import learn, wording
from plateau_bridge.lab.answer import answer as plain_answer
from plateau_bridge.lab.consult import propose_by_model
from plateau_bridge.lab.experiments import read_experiments
from plateau_bridge.lab.fit import fit_model
from plateau_bridge.lab.passage import GLYPHS, PassageLine, ReportPassage
from plateau_bridge.lab.propose import compacted_transcripts, propose_by_replay, save_advice
from plateau_bridge.lab.replay import find_transcripts
from plateau_bridge.lab.report import build_report
from plateau_bridge.ledger.ledger import Ledger, current_ledger
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.settings.load import CANARY_FILE, TEAM_FILE, load_settings
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    answer,
    confirm,
    project_root,
    say,
    say_json,
    warn,
)

MineOption = Annotated[bool, typer.Option("--mine", help="Leave out teammates' rows.")]
DateOption = Annotated[
    str | None, typer.Option("--date", metavar="YYYY-MM-DD", help="Its date (default: today).")
]
_WIDEST = 100


def report_command(
    root: RootOption = None, mine: MineOption = False, as_json: JsonOption = False
) -> None:
    """Say whether Plateau is doing anything for you, from your own sessions."""
    project = project_root(root)
    ledger = _ledger(project, mine)
    report = build_report(ledger, read_experiments(project))
    plain = plain_answer(report)
    if as_json:
        rows = [
            {"session_id": ledger.session_ids.get(row.session), **row.as_json()}
            for row in ledger.rows
        ]
        problems = [problem.as_json() for problem in ledger.problems]
        words = [line.text for line in plain.lines]
        say_json({"answer": words, **asdict(report), "rows": rows, "problems": problems})
        return
    say_passages([plain, *wording.group_passages(report), *wording.experiment_passages(report)])
    if report.groups:
        say_wrapped(wording.LEGEND)


def fit_command(
    root: RootOption = None,
    date: DateOption = None,
    mine: MineOption = False,
    primitives: Annotated[Path | None, typer.Option("--from-primitives", hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the recall model to the shadow probes, and write it to model.toml."""
    if primitives:
        raise PlateauError(
            "the original's primitives are not read",
            file=primitives,
            fix="leave out --from-primitives; cells that were fitted from them stay in model.toml",
        )
    project, day = project_root(root), _day(date)
    fit = fit_model(project, _ledger(project, mine).rows, day)
    if as_json:
        say_json(asdict(fit))
    else:
        say("\n".join([fit.summary, *(f"  {reason}" for reason in fit.skipped)]))


def propose_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Transcripts to replay (default: the newest)."),
    ] = None,
    root: RootOption = None,
    model: Annotated[
        bool, typer.Option("--model", help="Ask a model instead: one paid call, with no tools.")
    ] = False,
    date: DateOption = None,
    as_json: JsonOption = False,
) -> None:
    """Suggest settings to try, by replaying past sessions. It changes no setting."""
    if model and files:
        raise PlateauError("--model takes no value and replays no file")
    project, day = project_root(root), _day(date)
    settings, ledger = load_settings(project), _ledger(project)
    if model:
        advice = propose_by_model(build_report(ledger, read_experiments(project)), settings)
    else:
        paths = find_transcripts(project, files) if files else compacted_transcripts(project)
        advice = propose_by_replay(paths, settings, _show_progress)
    saved = save_advice(project, advice, day) if advice.proposals else None
    if as_json:
        say_json({**asdict(advice), "file": saved})
        return
    say_passages(advice.passages())
    if saved:
        say(f"\nSaved as {saved}.")


def learn_command(
    root: RootOption = None,
    open_pr: Annotated[
        bool, typer.Option("--open-pr", help="Also push a branch and open a pull request.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Judge, and change nothing.")] = False,
    mine: MineOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON; change nothing.")] = False,
) -> None:
    """Judge the canary by the fixed rule: promote, keep or retire. A person promotes."""
    project = project_root(root)
    judgement, promotion = learn.learn(project, _ledger(project, mine).rows)
    if as_json:
        body = promotion.body if promotion else None
        say_json({**(asdict(judgement) if judgement else {"verdict": None}), "body": body})
    elif judgement is None:
        say(learn.NO_CANARY)
    else:
        title = f"Canary {judgement.canary} against {judgement.incumbent}"
        say_passages([ReportPassage(title, tuple(wording.judgement_lines(judgement)))])
        if promotion:
            say(f"\n{promotion.diff}")
            if not dry_run:
                _promote(project, promotion, open_pr)


def _promote(project: Path, promotion: learn.CanaryPromotion, open_pr: bool) -> None:
    presence = prove_presence()
    if open_pr:
        learn.check_can_open_pull_request(project, promotion)
    also = f", and push {promotion.branch}" if open_pr else ""
    confirm(f"Replace {TEAM_FILE} with the canary, as version {promotion.version}{also}?")
    learn.promote(project, promotion, presence)
    say(f"Promoted. {CANARY_FILE} is gone, and {promotion.body_file} describes the change.")
    if open_pr:
        try:
            say(f"Opened {learn.open_pull_request(project, promotion)}")
        except PlateauError as error:
            warn(f"promoted here, but no pull request was opened: {error.problem.message}")
            answer(False)


def _ledger(project: Path, mine: bool = False) -> Ledger:
    """With what the project's transcripts have added, so that no import has to come first."""
    try:
        problems = catch_up(project).problems
    except PlateauError as error:
        problems = [error.problem]
    ledger = current_ledger(project)
    for problem in (*load_settings(project).problems, *problems, *ledger.problems):
        warn(problem.relative_to(project))
    return ledger.mine() if mine else ledger


def _day(given: str | None) -> str:
    try:
        return (datetime.date.fromisoformat(given) if given else datetime.date.today()).isoformat()
    except ValueError as error:
        raise PlateauError(f"--date {given!r} is not a date", fix="write YYYY-MM-DD") from error


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        words = f"Replaying under change {done + 1} of {total}"
        print(words if done + 1 < total else " " * len(words), end="\r", file=sys.stderr)


def _width() -> int:
    return min(max(shutil.get_terminal_size((_WIDEST, 24)).columns, 40), _WIDEST)


def say_wrapped(words: str) -> None:
    say("\n" + textwrap.fill(words, _width()))


def say_passages(passages: Iterable[ReportPassage]) -> None:
    say("\n\n".join(map(_passage_text, passages)))


def _passage_text(passage: ReportPassage) -> str:
    gutter = max((len(line.label) + 2 for line in passage.lines if line.label), default=0)
    title = " · ".join(filter(None, (passage.title, passage.aside)))
    return "\n".join([title, *(_line_text(line, gutter) for line in passage.lines)])


def _line_text(line: PassageLine, gutter: int) -> str:
    words = " ".join(filter(None, (GLYPHS.get(line.tone), line.text, line.aside)))
    first, rest = f"  {line.label:<{gutter}}", " " * (gutter + 2)
    return textwrap.fill(
        words, _width(), initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
