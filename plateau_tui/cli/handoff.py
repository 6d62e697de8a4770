"""`plateau handoff`."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.handoff.archive import as_json as handoff_json
from plateau_bridge.handoff.archive import list_saved, load, save_copy
from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.dispatch import dispatch_of
from plateau_bridge.handoff.due import due_before
from plateau_bridge.handoff.model import Handoff, Kind
from plateau_bridge.handoff.recheck import rechecked
from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.handoff.stage import read_staging, stage, withdraw
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.install.register import hooks_gap
from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.root import relative
from plateau_core.tasks.task import Task, current_task
from plateau_tui.cli.common import (
    HostOption,
    JsonOption,
    RootOption,
    SessionOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)


def handoff_command(
    kind: Annotated[Kind, typer.Option("--for", help="Who will read it.")] = Kind.RESUME,
    row: Annotated[
        str, typer.Option("--row", metavar="ID", help="A worker's row (default: the first open).")
    ] = "",
    staging: Annotated[
        bool, typer.Option("--stage", help="Give it to the session's successor (a person).")
    ] = False,
    host_name: HostOption = None,
    withdrawing: Annotated[
        bool, typer.Option("--withdraw", help="Take back the staged handoff.")
    ] = False,
    dispatch: Annotated[
        bool, typer.Option("--dispatch", help="Save it in a PlanGate task's dispatch/ folder.")
    ] = False,
    write: Annotated[bool, typer.Option("--write", help="Save it, and print the path.")] = False,
    as_message: Annotated[
        bool, typer.Option("--print", help="Print it as a hook's systemMessage.")
    ] = False,
    last: Annotated[bool, typer.Option("--last", help="Use the newest saved handoff.")] = False,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Use this saved handoff.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the saved handoffs.")] = False,
    root: RootOption = None,
    task: TaskOption = None,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what a fresh session, a worker or a reviewer needs, checked now."""
    host = host_named(host_name) if host_name else None
    if host and not staging:
        raise PlateauError("--host needs --stage", fix="the text is the same for every agent")
    presence = prove_presence() if staging else None
    chosen, now = current_task(project_root(root), task), time.time()
    if withdrawing:
        _withdraw(chosen.root, as_json)
    if listing:
        _list(chosen.root, now, as_json)
        return
    if last or file:
        handoff = rechecked(chosen.root, load(file) if file else _newest(chosen.root), now)
        for each in (each for each in handoff.lines if each.note):
            warn(f"drifted: {each.text} ({each.note})")
    else:
        handoff = build_handoff(chosen, catch_up_on(chosen.root, session, warn), kind, row=row)
        if warning := due_before(kind, chosen, now):
            warn(warning)
    saved = [_dispatch(chosen, handoff)] if dispatch else []
    saved += [relative(chosen.root, save_copy(chosen.root, handoff))] if write else []
    staged = stage(chosen, handoff, presence, now, host) if presence else None
    if staged and (gap := hooks_gap(chosen.root, staged.host, "no session can take it yet")):
        warn(gap)
    if as_json:
        say_json({**handoff_json(handoff), "text": handoff.text, "saved": saved})
    elif as_message:
        say(json.dumps({"systemMessage": handoff.text}))
    else:
        say("\n".join(saved or [handoff.text]))
        if staged:
            say(f"\n{staged.describe(now)}. {staged.terms(now)}")


def _withdraw(root: Path, as_json: bool) -> None:
    was_staged = withdraw(root)
    if as_json:
        say_json({"withdrawn": was_staged})
    else:
        say("Withdrawn." if was_staged else "No handoff is staged.")
    answer(was_staged)


def _newest(root: Path) -> Handoff:
    """A subagent's only if no main agent has left one."""
    saved = [each.handoff for each in list_saved(root)[0]]
    if not saved:
        raise PlateauError("no handoff has been saved", fix="`plateau handoff` makes one")
    return min(saved, key=lambda handoff: bool(handoff.record.get("agent_id")))


def _dispatch(task: Task, handoff: Handoff) -> str:
    dispatch = dispatch_of(task, handoff)
    if dispatch.would_replace():
        raise PlateauError("exists, and reads otherwise", file=dispatch.path, fix="delete it first")
    dispatch.save()
    return relative(task.root, dispatch.path)


def _list(root: Path, now: float, as_json: bool) -> None:
    (saved, problems), staging = list_saved(root), read_staging(root)
    files = [(relative(root, each.path), each.handoff) for each in saved]
    if as_json:
        staged = staging and {
            "session": staging.handoff.session,
            "waiting": staging.is_waiting(now),
            "taken_by": staging.taken_by or None,
        }
        listed = [{"file": file, "kind": h.kind.value, "session": h.session} for file, h in files]
        say_json({"staged": staged, "saved": listed})
    else:
        say(f"{staging.describe(now)}." if staging else "No handoff is staged.")
        for file, handoff in files:
            say(f"{ago(handoff.created, now):>9}  {handoff.kind.value:<6}  {file}")
    for problem in problems:
        warn(problem)
