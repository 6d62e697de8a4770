"""The probes' spending cap. The book is in the authority record, which no clone can supply.

A probe's highest possible cost is set aside, under a lock, before it starts. One that is killed
never settles, and so stays charged in full.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace

from plateau_core.authority.storage import (
    read_record,
    record_lock,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import StrPath

CAP_KEY = "lab.probe_budget_usd"
_FILE = "probes.json"


@dataclass(frozen=True)
class Book:
    charges: dict[str, float] = field(default_factory=dict)  # dollars, by probe
    overrun: float = 1.0  # the most that a cost has exceeded our price list, as a factor
    trouble: str = ""  # why the last probe did not run or was not answered

    @property
    def spent(self) -> float:
        return sum(self.charges.values())


def read_book(root: StrPath) -> Book:
    book = read_record(
        record_path(root, _FILE),
        lambda data: Book(
            {probe: float(usd) for probe, usd in data["charges"].items()},
            float(data["overrun"]),
            str(data["trouble"]),
        ),
    )
    return book or Book()


def reserve(root: StrPath, probe: str, most_usd: float, budget: float) -> bool:
    """Whether this probe may run: it has not yet, and its highest cost fits in what is left."""
    with record_lock(root, "probes"):
        book = read_book(root)
        if probe in book.charges:
            return False
        needed = most_usd * book.overrun
        if book.spent + needed > budget:
            trouble = (
                f"the next could cost ${needed:.2f}, more than the cap leaves; raise {CAP_KEY}"
            )
            _save(root, replace(book, trouble=trouble))
            return False
        _save(root, replace(book, charges=book.charges | {probe: needed}))
        return True


def settle(root: StrPath, probe: str, most_usd: float, cost: float | None, trouble: str) -> None:
    """Charge what it cost, or keep the whole reserve if that is not known."""
    with record_lock(root, "probes"):
        book = replace(read_book(root), trouble=trouble)
        if cost is not None:
            overrun = max(book.overrun, cost / most_usd)
            book = replace(book, charges=book.charges | {probe: cost}, overrun=overrun)
        _save(root, book)


def note_trouble(root: StrPath, trouble: str) -> None:
    with record_lock(root, "probes"):
        _save(root, replace(read_book(root), trouble=trouble))


def _save(root: StrPath, book: Book) -> None:
    write_record(writable_record_path(root, _FILE), asdict(book))
