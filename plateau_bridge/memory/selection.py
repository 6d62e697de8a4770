"""Spending a budget of characters on the working set: most chance for each character first."""

from __future__ import annotations

from dataclasses import dataclass, field

from plateau_bridge.memory.lines import ASKED_FOR, index_line
from plateau_bridge.memory.working_set import WorkingItem

NAMES_A_LINE = 24  # more than this go on another line with the file, so that each can be read


@dataclass
class Selected:
    entry: WorkingItem
    names: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        entry = self.entry
        names = sorted(self.names, key=lambda name: name not in entry.defined)
        parts = [
            names[start : start + NAMES_A_LINE] for start in range(0, len(names), NAMES_A_LINE)
        ]
        first, *others = parts or [[]]
        subject = f"{entry.kind} {entry.subject}"
        outcome = entry.outcome + (", changed since" if entry.is_refreshed else "")
        head = index_line(
            entry.receipt,
            subject,
            outcome,
            self._detail(first),
            uses=entry.uses,
            freshness=entry.freshness,
            marks=(ASKED_FOR,) if entry.is_asked_for else (),
        )
        more = (
            index_line(
                entry.receipt, subject, "also", self._detail(part), freshness=entry.freshness
            )
            for part in others
        )
        return [head, *more]

    def _detail(self, names: list[str]) -> str:
        defined = ", ".join(name for name in names if name in self.entry.defined)
        used = ", ".join(name for name in names if name not in self.entry.defined)
        return "; ".join(filter(None, (defined and f"defines {defined}", used and f"has {used}")))

    @property
    def size(self) -> int:
        return sum(len(line) + 1 for line in self.lines())


def select(
    entries: list[WorkingItem], budget: int, older_than: int = 0, quota: float = 0
) -> list[Selected]:
    """What fits, in order. Of the opened files in it, `quota` were last met by `older_than`."""
    offers = sorted(
        (offer for position, entry in enumerate(entries) for offer in _offers(position, entry)),
        key=lambda offer: -offer[0],
    )
    chosen = _fill(entries, offers, budget)
    opened = [at for at, entry in enumerate(entries) if entry.uses and entry.kind == "file"]
    older = [at for at in opened if entries[at].receipt <= older_than]
    reserved = older[: round(quota * len(chosen.keys() & opened))]
    if any(position not in chosen for position in reserved):
        chosen = _fill(entries, [(0.0, position, "") for position in reserved] + offers, budget)
    return [chosen[position] for position in sorted(chosen)]


def _offers(position: int, entry: WorkingItem) -> list[tuple[float, int, str]]:
    """(chance a character, entry, name) for its first line and for each name, best first."""
    worth = sorted(((p / (len(name) + 2), name) for name, p in entry.names.items()), reverse=True)
    bare = Selected(entry).size
    ceiling = _best_density(entry.chance, bare, worth[:NAMES_A_LINE])
    offers = [(ceiling, position, "")]
    for rank, (density, name) in enumerate(worth):
        if rank and rank % NAMES_A_LINE == 0:
            ceiling = min(offers[-1][0], _best_density(0, bare, worth[rank : rank + NAMES_A_LINE]))
        offers.append((min(density, ceiling), position, name))
    return offers


def _best_density(chance: float, size: int, worth: list[tuple[float, str]]) -> float:
    """The most that a line can give for each character: its first names share its cost."""
    for density, name in worth:
        if density <= chance / size:
            break
        chance, size = chance + density * (len(name) + 2), size + len(name) + 2
    return chance / size


def _fill(
    entries: list[WorkingItem], offers: list[tuple[float, int, str]], budget: int
) -> dict[int, Selected]:
    chosen: dict[int, Selected] = {}
    sizes: dict[int, int] = {}
    for _, position, name in offers:
        choice = chosen.get(position)
        if (
            bool(name) != (choice is not None)
            or budget < len(name or entries[position].subject) + 2
        ):
            continue
        grown = Selected(entries[position], [*choice.names, name] if choice else [])
        cost = grown.size - sizes.get(position, 0)
        if cost <= budget:
            chosen[position], sizes[position] = grown, sizes.get(position, 0) + cost
            budget -= cost
    return chosen
