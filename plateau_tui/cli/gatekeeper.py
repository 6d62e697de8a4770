"""`plateau arm`, `disarm`, `block`, `unblock` and `close`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.hosts.registry import Host, host_named
from plateau_bridge.install.register import arming_warnings
from plateau_bridge.sessions.hosts import host_of
from plateau_bridge.sessions.registry import live_sessions, tracked_sessions
from plateau_core.authority.arming import is_armed
from plateau_core.checks.calls import has_checks
from plateau_core.checks.turns import let_next_stop_pass
from plateau_core.errors import PlateauError
from plateau_core.presence import Presence, prove_presence
from plateau_core.root import relative
from plateau_core.tasks.actions import arm, disarm
from plateau_core.tasks.blocker import CLASSES, block, unblock
from plateau_core.tasks.model import State
from plateau_core.tasks.plan_status import read_plan_status, require_approval
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.worktree import approved_elsewhere, take_plan
from plateau_core.text import is_named_by
from plateau_tui.cli.common import (
    HostOption,
    RootOption,
    TaskOption,
    agrees,
    confirm,
    project_root,
    say,
    warn,
)

_NEXT = "next"
# What a script passes when its own look-up found no session.
_NO_IDS = ("null", "none", "nil", "undefined")


def arm_command(
    session: Annotated[
        str | None,
        typer.Option(
            "--session",
            metavar="ID|next",
            help="A session's id or its start (default: the one live session, else the next).",
        ),
    ] = None,
    host_name: HostOption = None,
    root: RootOption = None,
    task: TaskOption = None,
) -> None:
    """Hold one session to the approved plan: it cannot stop while a gate fails."""
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    only = host_named(host_name) if host_name else None
    held = _choose_session(chosen.root, session, only)
    host = only or (host_of(chosen.root, held) if held else None)
    if not read_plan_status(chosen).approval and (others := approved_elsewhere(chosen.root)):
        chosen = _take_one_of(others, chosen.root, presence)
    arm(chosen, held, presence, host_name or "")
    whom = f"the next session{f' of {only.title}' if only else ''} to start here"
    whom += ", or in a new worktree"
    say(f"Armed for session {held}." if held else f"Armed for {whom}.")
    for warning in arming_warnings(chosen.root, host):
        warn(warning)


def _take_one_of(others: list[Task], root: Path, presence: Presence) -> Task:
    for other in others:
        say(f"No plan is approved here. One is in {other.root}, with these gates:")
        for row in require_approval(other).rows:
            say(f"  {row.id}  {row.command}")
        if agrees("Take it into this worktree?"):
            return take_plan(other, root, presence)
    raise PlateauError("no plan is approved in this worktree", fix="run `plateau approve`")


def disarm_command(
    once: Annotated[bool, typer.Option("--once", help="Let only the next stop pass.")] = False,
    root: RootOption = None,
) -> None:
    """Let the armed session go."""
    presence = prove_presence()
    project = project_root(root)
    if once and has_checks(project) and not is_armed(project):
        let_next_stop_pass(project, presence)
        say("The next stop after an edit will pass; the standing checks stay.")
        return
    disarm(project, presence, once)
    say("The next stop will pass; the session stays armed." if once else "Disarmed.")


def block_command(
    why: Annotated[str, typer.Argument(metavar="WHY", help="What is in the way.")],
    kind: Annotated[str, typer.Option("--class", metavar="CLASS", help=", ".join(CLASSES) + ".")],
    tried: Annotated[
        list[str] | None, typer.Option("--tried", metavar="TEXT", help="An attempt; may repeat.")
    ] = None,
    action: Annotated[
        str, typer.Option("--action", metavar="TEXT", help="The smallest unblocking action.")
    ] = "",
    root: RootOption = None,
    task: TaskOption = None,
) -> None:
    """Mark the task BLOCKED, which lets the armed session stop."""
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    block(chosen, presence, kind, why, "\n".join(tried or ()), action)
    say(f"{chosen.id} is BLOCKED until `plateau unblock`.")


def unblock_command(root: RootOption = None, task: TaskOption = None) -> None:
    """Archive the blocker's report and let the work go on."""
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    unblock(chosen, presence)
    say(f"The report is in .plateau/archive/, and {chosen.id} is {task_status(chosen).state}.")


def close_command(root: RootOption = None, task: TaskOption = None) -> None:
    """Archive the task's plan, goal and checkpoint, to make room for the next."""
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    state = task_status(chosen).state
    if state not in (State.DONE, State.NO_PLAN):
        confirm(f"{chosen.id} is {state}, not DONE. Close it anyway?")
    from plateau_bridge.review.closing import EVIDENCE, PATCH, close_with_evidence

    archive = close_with_evidence(chosen, None, presence)
    say(f"Closed. The archive is {relative(chosen.root, archive)}.")
    if (archive / PATCH).exists():
        say(f"Its {PATCH} has what changed, and its {EVIDENCE} is for a pull request.")


def _choose_session(root: Path, given: str | None, only: Host | None) -> str:
    """A session's whole id, or nothing for the next one."""
    hosts = {each.id: host_named(each.host) for each in tracked_sessions(root)}
    known = [name for name, host in hosts.items() if only in (None, host)]
    if given is None:
        found = [session.id for session in live_sessions(root) if session.id in known]
    elif given.lower() == _NEXT:
        return ""
    elif not given.strip():
        raise PlateauError("the session's id is empty", fix="give an id, or `next`")
    elif given.strip().lower() in _NO_IDS:
        raise PlateauError(f"{given.strip()} is not a session's id", fix="give an id, or `next`")
    else:
        found = [given] if given in known else [name for name in known if is_named_by(name, given)]
        if not found and only and any(is_named_by(name, given) for name in hosts):
            raise PlateauError(f"session {given} is not one of {only.title}'s", fix="drop --host")
        if not found:
            warn(f"no hook has seen a session {given} here, so this must be its whole id")
            return given
    if len(found) > 1:
        are_mixed = len({hosts[name] for name in found}) > 1
        named = (name + f" ({hosts[name].name})" * are_mixed for name in found[:5])
        fix = f"choose with --session: {', '.join(named)} or next"
        raise PlateauError(f"it could be any of {len(found)} sessions", fix=fix)
    return found[0] if found else ""
