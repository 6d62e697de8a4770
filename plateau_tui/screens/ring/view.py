"""Shared memory: what waits for a person, and everything that its screen shows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from plateau_bridge.ring.candidates import Candidate, candidates
from plateau_bridge.ring.destination import find_destination
from plateau_bridge.ring.recall import Remembered, remembered, unchecked
from plateau_bridge.ring.records import is_vouched, read_received, records_stamp
from plateau_bridge.ring.uses import day_of
from plateau_core.errors import PlateauError, Problem
from plateau_core.text import clip
from plateau_tui.runtime.section import Need, Section, Trigger, ViewScope


class DisputesSection(Section[tuple[str, ...]]):
    """The label of each entry that contradicts another."""

    wakes_on = Trigger.STATE
    _stamp: object = None
    _labels: tuple[str, ...] = ()

    def load(self, scope: ViewScope) -> tuple[str, ...]:
        # Every hook wakes us, and comparing the entries is the costly part.
        stamp = records_stamp(scope.root), day_of(scope.clock())
        if stamp != self._stamp:
            found = unchecked(scope.root, read_received(scope.root), scope.clock())
            self._labels = tuple(each.entry.label for each in found if each.rivals)
            self._stamp = stamp
        return self._labels

    def needs(self, view: tuple[str, ...]) -> Iterable[Need]:
        if view:
            yield Need(f"{len(view)} shared entries disagree: {clip(view[0], 200)}", "ring", 65)


@dataclass(frozen=True)
class RingView:
    entries: tuple[Remembered, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    address: str = ""
    held: str = ""  # why the destination is unclear
    vouched: bool = False
    synced: float = 0.0
    failure: str = ""
    skipped: tuple[Problem, ...] = ()


class RingSection(Section[RingView]):
    wakes_on = Trigger.STATE | Trigger.STORE | Trigger.SOURCE | Trigger.TASK
    on_demand = True

    def load(self, scope: ViewScope) -> RingView:
        root, now = scope.root, scope.clock()
        entries = tuple(remembered(root, now))
        offered = tuple(candidates(root, now, scope.task_id))
        try:
            destination = find_destination(root)
        except PlateauError as error:
            return RingView(entries, offered, held=str(error.problem.relative_to(root)))
        if destination is None:
            return RingView(entries, offered)
        ring = read_received(root)
        return RingView(
            entries,
            offered,
            destination.address,
            vouched=is_vouched(root, destination),
            synced=ring.time if ring.audience == destination.audience else 0.0,
            failure=ring.failure,
            skipped=ring.problems,
        )
