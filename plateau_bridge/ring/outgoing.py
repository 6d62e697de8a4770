"""What a sync would send. Working it out contacts nothing and writes nothing to the ring."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.ledger.row import LedgerRow
from plateau_bridge.ring.destination import Destination
from plateau_bridge.ring.entry import TEAM, SharedEntry, digest
from plateau_bridge.ring.layout import Share
from plateau_bridge.ring.records import Held, Received, read_promotions
from plateau_bridge.ring.uses import Ageing, latest
from plateau_core.text import counted

_MOST_ROWS = 10_000


@dataclass(frozen=True)
class Outgoing:
    """The difference between our share and what the ring holds of ours."""

    rows: tuple[LedgerRow, ...]
    entries: tuple[SharedEntry, ...]
    removed: Mapping[str, str]  # withdrawn or aged out: each label, by id
    uses: Mapping[str, str]

    @property
    def summary(self) -> str:
        counts = (
            (len(self.rows), "ledger row", ""),
            (len(self.entries), "entry", "entries"),
            (len(self.removed), "removal", ""),
            (len(self.uses), "date of use", "dates of use"),
        )
        return ", ".join(counted(*count) for count in counts if count[0]) or "nothing new"

    def as_json(self) -> dict[str, object]:
        return {
            "rows": [row.as_json() for row in self.rows],
            "entries": [entry.as_json() for entry in self.entries],
            "removed": list(self.removed),
            "uses": dict(self.uses),
        }


def own_share(
    root: Path, destination: Destination, rows: Iterable[LedgerRow], ring: Received, now: float
) -> Share:
    """Our whole folder. Only what was promoted for this very audience is in it."""
    ageing = Ageing(root, ring.uses, now)
    entries = [
        promotion.entry
        for promotion in read_promotions(root)
        if promotion.entry.visibility == TEAM
        and promotion.audience == destination.audience
        and ageing.keeps(promotion.entry)
    ]
    in_ring = {entry.id for entry in (*entries, *ring.entries)}
    uses = latest(ring.held.uses, ageing.own_uses)
    return Share(_newest(rows), entries, {key: day for key, day in uses.items() if key in in_ring})


def _newest(rows: Iterable[LedgerRow]) -> list[LedgerRow]:
    """One copy of each: the one that ended later, and on a tie the later in `rows`."""
    by_id = {row.id: row for row in sorted(rows, key=lambda row: row.ended)}
    return sorted(by_id.values(), key=lambda row: (row.started, row.id))[-_MOST_ROWS:]


def held_of(share: Share) -> Held:
    rows = {row.id: _digest_of(row) for row in share.rows}
    return Held(rows, {entry.id: entry.label for entry in share.entries}, share.uses)


def difference(share: Share, held: Held) -> Outgoing:
    kept = {entry.id for entry in share.entries}
    return Outgoing(
        tuple(row for row in share.rows if held.rows.get(row.id) != _digest_of(row)),
        tuple(entry for entry in share.entries if entry.id not in held.entries),
        {key: label for key, label in held.entries.items() if key not in kept},
        {key: day for key, day in share.uses.items() if held.uses.get(key) != day},
    )


def _digest_of(row: LedgerRow) -> str:
    return digest(row.as_json(), 12)
