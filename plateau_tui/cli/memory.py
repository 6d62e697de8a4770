"""`plateau lookup` and `plateau why`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.hosts.registry import calling_session
from plateau_bridge.ingest.importer import catch_up_briefly
from plateau_bridge.memory.explain import explain
from plateau_bridge.memory.lookup import LIMIT
from plateau_bridge.ring.recall import search
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import find_session
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    SessionOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)

LimitOption = Annotated[int, typer.Option("--limit", min=1, max=1000, help="The most to print.")]


def lookup_command(
    words: Annotated[list[str], typer.Argument(metavar="WORD", help="Names, paths or words.")],
    root: RootOption = None,
    session: SessionOption = None,
    limit: LimitOption = LIMIT,
    as_json: JsonOption = False,
) -> None:
    """Search what sessions read, ran and decided, and shared memory. Exits 1 on no match."""
    project, query = _caught_up(root), " ".join(words)
    found = search(
        project, query, _session(project, session), asker=calling_session(os.environ), limit=limit
    )
    for problem in found.problems:
        warn(problem.relative_to(project))
    if as_json:
        say_json(found.as_json())
    else:
        say(found.render())
    answer(bool(found.hits or found.shared))


def why_command(
    key: Annotated[str, typer.Argument(metavar="rN", help="A receipt (r12) or a node (k7).")],
    root: RootOption = None,
    session: SessionOption = None,
    limit: LimitOption = 50,
    as_json: JsonOption = False,
) -> None:
    """Show what a call descends from, nearest first, and what came of it."""
    project = _caught_up(root)
    explanation = explain(project, key, limit, _session(project, session))
    if as_json:
        say_json(explanation.as_json())
    else:
        say(explanation.render())


def _caught_up(root: Path | None) -> Path:
    project = project_root(root)
    for note in catch_up_briefly(project):
        warn(note)
    return project


def _session(project: Path, prefix: str | None) -> str | None:
    if not prefix:
        return None
    with reading(project) as db:
        found = find_session(db, prefix)
    return found.id if found else None
