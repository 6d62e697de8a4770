"""`plateau changes` and `plateau evidence`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.ingest.importer import catch_up_briefly
from plateau_bridge.review.closing import closed_tasks, kept_evidence, task_evidence
from plateau_bridge.review.spans import (
    APPROVAL,
    REVISION,
    SESSION,
    TURN,
    ChangeReader,
    ChangeSet,
    Span,
)
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import find_session
from plateau_core.changes.marks import UNREAD, read_marks
from plateau_core.changes.patch import LETTERS, FileDiff, patch_text, totals
from plateau_core.errors import PlateauError
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.text import counted, one_line
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    SessionOption,
    TaskOption,
    project_root,
    say,
    say_json,
    warn,
)

SinceOption = Annotated[
    str | None,
    typer.Option(
        metavar="approval|session|REV",
        help="Where the changes begin; A..B is between two revisions "
        "(default: the approval, else the session, else HEAD).",
    ),
]


def changes_command(
    since: SinceOption = None,
    turn: Annotated[
        int | None, typer.Option(metavar="N", help="Only the session's turn N; -1 is its last.")
    ] = None,
    patch: Annotated[bool, typer.Option("--patch", "-p", help="Print the diff too.")] = False,
    session: SessionOption = None,
    task: TaskOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the changed files, with the turn that changed each and the proof's findings."""
    if since is not None and turn is not None:
        raise PlateauError("--since and --turn each say where to begin", fix="give one of them")
    project = project_root(root)
    status, chosen = task_status(current_task(project, task)), followed_session(project, session)
    with reading(project) as db:
        reader = ChangeReader(db, status, chosen)
        changes = reader.read(span_since(since) if turn is None else _turn(reader, turn))
    if changes.caveat:
        warn(changes.caveat)
    marks = read_marks(project)
    if as_json:
        files = changes.files
        say_json(
            [_as_json(changes, file, patch) | {"mark": marks.state_of(file)} for file in files]
        )
        return
    if not changes.files:
        say(f"Nothing changed {one_line(changes.title)}.")
        return
    say(f"Changes {one_line(changes.title)}: {totals(changes.files)}")
    width = min(max(len(_name(file)) for file in changes.files), 60)
    for file in changes.files:
        size = "binary" if file.binary else f"+{file.added} −{file.removed}"
        mark = marks.state_of(file)
        notes = [*changes.turn_names(file.path)[-3:], file.note, "" if mark == UNREAD else mark]
        noted = ", ".join(filter(None, notes))
        say(f"{LETTERS[file.status]} {_name(file):{width}}  {size:11}  {noted}".rstrip())
        for finding in changes.findings_in(file):
            say(f"  ▲ {one_line(str(finding))}")
        for opinion in changes.opinions_in(file):
            say(f"  ○ {'stale ' * changes.review_is_stale}opinion on {one_line(str(opinion))}")
    if changes.review:
        say(f"{one_line(changes.review_line)}.")
        for opinion in changes.other_opinions:
            say(f"  ○ {one_line(str(opinion))}")
    if patch:
        say(f"\n{patch_text(changes.files)}".removesuffix("\n"))


def evidence_command(
    since: SinceOption = None,
    closed: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of the Nth last task to be closed.")
    ] = None,
    session: SessionOption = None,
    task: TaskOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print Markdown for a pull request: goal, gates, findings, decisions, files and cost."""
    project = project_root(root)
    if closed is None:
        span = None if since is None else span_since(since)
        chosen = followed_session(project, session)
        markdown = task_evidence(current_task(project, task), chosen, span)[0].markdown
    elif closed <= len(archived := closed_tasks(project)):
        markdown = kept_evidence(archived[closed - 1])
    else:
        raise PlateauError(f"this project has {counted(len(archived), 'closed task')}")
    if as_json:
        say_json({"markdown": markdown})
    else:
        say(markdown.rstrip("\n"))


def followed_session(project: Path, start: str | None) -> str | None:
    """The one named, else the newest, once the transcripts are read."""
    for note in catch_up_briefly(project):
        warn(note)
    with reading(project) as db:
        found = find_session(db, start)
    return found.id if found else None


def span_since(since: str | None) -> Span:
    if since is None:
        return Span()
    if not since.strip():
        raise PlateauError("--since is empty", fix="give approval, session or a revision")
    return Span(since) if since in (APPROVAL, SESSION) else Span(REVISION, since)


def _turn(reader: ChangeReader, number: int) -> Span:
    turns = reader.turns
    if not 0 < abs(number) <= len(turns):
        raise PlateauError(f"there is no turn {number}: the session has {len(turns)}")
    return Span(TURN, str(turns[number - (number > 0)].request))


def _name(file: FileDiff) -> str:
    return one_line(f"{file.old_path} → {file.path}" if file.old_path else file.path)


def _as_json(changes: ChangeSet, file: FileDiff, patch: bool) -> dict[str, object]:
    turns = changes.turns.get(file.path, ())
    return file.as_json() | {
        "turns": [{"session": turn.session, "turn": turn.number} for turn in turns],
        "findings": [finding.as_json() for finding in changes.findings_in(file)],
        "opinions": [
            each.as_json() | {"stale": changes.review_is_stale}
            for each in changes.opinions_in(file)
        ],
        **({"patch": patch_text([file])} if patch else {}),
    }
