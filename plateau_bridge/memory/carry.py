"""The carry rule: which old knowledge does the current request descend from?"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

Id = TypeVar("Id", bound=Hashable)


class Placed(NamedTuple):
    """What the rule needs to know of a node."""

    turn: int
    is_knowledge: bool
    is_rederived: bool = False  # it exists only because something was forgotten


class Carry(Generic[Id]):
    def __init__(
        self,
        cutoff: int,
        needed: tuple[Id, ...],
        old: tuple[Id, ...],
        carried: tuple[Id, ...],
        rederived: int,
    ) -> None:
        self.cutoff = cutoff  # the first turn that is still in the window
        self.needed = needed  # knowledge that the turn descends from, nearest first
        self.old = old  # the part of it that has left the window
        self.carried = carried
        self.rederived = rederived

    @property
    def reachable(self) -> str:
        if not self.needed:
            return "—"
        return f"{len(self.carried)}/{len(self.old)}" if self.old else "all"


def carry(
    nodes: Mapping[Id, Placed],
    arrows: Iterable[tuple[Id, Id]],
    turn: int,
    window: int,
    *,
    enabled: bool = True,
) -> Carry[Id]:
    """Apply the rule to (parent, child) arrows. With a window of 0 turns, everything is old."""
    present = {key: node for key, node in nodes.items() if node.turn <= turn}
    parents: dict[Id, list[Id]] = {}
    for parent, child in arrows:
        if parent in present and child in present:
            parents.setdefault(child, []).append(parent)
    starts = [key for key, node in present.items() if node.turn == turn and not node.is_rederived]
    cutoff = max(1, turn - window + 1)
    needed = tuple(key for key in _ancestors(starts, parents) if present[key].is_knowledge)
    old = tuple(key for key in needed if present[key].turn < cutoff)
    rederived = sum(node.is_rederived for node in present.values())
    return Carry(cutoff, needed, old, old if enabled else (), rederived)


def _ancestors(starts: Collection[Id], parents: Mapping[Id, list[Id]]) -> list[Id]:
    reached: dict[Id, None] = {}
    queue = list(starts)
    for child in queue:
        for parent in parents.get(child, ()):
            if parent not in reached:
                reached[parent] = None
                queue.append(parent)
    return list(reached)
