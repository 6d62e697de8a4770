"""`plateau sync` and its verbs."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.ring import curation
from plateau_bridge.ring.candidates import candidates, find_candidate
from plateau_bridge.ring.destination import HOW_TO_TURN_ON, Destination, find_destination
from plateau_bridge.ring.details import entry_details
from plateau_bridge.ring.entry import PRIVATE, TEAM, SharedEntry
from plateau_bridge.ring.outgoing import Outgoing
from plateau_bridge.ring.recall import find_entry, remembered, render_recalled, unchecked
from plateau_bridge.ring.records import is_vouched, read_received, vouch
from plateau_bridge.ring.remote import SyncFailed
from plateau_bridge.ring.sync import first_sync_notice, preview, sync
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.root import relative
from plateau_core.text import counted
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    TaskOption,
    answer,
    confirm,
    project_root,
    say,
    say_json,
    warn,
)

sync_command = typer.Typer()

EntryId = Annotated[str, typer.Argument(metavar="ID", help="An entry's id, or its start.")]


@sync_command.callback(invoke_without_command=True)
def exchange(
    context: typer.Context,
    root: RootOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would leave, and contact nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Share ledger rows and promoted entries with your team. Exits 1 when the push fails."""
    if context.invoked_subcommand:
        if dry_run:
            raise PlateauError(f"--dry-run does not go with `{context.invoked_subcommand}`")
        context.default_map = {context.invoked_subcommand: {"root": root, "as_json": as_json}}
        return
    project = project_root(root)
    destination = find_destination(project)
    if destination is None:
        _report(as_json, f"private ring: off; to turn it on, {HOW_TO_TURN_ON}", state="off")
    elif dry_run:
        _dry_run(project, destination, as_json)
    else:
        if not is_vouched(project, destination):
            _vouch(project, destination, as_json)
        _sync(project, destination, as_json)


def _report(as_json: bool, text: str, **fields: object) -> None:
    if as_json:
        say_json(fields)
    else:
        say(text)


def _dry_run(root: Path, destination: Destination, as_json: bool) -> None:
    outgoing, vouched = preview(root, destination, time.time()), is_vouched(root, destination)
    lines = [
        f"Would send {outgoing.summary} to {destination.address}",
        *(f"row {json.dumps(row.as_json())}" for row in outgoing.rows),
        *_curated(outgoing),
        *([] if vouched else ["The first sync to this remote needs a person."]),
    ]
    facts = {"remote": destination.address, "vouched": vouched, "outgoing": outgoing.as_json()}
    _report(as_json, "\n".join(lines), state="dry-run", **facts)


def _curated(outgoing: Outgoing) -> list[str]:
    return [
        *(f"entry {entry.id}\n{_described(entry)}" for entry in outgoing.entries),
        *(f"removal {key} {label}" for key, label in outgoing.removed.items()),
        *(f"use {key} {day}" for key, day in outgoing.uses.items()),
    ]


def _described(entry: SharedEntry) -> str:
    return "\n".join(f"  {name:<11}{value}" for name, value in entry_details(entry))


def _vouch(root: Path, destination: Destination, as_json: bool) -> None:
    try:
        presence = prove_presence()
    except PlateauError as error:
        raise PlateauError(f"this is the first sync to {destination.address}: {error}") from error
    if as_json:
        raise PlateauError("the first sync to a remote asks a question", fix="leave out --json")
    outgoing = preview(root, destination, time.time())
    say(f"This is the first sync to {destination.address}")
    say(f"It sends {outgoing.summary}. Rows hold only counts; --dry-run shows each in full.")
    say("\n".join([*_curated(outgoing), *first_sync_notice(destination)]))
    confirm("Sync to it?")
    vouch(root, destination, presence)


def _sync(root: Path, destination: Destination, as_json: bool) -> None:
    now = time.time()
    try:
        synced = sync(root, destination, now)
    except SyncFailed as failure:
        warn(failure.problem)
        if as_json:
            say_json({"state": "failed", "remote": destination.address, "error": str(failure)})
        answer(False)
    for problem in synced.problems:
        warn(problem.relative_to(root))
    disputed = [each.entry.id for each in unchecked(root, read_received(root), now) if each.rivals]
    flag = f"\n{len(disputed)} entries contradict each other; see `plateau sync list`."
    _report(
        as_json,
        synced.summary + (flag if disputed else ""),
        state="synced",
        remote=destination.address,
        outgoing=synced.sent.as_json(),
        others={"members": synced.members, "rows": synced.rows, "entries": synced.entries},
        contradicting=disputed,
        problems=[problem.as_json() for problem in synced.problems],
    )


@sync_command.command("list")
def list_entries(root: RootOption = None, as_json: JsonOption = False) -> None:
    """Show shared memory, each entry with its source and re-checked now."""
    found = remembered(project_root(root), time.time())
    if as_json:
        say_json([each.as_json() for each in found])
    else:
        say(render_recalled(found) or "No entries. `plateau sync candidates` suggests some.")


@sync_command.command("candidates")
def list_candidates(
    root: RootOption = None, task: TaskOption = None, as_json: JsonOption = False
) -> None:
    """Show the fixes, decisions, procedures and passed gates that a person could promote."""
    found = candidates(project_root(root), time.time(), task)
    if as_json:
        say_json([each.as_json() for each in found])
        return
    lines = (f"{each.id} {each.kind} {each.label}" for each in found)
    say("\n".join(lines) or "No candidates. They come from sessions; try `plateau import`.")


@sync_command.command()
def promote(
    candidate_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="A candidate; without one, give --text.")
    ] = None,
    text: Annotated[str, typer.Option("--text", help="The entry, in your words.")] = "",
    about: Annotated[
        str | None, typer.Option("--about", metavar="TEXT", help="The question that it answers.")
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--file", help="A file that it rests on.")
    ] = None,
    gate: Annotated[str, typer.Option("--gate", metavar="ID", help="A gate that passed.")] = "",
    private: Annotated[bool, typer.Option("--private", help="Keep it on this machine.")] = False,
    root: RootOption = None,
    task: TaskOption = None,
) -> None:
    """Make an entry of shared memory. A person only."""
    presence, project, now = prove_presence(), project_root(root), time.time()
    start = find_candidate(project, candidate_id, now, task) if candidate_id else curation.WRITTEN
    paths = [relative(project, os.path.realpath((root or Path()) / file)) for file in files or ()]
    candidate = curation.amended(project, start, text=text, subject=about, files=paths, gate=gate)
    proposal = curation.propose(project, candidate, PRIVATE if private else TEAM, now, task)
    say(f"{_described(proposal.entry)}\n{proposal.reach}")
    confirm("Promote it?")
    curation.promote(project, proposal, presence)
    say(f"Promoted as {proposal.entry.id}.")


@sync_command.command()
def withdraw(entry_id: EntryId, root: RootOption = None) -> None:
    """Take back an entry of yours. A person only."""
    presence, project = prove_presence(), project_root(root)
    found = find_entry(remembered(project, time.time()), entry_id)
    curation.require_own(found)
    say(found.render())
    confirm("Withdraw it?")
    curation.withdraw(project, found, presence)
    in_ring = found.entry.id in read_received(project).held.entries
    say("Withdrawn." + " The next sync takes it out of the ring." * in_ring)


@sync_command.command()
def settle(
    entry_id: EntryId,
    both: Annotated[bool, typer.Option("--both", help="They do not really disagree.")] = False,
    root: RootOption = None,
) -> None:
    """Rule that an entry holds over those that it contradicts. A person only."""
    presence, project = prove_presence(), project_root(root)
    everything = remembered(project, time.time())
    found = find_entry(everything, entry_id)
    curation.require_rivals(found)
    for key in (found.entry.id, *found.rivals):
        say(find_entry(everything, key).render())
    others = counted(len(found.rivals), "other")
    confirm(f"Does {found.entry.id} hold {'beside' if both else 'over'} the {others}?")
    curation.settle(project, found, presence, both=both)
    say("Settled for this checkout. Every entry stays.")
