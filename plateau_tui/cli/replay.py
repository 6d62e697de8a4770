"""`plateau replay`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.lab.replay import (
    NEXT_CALLS,
    Replay,
    ReplayedCompaction,
    find_transcripts,
    replay,
)
from plateau_core.errors import PlateauError
from plateau_core.files import parse_json
from plateau_core.settings.load import Settings, load_settings
from plateau_core.settings.schema import KEYS, Value
from plateau_core.text import counted, short_id
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    project_root,
    say,
    say_json,
    warn,
)


def replay_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Transcripts or folders (default: this project's)."),
    ] = None,
    root: RootOption = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Try another setting.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print each block and its misses.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure what the index would have given back at past compactions."""
    project = project_root(root)
    settings = _changed(load_settings(project), changes or [])
    result = replay(find_transcripts(project, files or []), settings)
    for problem in result.problems:
        warn(problem.relative_to(project))
    if as_json:
        say_json(_replay_json(result, show))
        return
    for trial in result.trials:
        _say_trial(trial, show)
    _say_total(result)


def _changed(settings: Settings, changes: list[str]) -> Settings:
    values: dict[str, Value] = {}
    for change in changes:
        name, _, text = change.partition("=")
        if name not in KEYS:
            raise PlateauError(f"there is no setting {name!r}", fix="`plateau doctor` lists them")
        try:
            values[name] = parse_json(text)
        except PlateauError:
            values[name] = text
        if fault := KEYS[name].fault(values[name]):
            raise PlateauError(f"{name} {fault}")
    return settings.with_values(values)


def _say_trial(trial: ReplayedCompaction, show: bool) -> None:
    say(
        f"{short_id(trial.session)} compaction {trial.compaction + 1}: "
        f"{len(trial.outcomes)} sought;"
        f" index {trial.placed}, file list {trial.file_list}, recent calls {trial.baseline};"
        f" {len(trial.block):,} characters"
    )
    if show:
        missed = [outcome.name for outcome in trial.outcomes if not outcome.in_index]
        say(f"{trial.block}\nmissed: {', '.join(missed) or 'nothing'}\n")


def _say_total(result: Replay) -> None:
    compactions = counted(len(result.trials), "compaction")
    if not result.trials:
        say("No compaction in these transcripts, so there is nothing to measure.")
    elif not result.sought:
        say(f"In {compactions}, nothing that the summary dropped was sought again.")
    else:
        names = counted(result.sought, "name")
        say(f"{compactions} dropped {names} that the next {NEXT_CALLS} calls sought again.")
        say("On a line with their file:")
        for label, count in (
            ("the index", result.placed),
            ("a line a file", result.file_list),
            ("most recent calls", result.baseline),
        ):
            say(f"  {label:<18} {count:>5}  {count / result.sought:.0%}")


def _replay_json(result: Replay, show: bool) -> dict[str, object]:
    return {
        "compactions": len(result.trials),
        "sought": result.sought,
        "index": {"placed": result.placed, "share": result.share(result.placed)},
        "baseline": {"placed": result.baseline, "share": result.share(result.baseline)},
        "file_list": {"placed": result.file_list, "share": result.share(result.file_list)},
        "trials": [
            {
                "session": trial.session,
                "compaction": trial.compaction,
                "chars": len(trial.block),
                "calls_after": trial.calls_after,
                "names": [asdict(outcome) for outcome in trial.outcomes],
                **({"block": trial.block} if show else {}),
            }
            for trial in result.trials
        ],
    }
