"""`plateau import`, `receipts`, `curve` and `prune`."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Annotated

import typer

from plateau_bridge.hosts.reading import heading_of, transcript_homes
from plateau_bridge.ingest import importer, prune
from plateau_bridge.ingest.import_run import read_alone
from plateau_bridge.sessions.curve import Curve, curve_of, load_curve
from plateau_bridge.store.connection import (
    StoreDamaged,
    memory_store,
    reading,
    store_path,
    writing,
)
from plateau_bridge.store.receipts import Filter, in_time_order
from plateau_bridge.store.sessions import find_session, get_session, list_sessions, recorded_hosts
from plateau_core.arms import plotted_tokens
from plateau_core.errors import PlateauError
from plateau_core.settings.load import load_settings
from plateau_core.text import counted
from plateau_tui.cli import receipts_output as output
from plateau_tui.cli.common import (
    EXIT_BAD_INPUT,
    JsonOption,
    RootOption,
    SessionOption,
    project_root,
    say,
    say_json,
    warn,
)

_BAR_CELLS = 20


def import_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="Transcripts, folders of them, or Plateau's index.sqlite "
            "(default: this project's own).",
        ),
    ] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the agent's transcripts into the receipt store. Only new lines are read."""
    project = project_root(root)
    if not files and load_settings(project).role == "off":
        raise PlateauError("recording is off", fix="set bridge.enabled = true, or name the files")
    with _progress() as progress:
        if files:
            report = importer.import_files(project, files, progress)
        else:
            report = importer.catch_up(project, progress)
    problems = [problem.relative_to(project) for problem in report.problems]
    if report.sessions:
        from plateau_bridge.ledger.ledger import current_ledger

        problems += current_ledger(project).problems
    for problem in problems:
        warn(problem)
    if as_json:
        found = [problem.as_json() for problem in problems]
        say_json({"receipts": report.receipts, "sessions": report.sessions, "problems": found})
    elif report.sessions or report.receipts:
        sessions = counted(len(report.sessions), "session")
        say(f"Imported {counted(report.receipts, 'new receipt')} from {sessions}.")
    else:
        say("Nothing new." if files else _nothing_new(project))
    if problems and not report.sessions:
        raise typer.Exit(EXIT_BAD_INPUT)


def _nothing_new(root: Path) -> str:
    with reading(root) as db:
        if list_sessions(db, 1):
            return f"Nothing new for this project in {transcript_homes()}."
    return output.nothing_yet(root)


def receipts_command(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD", help="Only receipts that hold these.")
    ] = None,
    session: SessionOption = None,
    file: Annotated[str, typer.Option(metavar="PATH", help="Only calls on this file.")] = "",
    failures: Annotated[bool, typer.Option("--failures", help="Only calls that failed.")] = False,
    subagents: Annotated[bool, typer.Option("--subagents", help="Only subagents' calls.")] = False,
    last: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only the last N.")] = None,
    sessions: Annotated[bool, typer.Option("--sessions", help="List the sessions.")] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the agent's tool calls, oldest first."""

    def show(db: Connection) -> None:
        if sessions:
            output.show_sessions(project, list_sessions(db), as_json)
            return
        chosen = find_session(db, session) if session else None
        only = Filter(
            chosen.id if chosen else None, " ".join(words or ()), file, failures, subagents
        )
        found = in_time_order(db, only, last)
        if as_json:
            output.stream_json(found)
        elif not output.show_receipts(found, recorded_hosts(db)):
            say("No receipt matches." if list_sessions(db, 1) else output.nothing_yet(project))

    project = project_root(root)
    with_fresh_store(project, show)


def curve_command(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="A transcript, kpis.jsonl or meter.jsonl (default: the newest session).",
        ),
    ] = None,
    session: SessionOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the main agent's context at each step, and how many more steps fit."""
    project = project_root(root)
    if file and session:
        raise PlateauError("FILE and --session each name a curve", fix="give one of them")

    def show(curve: Curve, host: str = "") -> None:
        if as_json:
            say_json({**output.curve_json(curve), "host": host or None})
        else:
            output.show_curve(project, curve, host)

    def show_stored(db: Connection) -> None:
        if chosen := find_session(db, session):
            show(load_curve(db, chosen.id, load_settings(project, chosen.id)), chosen.host)
        else:
            show(Curve())

    if file:
        show(*_curve_of_file(project, file))
    else:
        with_fresh_store(project, show_stored)


def prune_command(
    days: Annotated[
        int | None,
        typer.Option(
            min=0, max=100_000, metavar="N", help="Idle for over N days (default: retention.days)."
        ),
    ] = None,
    session: SessionOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forget idle sessions, for good: a later import does not bring them back."""
    project = project_root(root)
    if session and days is not None:
        raise PlateauError("--session and --days each choose what goes", fix="give one of them")
    if days is None:
        days = load_settings(project).integer("retention.days") or None
    with reading(project) as db:
        if session:
            chosen = [find_session(db, session)]
        else:
            idle = [] if days is None else prune.idle_sessions(db, days)
            chosen = [get_session(db, name) for name in idle]
    names = [each.id for each in chosen if each]
    receipts = sum(each.receipts for each in chosen if each)
    before = _store_bytes(project)
    if names and not dry_run:
        with writing(project) as db:
            prune.prune(db, project, names)
    freed = max(before - _store_bytes(project), 0)
    what = f"{counted(len(names), 'session')} and {counted(receipts, 'receipt')}"
    if as_json:
        say_json({"sessions": names, "receipts": receipts, "freed": freed, "dry_run": dry_run})
    elif names:
        say(f"Would forget {what}." if dry_run else f"Forgot {what}; freed {freed / 1e6:.1f} MB.")
    elif days is None:
        say("Nothing to prune: retention.days is 0, which keeps everything.")
    else:
        say(f"Nothing to prune: no session has been idle for over {counted(days, 'day')}.")


def _store_bytes(root: Path) -> int:
    store = Path(store_path(root))
    return store.stat().st_size if store.exists() else 0


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal that fills during a long import, and is then wiped."""
    shown = False
    gc.set_threshold(50_000, 1, 1)  # an import makes many objects and next to no cycles

    def show(done: int, total: int) -> None:
        nonlocal shown
        if total > 10e6 and sys.stderr.isatty():
            shown = True
            bar = ("━" * (_BAR_CELLS * done // total)).ljust(_BAR_CELLS, "┄")
            amount = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
            print(f"\rImporting {bar} {amount}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def with_fresh_store(root: Path, show: Callable[[Connection], None]) -> None:
    """Catch up, then read. What is already stored is still shown where nothing can be written."""
    for may_rebuild in (True, False):
        try:
            with _progress() as progress:
                problems = importer.catch_up(root, progress).problems
        except PlateauError as error:
            problems = [error.problem]
        try:
            with reading(root) as db:
                for problem in problems:
                    warn(problem.relative_to(root))
                show(db)
            return
        except StoreDamaged as error:
            if not may_rebuild:
                raise
            warn(error.problem.relative_to(root))


def _curve_of_file(root: Path, file: Path) -> tuple[Curve, str]:
    """With its host. A transcript is read into a store in memory, so nothing of it is kept."""
    settings = load_settings(root)
    if (file.exists() and not file.is_file()) or not (heading := heading_of(file)):
        tokens, problems = plotted_tokens(file)
        for problem in problems:
            warn(problem)
        return curve_of(tokens, settings), ""
    with closing(memory_store()) as db:
        for problem in read_alone(db, root, settings, heading):
            warn(problem)
        return load_curve(db, heading.session, settings), heading.host
