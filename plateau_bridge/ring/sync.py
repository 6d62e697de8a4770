"""One sync: fetch the ring, write our folder on top, push; again if someone got there first."""

from __future__ import annotations

import random
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_bridge.ledger.ledger import current_ledger, save_team_rows
from plateau_bridge.ledger.row import LedgerRow
from plateau_bridge.ring.destination import Destination
from plateau_bridge.ring.layout import RingContents, Share, files_of, read_contents
from plateau_bridge.ring.outgoing import Outgoing, difference, held_of, own_share
from plateau_bridge.ring.records import (
    Received,
    is_vouched,
    read_membership,
    read_received,
    write_received,
)
from plateau_bridge.ring.remote import Remote, SyncFailed, open_remote
from plateau_core.authority.storage import DamagedRecord, record_lock
from plateau_core.errors import PlateauError, Problem
from plateau_core.text import counted

_ATTEMPTS = 12


@dataclass(frozen=True)
class Synced:
    sent: Outgoing
    members: int  # the others
    rows: int
    entries: int
    problems: tuple[Problem, ...]

    @property
    def summary(self) -> str:
        sent = f"Sent {self.sent.summary}."
        if not self.members:
            return f"{sent} Nobody else has synced this project yet."
        rows, entries = counted(self.rows, "ledger row"), counted(self.entries, "entry", "entries")
        return f"{sent} The ring has {rows} and {entries} from {counted(self.members, 'other')}."


def preview(root: Path, destination: Destination, now: float) -> Outgoing:
    """What would leave, going by the last sync."""
    ring = _last_seen(root, destination)
    return difference(own_share(root, destination, current_ledger(root).own, ring, now), ring.held)


def first_sync_notice(destination: Destination) -> list[str]:
    """What a person agrees to, beyond the data that is shown."""
    notice = ["From now on anyone here, an agent included, may sync to it without asking."]
    if destination.key:
        notice.append(f"It will be sent the token in ${destination.key}.")
    if destination.transport == "file":
        notice.append("Git runs that repository's own hooks as you.")
    return notice


def sync(
    root: Path, destination: Destination, now: float, cancel: threading.Event | None = None
) -> Synced:
    if not is_vouched(root, destination):
        raise PlateauError(
            "the first sync to a remote needs a person",
            file=destination.address,
            fix="a person must run `plateau sync` in a terminal of their own",
        )
    with record_lock(root, "ring"):
        try:
            exchange = _Exchange(root, destination, now)
            with open_remote(destination, f"plateau {exchange.member[:8]}", cancel) as remote:
                return exchange.run(remote)
        except PlateauError as error:
            write_received(root, replace(_last_seen(root), failure=error.problem.message))
            raise


def _last_seen(root: Path, destination: Destination | None = None) -> Received:
    try:
        ring = read_received(root)
    except DamagedRecord:
        return Received()  # only a copy of the ring, which a sync replaces
    return ring if destination is None or ring.audience == destination.audience else Received()


class _Exchange:
    def __init__(self, root: Path, destination: Destination, now: float) -> None:
        self.member = read_membership(root).member
        self._root, self._destination, self._now = root, destination, now
        self._ledger = current_ledger(root)

    def run(self, remote: Remote) -> Synced:
        tip = remote.fetch()
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._attempt(remote, tip)
            except SyncFailed as failure:
                time.sleep(random.uniform(0, 0.05 * attempt))
                tried, tip = tip, remote.fetch()
                if tip == tried and "cannot lock ref" not in str(failure):
                    raise  # nobody else pushed, so it was a refusal
        return self._attempt(remote, tip)

    def _attempt(self, remote: Remote, tip: str | None) -> Synced:
        contents = read_contents(remote, tip, self._destination, self.member, self._now)
        before = contents.shares.get(self.member, Share())
        others = [share for member, share in contents.shares.items() if member != self.member]
        their_rows = [row for share in others for row in share.rows]
        ring = self._keep(contents, others, before, their_rows)

        # Rows that were pruned here stay in the ring.
        rows = [*before.rows, *self._ledger.own]
        share = own_share(self._root, self._destination, rows, ring, self._now)
        sent = difference(share, ring.held)
        files = files_of(share, self._destination, self.member)
        if commit := remote.commit(tip, files, f"Sync {sent.summary}"):
            remote.push(commit)
            write_received(self._root, replace(ring, held=held_of(share)))
        problems = (*self._ledger.problems, *ring.problems)
        return Synced(sent, len(others), len(their_rows), len(ring.entries), problems)

    def _keep(
        self, contents: RingContents, others: list[Share], ours: Share, their_rows: list[LedgerRow]
    ) -> Received:
        """Store what arrived, which is of use even if the push then fails."""
        entries = {entry.id: entry for share in others for entry in share.entries}
        ring = Received(
            self._destination.address,
            self._destination.audience,
            self._now,
            tuple(entries.values()),
            contents.uses,
            held_of(ours),
            tuple(contents.problems),
        )
        save_team_rows(self._root, their_rows)
        write_received(self._root, ring)
        return ring
