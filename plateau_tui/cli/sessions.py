"""`plateau sessions`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

from plateau_bridge.board.listing import ChecksSummary, ListedSession
from plateau_bridge.board.project import every_session
from plateau_bridge.board.survey import RECENT_DAYS
from plateau_bridge.hosts.reading import transcript_homes
from plateau_bridge.sessions.cost import dollars
from plateau_core.clock import ago, iso_time
from plateau_core.text import clip, compact_number, short_id
from plateau_tui.cli.common import JsonOption, RootOption, project_root, say, say_json, warn

_TITLE_CHARS = 60


def sessions_command(
    everywhere: Annotated[
        bool, typer.Option("--all", help=f"Those of every project, of the last {RECENT_DAYS} days.")
    ] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the sessions of this repository's worktrees, first those that need a person."""
    sessions, problems = every_session(None if everywhere else project_root(root))
    if as_json:
        say_json([_as_json(session) for session in sessions])
    elif sessions:
        say("\n".join(_table(sessions, time.time())))
    elif everywhere:
        say(f"No session of the last {RECENT_DAYS} days was found in {transcript_homes()}.")
    else:
        say("This repository has no session. `plateau sessions --all` lists every project's.")
    for problem in problems:
        warn(problem)


def _as_json(session: ListedSession) -> dict[str, object]:
    checkout = session.checkout
    return {
        "id": session.id,
        "host": session.host,
        "title": session.title,
        "root": checkout.root,
        "repository": checkout.repository,
        "worktree": checkout.worktree or None,
        "branch": checkout.branch or None,
        "state": session.activity.state,
        "waiting_for": session.waiting_for or None,
        "is_guess": session.activity.is_guess,
        "usage_limit": session.is_limited,
        "context": session.context,
        "cost_usd": session.cost and round(session.cost, 4),
        "checks": [{"command": command, "outcome": end} for command, end in session.checks],
        "task": session.task and asdict(session.task),
        "standing_checks": session.standing and _standing_json(session.standing),
        "updated": iso_time(session.updated),
    }


def _standing_json(summary: ChecksSummary) -> dict[str, object]:
    checks = [{"command": command, "status": end} for command, end in summary.outcomes]
    return {"checks": checks, "verdict": summary.verdict or None, "reason": summary.reason or None}


def _table(sessions: Iterable[ListedSession], now: float) -> Iterator[str]:
    for (checkout, task), group in groupby(sessions, lambda each: (each.checkout, each.task)):
        worktree = checkout.worktree and f"worktree {checkout.worktree}"
        notes = (worktree, checkout.branch, task and task.label, checkout.is_gone and "not found")
        yield "  ".join(filter(None, (checkout.root, *map(str, filter(None, notes)))))
        for session in group:
            yield _row(session, now)
            if session.waiting_for:
                yield f"{'':<11}{clip(session.waiting_for, 200)}"


def _row(session: ListedSession, now: float) -> str:
    state = session.activity.state + "?" * session.activity.is_guess
    facts = (
        session.host,
        "stopped by a usage limit" * session.is_limited,
        compact_number(session.context) if session.context else "",
        dollars(session.cost),
        session.check_outcome and f"checks {session.check_outcome}",
        session.standing.verdict if session.standing else "",
        ago(session.updated, now),
    )
    title = clip(session.title, _TITLE_CHARS) or "(no prompt yet)"
    return (
        f"  {state:<9}{clip(short_id(session.id), 8)}  {title}  ({', '.join(filter(None, facts))})"
    )
