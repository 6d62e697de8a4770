"""What `quick.sh` needs to serve a session's calls, and the receipts that it leaves for later.

A session has a folder beside the authority records, where the guard lets no agent write. In it,
a pass for each call event names the files that decide whether Python is needed; the script looks
at those itself each time, so arming needs to withdraw nothing. A ticket stands for a hook that
still runs in the background, and its time is when the call began or ended. On the hook path.
"""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.hook_events import TICKET_OPTION, HookEvent
from plateau_bridge.sessions.hook_log import firing_path
from plateau_core.files import file_stamp, modified_at, names_in, read_bytes, remove, write_atomic
from plateau_core.root import authority_home

_TICKET = "ticket."
_TICKET_SECONDS = 3.0  # after which its process is taken to have been killed
_POLL_SECONDS = 0.003
_KEPT_SECONDS = 24 * 3600


def renew_passes(event: HookEvent) -> None:
    """At a start and a prompt too, so that a session's first call finds them."""
    if not (folder := _folder(event)):
        return
    if event.kind == kinds.SESSION_START:
        _forget_silent_sessions()
    for name, each in host_named(event.host).hooks.EVENTS.items():
        path = os.path.join(folder, name)
        if event.name == name or event.kind in (kinds.SESSION_START, kinds.PROMPT):
            if each.kind == kinds.AFTER_CALL:
                _issue(path, _after_a_call(event, each))
            elif each.kind == kinds.BEFORE_CALL and each.inputs:
                _issue(path, _before_a_call(event, name, each))


def _after_a_call(event: HookEvent, host_event: kinds.HostEvent) -> list[str]:
    if not host_event.watch:
        return ["after 1", "", "", ""]
    if not (stamp := file_stamp(event.transcript)):
        return []
    return ["after 1", host_event.watch, event.transcript, str(stamp[-1] + 1)]


def _before_a_call(event: HookEvent, name: str, host_event: kinds.HostEvent) -> list[str]:
    from plateau_bridge.hooks.checks import checkout_of
    from plateau_bridge.hooks.effects import suspect_pattern
    from plateau_core.authority.arming import arming_path
    from plateau_core.checks.calls import approval_path, turn_path
    from plateau_core.gates.agent_calls import calls_path

    root, inputs = event.root, host_event.inputs.items()
    tools = ";".join(f"{tool},{each.key},{each.holds},{each.folder_key}" for tool, each in inputs)
    fired = firing_path(root, event.host, name)
    places = [event.cwd, root, os.path.realpath(authority_home()), fired]
    turn = turn_path(checkout_of(event), event.session)
    records = [arming_path(root), approval_path(root), turn, calls_path(root)]
    return ["before 1", *places, *records, *_while_held(event), tools, suspect_pattern()]


def _while_held(event: HookEvent) -> tuple[str, str]:
    """The plan's path and hash, once a copy that has that hash is kept, with the guarded files."""
    from plateau_core.authority.arming import read_arming

    arming = read_arming(event.root)
    if arming and arming.session == event.session:
        from plateau_bridge.hooks.guard import hosts_files
        from plateau_core.plan.binding import plan_hash

        plan, settings = (
            read_bytes(arming.plan_path),
            hosts_files(event.root, host_named(event.host)),
        )
        if plan and plan_hash(plan, arming.exact_bytes) == arming.plan_hash:
            _issue(os.path.join(_folder(event), "settings"), list(dict.fromkeys(settings)))
            _keep(os.path.join(_folder(event), "plan"), plan)
            return arming.plan_path, arming.plan_hash
    return "no plan", "no hash"


def _issue(path: str, lines: list[str]) -> None:
    data = os.fsencode("\n".join([*lines, ""]))
    if not lines or data.count(b"\n") != len(lines):
        remove(path)
    else:
        _keep(path, data)


def _keep(path: str, data: bytes) -> None:
    if data != read_bytes(path):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_atomic(path, data, 0o600)


def ticket_of(event: HookEvent) -> str:
    """The path of the ticket that this hook was started with, if any."""
    number, folder = event.option(TICKET_OPTION), _folder(event)
    return os.path.join(folder, _TICKET + number) if folder and number.isdecimal() else ""


def copies_of(event: HookEvent, ticket: str = "") -> dict[str, str]:
    """By its real path, where each file that a call was about to write has been copied."""
    ticket = ticket or ticket_of(event)
    prefix = os.path.join(_folder(event), f"copy.{ticket.rpartition('.')[2]}.")
    paths = os.fsdecode((ticket and read_bytes(ticket)) or b"").split("\n")
    return {path: f"{prefix}{number}" for number, path in enumerate(paths, 1) if path}


def tidy_up(event: HookEvent) -> None:
    """If the reply after the next call has something to say, that call gets no pass."""
    paths = [*event.copies.values(), ticket_of(event)]
    if event.is_owed and (folder := _folder(event)):
        names = host_named(event.host).event_names(kinds.AFTER_CALL)
        paths += [os.path.join(folder, name) for name in names]
    for path in paths:
        remove(path)


def unnoted_calls(event: HookEvent) -> list[tuple[float, dict[str, str]]]:
    """When each began, with its copies, of the calls that a killed process was to have noted."""
    folder = _folder(event)
    tickets = (os.path.join(folder, name) for name in names_in(folder) if name.startswith(_TICKET))
    begun = (ticket for ticket in tickets if read_bytes(ticket))  # One after a call is empty.
    return [(time_of(ticket), copies_of(event, ticket)) for ticket in begun]


def await_receipts(event: HookEvent) -> None:
    """Until the calls that ended before this event are recorded, so that order is kept."""
    folder, own_ticket, now = _folder(event), ticket_of(event), time.time()
    names = (name for name in names_in(folder) if name.startswith(_TICKET))
    own = (modified_at(own_ticket) or 0.0, own_ticket) if own_ticket else (float("inf"), "")
    for path in [os.path.join(folder, name) for name in names]:
        if (at := modified_at(path)) and (at, path) < own:
            while os.path.exists(path) and time.time() < min(at, now) + _TICKET_SECONDS:
                time.sleep(_POLL_SECONDS)


def time_of(ticket: str) -> float:
    """Just before the ticket, since a file of the same time may be a later call's. 0 if gone."""
    return (at := modified_at(ticket) or 0.0) and at - 1e-6


def forget_passes(event: HookEvent) -> None:
    if folder := _folder(event):
        _remove_folder(folder)


def _forget_silent_sessions() -> None:
    """Those that were killed, and so never ended."""
    for session in names_in(_passes_home()):
        folder = os.path.join(_passes_home(), session)
        if time.time() - (modified_at(folder) or 0) > _KEPT_SECONDS:
            _remove_folder(folder)


def _remove_folder(folder: str) -> None:
    if os.path.isdir(folder):
        from shutil import rmtree

        rmtree(folder, ignore_errors=True)


def _folder(event: HookEvent) -> str:
    """Empty for a session whose id is no plain file name, which then always waits for Python."""
    letters = event.session.replace("-", "").replace("_", "")
    is_plain = letters.isascii() and letters.isalnum()
    return os.path.join(_passes_home(), event.session) if is_plain else ""


def _passes_home() -> str:
    return os.path.join(authority_home(), "passes")
