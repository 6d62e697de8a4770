"""`plateau turns`: what was asked in a session, and what came of each request."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Annotated, Any

import typer

from plateau_bridge.sessions.cost import costs_by_request, dollars, total_cost
from plateau_bridge.sessions.hosts import labels_hosts
from plateau_bridge.sessions.turns import FAIL, OK, Turn, all_turns, last_runs, shown_turns
from plateau_bridge.store.sessions import Session, find_session
from plateau_core.text import CROSS, TICK, clip, counted
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    SessionOption,
    project_root,
    say,
    say_json,
)
from plateau_tui.cli.receipts import with_fresh_store
from plateau_tui.cli.receipts_output import nothing_yet

_MARKS = {OK: TICK, FAIL: CROSS}


def turns_command(
    session: SessionOption = None,
    rewound: Annotated[
        bool, typer.Option("--rewound", help="Also the turns that were rewound away.")
    ] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a session's requests, each with its reply, files, checks, commits and cost."""

    def show(db: Connection) -> None:
        chosen = find_session(db, session)
        turns = all_turns(db, chosen.id) if chosen else []
        costs = costs_by_request(db, chosen.id) if chosen else {}
        listed = [turn for turn in turns if rewound or not turn.rewound]
        if as_json:
            say_json([_as_json(turn, costs.get(turn.request)) for turn in listed if turn.request])
        elif chosen is None:
            say(nothing_yet())
        else:
            width = shutil.get_terminal_size((160, 24)).columns
            say(_heading(chosen, len(listed), total_cost(costs), width))
            for turn in listed:
                say("\n" + "\n".join(_lines(turn, costs.get(turn.request or None), width)))
            if chosen.limited:
                say(f"\nA usage limit stopped it on {_when(chosen.limited)}.")
            if hidden := len(shown_turns(turns)) - len(listed):
                say(f"\n{counted(hidden, 'rewound turn')} also made calls: add --rewound.")

    with_fresh_store(project_root(root), show)


def _as_json(turn: Turn, cost: float | None) -> dict[str, Any]:
    return {
        "time": turn.time,
        "request": turn.text,
        "reply": turn.reply,
        "answers": [{"question": asked, "answer": said} for asked, said in turn.answers.items()],
        "calls": turn.calls,
        "files": turn.files,
        "checks": [
            {
                "command": check.command,
                "outcome": check.outcome,
                "kind": check.kind,
                "folder": check.folder,
                "receipt": check.receipt,
            }
            for check in turn.checks
        ],
        "edited_since_check": turn.edited_since_check,
        "unbacked_claim": turn.unbacked_claim or None,
        "commits": [vars(commit) for commit in turn.commits],
        "refused_stops": len(turn.refused_stops),
        "rewound": bool(turn.rewound),
        "cost_usd": None if cost is None else round(cost, 6),
    }


def _heading(session: Session, turns: int, cost: float | None, width: int) -> str:
    estimate = f" · {dollars(cost)}, an estimate at list prices" if cost is not None else ""
    host = f" · {session.host}" * labels_hosts([session.host])
    name = clip(session.title or "No request yet", width)
    return f"{name}\nsession {clip(session.id, 40)}{host} · {counted(turns, 'turn')}{estimate}"


def _when(moment: float) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(moment))


def _lines(turn: Turn, cost: float | None, width: int) -> Iterator[str]:
    notes = ("rewound" * turn.rewound, counted(turn.calls, "call"), dollars(cost))
    yield " · ".join(filter(None, (_when(turn.time), *notes)))
    for label, words in _facts(turn):
        yield f"  {label:<9}{clip(words, max(width - 11, 20))}"


def _facts(turn: Turn) -> Iterator[tuple[str, str]]:
    yield "asked", turn.text or "(before any request)"
    for question, answer in turn.answers.items():
        yield "answered", f"{answer} ({question})"
    if turn.reply:
        yield "reply", turn.reply.replace("**", "")
    if files := turn.files:
        yield counted(len(files), "file"), ", ".join(sorted(files, key=os.path.isabs))
    for check in last_runs(turn.checks):
        place = f"  (in {check.folder})" if check.folder else ""
        yield (
            check.kind,
            f"{_MARKS.get(check.outcome, '?')} {check.outcome:<4} {check.command}{place}",
        )
    for commit in turn.commits:
        yield "commit", f"{commit.hash} {commit.subject}"
    for reason in turn.refused_stops:
        yield "refused", f"a stop: {reason}"
    if turn.unbacked_claim:
        yield "note", f'said "{turn.unbacked_claim}" with no passing check after its last edit'
    elif turn.edited_since_check and any(edit.is_code for edit in turn.edits):
        yield "note", "no check ran after its last edit"
