"""Starting a fresh session with a handoff. The old conversation stays behind."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.handoff.archive import save_copy
from plateau_bridge.handoff.model import Handoff
from plateau_bridge.handoff.recheck import task_of
from plateau_bridge.handoff.stage import stage
from plateau_bridge.handoff.tickets import issue_ticket
from plateau_bridge.handoff.waiting import RESUME_VARIABLE, TICKET_VARIABLE
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.registry import LAUNCHING, Host, hosts_with
from plateau_bridge.install.program import hook_command, init_command
from plateau_bridge.install.register import hooks_installed, in_words
from plateau_bridge.model.hook_events import SWITCH
from plateau_bridge.sessions.hosts import host_of
from plateau_core.authority.arming import is_armed
from plateau_core.errors import PlateauError
from plateau_core.presence import Presence
from plateau_core.processes import run_process

_NO_TICKET = "staged"
# A new pane has the tmux server's environment. These decide what it runs and finds.
_FOR_A_PANE = ("PATH", "XDG_STATE_HOME", RESUME_VARIABLE, TICKET_VARIABLE)


@dataclass(frozen=True)
class Launch:
    root: Path
    command: tuple[str, ...]
    env: Mapping[str, str]
    host: Host
    warning: str = ""  # what the person must settle in the new session for the handoff to reach it


def prepare_launch(
    root: Path,
    handoff: Handoff,
    flags: Sequence[str] = (),
    *,
    host: Host | None = None,
    headless: bool = False,
    presence: Presence | None = None,
) -> Launch:
    """Of `host`, else of the old session's.

    A person who changes the host stages the handoff, so the old session's arming goes with it.
    """
    own = host_of(root, handoff.session)
    host = host or own
    find_program(host.name)
    # A host asks for trust as it starts, and a staged handoff waits until it is given.
    can_wait = presence and host is not own and not headless and host.setup.registrations(root)
    warning = ""
    for obstacle in host.setup.obstacles(root)[:1]:
        if not can_wait:
            cause = f"{obstacle.message}, so a new session could not receive the handoff"
            fix = "change that, or copy the handoff instead"
            raise PlateauError(cause, file=obstacle.file, fix=fix)
        warning = f"{in_words(root, obstacle)}; the handoff stays staged until that is settled"
    start_hook = "" if warning or hooks_installed(root, host) else hook_command(host)
    command = host.launching.session_command(flags, headless, start_hook)
    ticket = _NO_TICKET
    if presence and host is not own:
        if start_hook and is_armed(root):
            cause = f"{host.title} has no hooks here, so the gatekeeper could not hold it"
            raise PlateauError(cause, fix=f"run `{init_command(host)}`")
        stage(task_of(root, handoff), handoff, presence, time.time(), host)
    else:
        save_copy(root, handoff)
        ticket = issue_ticket(root, handoff, host)
    dropped = {SWITCH, *_session_identity()}
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    env |= {TICKET_VARIABLE: ticket, RESUME_VARIABLE: handoff.session}
    return Launch(root, tuple(command), env, host, warning)


def _session_identity() -> list[str]:
    """Of every host: we may be running inside one, and starting another."""
    hosts = hosts_with(LAUNCHING)
    return sorted({name for host in hosts for name in host.launching.SESSION_IDENTITY})


def in_tmux() -> bool:
    return bool(os.environ.get("TMUX"))


def open_in_tmux(launch: Launch) -> None:
    """In a new pane, under the one that we run in."""
    unset = [word for name in _session_identity() for word in ("-u", name)]
    passed = (*_FOR_A_PANE, *launch.host.launching.CONFIG_VARIABLES)
    variables = [f"{name}={launch.env[name]}" for name in passed if name in launch.env]
    command = shlex.join(["env", *unset, *variables, *launch.command])
    beside = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    folder = str(launch.root).replace("#", "##")  # tmux expands formats in it
    split = ["tmux", "split-window", *beside, "-c", folder, command]
    finished = run_process(split, cwd=launch.root, timeout=10)
    if finished.exit_code:
        raise PlateauError(f"tmux could not open a pane ({finished.stderr.strip()})")
