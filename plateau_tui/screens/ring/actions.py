"""Promoting, withdrawing and settling shared entries, and syncing."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from plateau_bridge.ring import curation
from plateau_bridge.ring import sync as syncing
from plateau_bridge.ring.candidates import Candidate
from plateau_bridge.ring.destination import HOW_TO_TURN_ON, find_destination
from plateau_bridge.ring.details import entry_details
from plateau_bridge.ring.entry import PRIVATE, TEAM, VISIBILITIES, SharedEntry
from plateau_bridge.ring.outgoing import Outgoing
from plateau_bridge.ring.recall import Remembered
from plateau_bridge.ring.records import is_vouched, vouch
from plateau_bridge.ring.uses import note_uses
from plateau_core.errors import PlateauError
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.clipboard import copy_and_tell
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.ring.drawing import pairs_of, quoted
from plateau_tui.screens.ring.screen import RingPage
from plateau_tui.widgets.dialogs.base import text_width
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.viewer import Confirm, Viewer
from plateau_tui.widgets.page import (
    details_down,
    details_up,
    if_possible,
    on_page,
)
from plateau_tui.widgets.reader import labelled
from plateau_tui.widgets.text import (
    Part,
    error_line,
    heading,
    line,
    lines,
    marked,
    text,
)

_ROWS_SHOWN = 200


def show_ring(app: Cockpit) -> None:
    app.open(RingPage())


def _selected_entry(app: Cockpit) -> Remembered:
    if found := RingPage.of(app).entry:
        return found
    raise PlateauError("select an entry first")


def _described(app: Cockpit, entry: SharedEntry) -> Part:
    return labelled(pairs_of(entry_details(entry)), text_width(app.size.width))


async def promote(app: Cockpit) -> None:
    if not (candidate := RingPage.of(app).candidate):
        raise PlateauError("select a candidate first", fix="or press n to write an entry")
    await _promote(app, candidate, "Promote")


async def write(app: Cockpit) -> None:
    await _promote(app, curation.WRITTEN, "A new entry")


async def _promote(app: Cockpit, start: Candidate, title: str) -> None:
    presence = app.presence()
    visibility = TEAM if RingPage.of(app).view.address else PRIVATE
    values = {"text": start.text, "about": start.subject, "gate": start.gate, "to": visibility}
    fault = None
    while answers := await app.ask(Form(title, _fields(values), intro=fault, verb="review")):
        values = answers
        try:
            proposal = await app.blocking(_proposal, app, start, values)
        except PlateauError as error:  # back to the form, with what was typed
            fault = error_line(error.problem.relative_to(app.root))
            continue
        body = lines([_described(app, proposal.entry), "", line(proposal.reach, look.STRONG)])
        if await app.ask(Confirm("Promote it?", body, "promote")):
            await app.change(curation.promote, app.root, proposal, presence)
            app.tell("Promoted. Press s to sync." if proposal.destination else "Promoted.")
        return


def _fields(values: dict[str, str]) -> list[Field]:
    return [
        Field("text", "Entry", values["text"], required=True),
        Field("about", "About", values["about"], note="the error or question that it answers"),
        Field("file", "File", values.get("file", ""), note="one more that it rests on"),
        Field("gate", "Gate", values["gate"], note="needed to say that work is complete"),
        Field("to", "Visibility", values["to"], choices=VISIBILITIES),
    ]


def _proposal(app: Cockpit, start: Candidate, values: dict[str, str]) -> curation.ProposedEntry:
    candidate = curation.amended(
        app.root,
        start,
        text=values["text"],
        subject=values["about"],
        files=[values["file"]] if values["file"] else [],
        gate=values["gate"],
    )
    return curation.propose(app.root, candidate, values["to"], app.clock(), app.scope.task_id)


async def withdraw(app: Cockpit) -> None:
    presence, found = app.presence(), _selected_entry(app)
    curation.require_own(found)
    after = "The next sync takes it out of the ring, but not out of git's history."
    body = text(line(found.entry.label), f"\n\n{after}" if found.entry.visibility == TEAM else "")
    if await app.ask(Confirm("Withdraw it?", body, "withdraw")):
        await app.change(curation.withdraw, app.root, found, presence)


async def settle(app: Cockpit) -> None:
    presence, found = app.presence(), _selected_entry(app)
    curation.require_rivals(found)
    rivals = [line(quoted(RingPage.of(app).entries[key])) for key in found.rivals]
    note = line("Every entry stays, and your ruling holds in this checkout only.", look.MUTED)
    sides: list[Part] = [
        heading("This one"),
        line(quoted(found)),
        "",
        heading("Contradicts"),
        *rivals,
    ]
    choices = {"t": "this one holds", "b": "both hold"}
    if key := await app.ask(Viewer("Which holds?", lines([*sides, "", note]), choices, "later")):
        await app.change(curation.settle, app.root, found, presence, both=key == "b")


async def copy(app: Cockpit) -> None:
    found = _selected_entry(app)
    await app.change(note_uses, app.root, [found.entry.id], app.clock())
    await copy_and_tell(app, found.render())


async def sync(app: Cockpit) -> None:
    destination = await app.blocking(find_destination, app.root)
    if destination is None:
        raise PlateauError("the ring is off", fix=HOW_TO_TURN_ON)
    presence = None if await app.blocking(is_vouched, app.root, destination) else app.presence()
    outgoing = await app.blocking(syncing.preview, app.root, destination, app.clock())
    notice = syncing.first_sync_notice(destination) if presence else []
    body = lines(
        [
            text(f"Sends {outgoing.summary} to ", line(destination.address, look.SECOND)),
            *(marked(look.ALERT, sentence) for sentence in notice),
            *_leaving(app, outgoing),
        ]
    )
    title = "The first sync to this remote" if presence else "Sync?"
    choices = {"y": "sync"} | ({"r": "see the rows"} if outgoing.rows else {})
    while (key := await app.ask(Viewer(title, body, choices, "not now"))) == "r":
        await app.ask(Viewer("Ledger rows", lines(_rows(outgoing))).add_class("-large"))
    if key != "y":
        return
    if presence:
        await app.change(vouch, app.root, destination, presence)
    app.tell("Syncing…", seconds=2)
    synced = await app.change(syncing.sync, app.root, destination, app.clock(), app.feed.stopping)
    app.tell(synced.summary)


def _leaving(app: Cockpit, outgoing: Outgoing) -> Iterator[Part]:
    for entry in outgoing.entries:
        yield from ("", _described(app, entry))
    if outgoing.removed:
        yield from ("", heading("Withdrawn or aged out"))
        yield from map(line, outgoing.removed.values())


def _rows(outgoing: Outgoing) -> Iterator[Part]:
    yield line("Counts, hashed ids and the model's name: no path or text.", look.MUTED)
    for row in outgoing.rows[:_ROWS_SHOWN]:
        yield from ("", json.dumps(row.as_json()))
    if more := len(outgoing.rows[_ROWS_SHOWN:]):
        yield from ("", f"`plateau sync --dry-run` prints {counted(more, 'more row')}.")


_PLACE = RingPage.place


def _action(run: Callable[[Cockpit], Any], key: str, label: str, does: str, footer: int) -> Action:
    verb = run.__name__
    return Action(f"ring-{verb}", key, label, does, run, _PLACE, footer, if_possible(verb))


ACTIONS = [
    _action(settle, "enter", "settle", "Rule on a contradiction", 95),
    _action(promote, "p", "promote", "Make an entry of the candidate", 90),
    _action(sync, "s", "sync", "See what would leave, and sync", 85),
    _action(write, "n", "new", "Write an entry of your own", 70),
    _action(withdraw, "x", "withdraw", "Take back an entry of yours", 60),
    _action(copy, "y", "copy", "Copy the entry, which counts as using it", 30),
    Action(
        "ring-find",
        "/",
        "filter",
        "Filter by any words",
        on_page(RingPage.start_filter),
        _PLACE,
        50,
    ),
    Action("ring-down", "J", "more", "Scroll the details down", details_down, _PLACE, 40),
    Action("ring-up", "K", "less", "Scroll the details up", details_up, _PLACE),
]
