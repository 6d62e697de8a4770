"""Where a run stands: a fold over its events, the same whether they are new or replayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plateau_core.agency.model import Item, Outcome, Verdict
from plateau_core.signal.bound import carry
from plateau_core.signal.model import Signal

MAX_SIGNAL_CHARS = 4000


@dataclass(frozen=True)
class Record:
    """A finished step."""

    step: int
    item: Item
    verdict: Verdict
    time: float = 0.0
    elapsed: float = 0.0
    prompt_tokens: int = 0
    worker_tokens: int = 0
    usage: Mapping[str, Any] | None = None
    cost_usd: float = 0.0
    outage: bool = False  # no worker could be reached, so a resume tries the item again
    denied: Sequence[str] = ()  # the tools that its worker was refused


@dataclass(frozen=True)
class Surveyed:
    """An item was measured without a worker."""

    item: str
    verdict: Verdict


@dataclass(frozen=True)
class Spent:
    usd: float


@dataclass(frozen=True)
class Started:
    time: float


Event = Record | Surveyed | Spent | Started


@dataclass
class ItemProgress:
    """An item and what has become of it."""

    item: Item
    status: str = "pending"  # or covered, quarantined
    failures: tuple[str, ...] = ()
    feedback: str = ""
    pattern_key: str = ""
    covered_at: int | None = None
    outage: bool = False


@dataclass
class Progress:
    entries: dict[str, ItemProgress]
    signal: Signal = field(default_factory=Signal)
    last_step: int = 0
    steps: int = 0
    starts: int = 0
    first_start: float = 0.0
    elapsed: float = 0.0
    usd: float = 0.0
    stalled_steps: int = 0
    outages: int = 0
    findings: int = 0
    fixes: int = 0
    pull_requests: int = 0
    totals: Counter[int] = field(default_factory=Counter)  # items, by tier
    covered: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, items: Iterable[Item], signal: Signal) -> Progress:
        entries = {item.id: ItemProgress(item) for item in items}
        totals = Counter(entry.item.tier for entry in entries.values())
        return cls(entries, carry(signal, max_chars=MAX_SIGNAL_CHARS).signal, totals=totals)

    def having(self, status: str) -> Iterator[ItemProgress]:
        return (entry for entry in self.entries.values() if entry.status == status)

    def apply(self, event: Event) -> None:
        match event:
            case Spent():
                self.usd += event.usd
            case Started():
                self._start(event.time)
            case Surveyed() if event.item in self.entries:
                entry = self.entries[event.item]
                # Work that has not been tried yet has not failed; work that came undone has.
                self._settle(entry, event.verdict, failed=entry.status == "covered")
            case Record():
                self._finish(event)

    def _start(self, time: float) -> None:
        self.starts += 1
        self.first_start = self.first_start or time
        self.stalled_steps = self.outages = 0
        for entry in self.having("quarantined"):
            if entry.outage:
                entry.status, entry.failures, entry.outage = "pending", entry.failures[:-1], False

    def _finish(self, record: Record) -> None:
        verdict = record.verdict
        self.steps += 1
        self.last_step = max(self.last_step, record.step)
        self.elapsed = record.elapsed
        self.outages = self.outages + 1 if record.outage else 0
        self.stalled_steps = 0 if verdict.outcome.covers else self.stalled_steps + 1
        self.findings += verdict.outcome is Outcome.FOUND
        self.fixes += verdict.pull_request is not None
        self.pull_requests += bool(verdict.pull_request and verdict.pull_request.get("opened"))
        if verdict.outcome.covers:
            carried = carry(self.signal, verdict.facts, verdict.lessons, max_chars=MAX_SIGNAL_CHARS)
            self.signal = carried.signal
        # The backlog is listed afresh on each resume, and may have lost the item since.
        if entry := self.entries.get(record.item.id):
            self._settle(entry, verdict, failed=True)
            entry.outage = record.outage
            entry.covered_at = record.step if verdict.outcome.covers else None

    def _settle(self, entry: ItemProgress, verdict: Verdict, failed: bool) -> None:
        covers = verdict.outcome.covers
        self.covered[entry.item.tier] += covers - (entry.status == "covered")
        if covers:
            entry.status, entry.feedback, entry.pattern_key = "covered", "", verdict.pattern_key
            return
        entry.status = "pending" if verdict.outcome is Outcome.REJECTED else "quarantined"
        entry.feedback = "\n".join(filter(None, [verdict.reason, verdict.feedback]))
        entry.failures += (verdict.reason,) * failed
