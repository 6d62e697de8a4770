"""Spending a budget of characters on the working set: most chance for each character first."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from plateau_bridge.memory.layout import LONGEST_NAMES, call_line, file_lines, folder_of
from plateau_bridge.memory.working_set import FILE, WorkingItem

Selected = tuple[WorkingItem, list[str]]
_LIKELY_FILES = 40  # these share the cost of their folders' lines


class _Offer(NamedTuple):
    density: float  # chance for each character
    position: int  # of the entry
    name: str  # empty for the entry's own line


def select(
    entries: list[WorkingItem], budget: int, older_than: int = 0, quota: float = 0
) -> list[Selected]:
    """What fits, in order. Of the opened files in it, `quota` were last met by `older_than`."""
    costs = _Costs(entries)
    offers = [
        offer
        for position, entry in enumerate(entries)
        for offer in _offers(position, entry, costs.likely(position))
    ]
    offers.sort(key=lambda offer: -offer.density)
    chosen = costs.fill(offers, budget)
    opened = [at for at, entry in enumerate(entries) if entry.uses and entry.kind == FILE]
    older = [at for at in opened if entries[at].receipt <= older_than]
    reserved = older[: round(quota * len(chosen.keys() & opened))]
    if any(position not in chosen for position in reserved):
        chosen = costs.fill([_Offer(0.0, position, "") for position in reserved] + offers, budget)
    return [(entries[position], chosen[position]) for position in sorted(chosen)]


def _offers(position: int, entry: WorkingItem, size: float) -> list[_Offer]:
    """Its line, at the most that it can give for each character with its first names; then each."""
    worth = sorted(((p / (len(name) + 1), name) for name, p in entry.names.items()), reverse=True)
    chance = entry.chance
    for density, name in worth:
        if density <= chance / size:
            break
        chance, size = chance + entry.names[name], size + len(name) + 1
    best = chance / size
    names = (_Offer(min(density, best), position, name) for density, name in worth)
    return [_Offer(best, position, ""), *names]


class _Costs:
    """What `layout` will spend on each line, with its line break."""

    def __init__(self, entries: list[WorkingItem]) -> None:
        self._folders = [folder_of(each) if each.kind == FILE else "" for each in entries]
        self._lines = [
            len(file_lines(each, [])[0] if each.kind == FILE else call_line(each)) + 1
            for each in entries
        ]
        self._sharers = Counter(self._folders[:_LIKELY_FILES])

    def likely(self, position: int) -> float:
        folder = self._folders[position]
        return self._lines[position] + len(folder) / math.sqrt(self._sharers[folder] or 1)

    def fill(self, offers: list[_Offer], budget: int) -> dict[int, list[str]]:
        chosen: dict[int, list[str]] = {}
        widths: dict[int, int] = {}  # of the names on each entry's last line
        lines: Counter[str] = Counter()  # under each folder
        for _, position, name in offers:
            if bool(name) != (position in chosen):
                continue
            folder = self._folders[position]
            is_new_line = not name or widths[position] > LONGEST_NAMES
            width = 0 if is_new_line else widths[position]
            cost = len(name) + 1 + (width == 0) if name else 0  # the first brings the colon
            if is_new_line:
                # A folder's second line gives it a line of its own, and indents both.
                extra = {0: len(folder), 1: 3}.get(lines[folder], 1) if folder else 0
                cost += self._lines[position] + extra
            if cost <= budget:
                budget -= cost
                lines[folder] += is_new_line
                widths[position] = width + (len(name) + 1 if name else 0)
                chosen.setdefault(position, []).extend([name] if name else [])
        return chosen
