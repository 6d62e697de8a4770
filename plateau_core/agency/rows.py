"""The rows of a run's files, as they are shown. Any key may be missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from plateau_core.agency.model import TIERS
from plateau_core.loose import as_list, as_mapping, as_number, as_text

_TIER_NUMBERS = {name: number for number, name in TIERS.items()}


@dataclass(frozen=True)
class Point:
    """One finished step."""

    step: int
    item: str
    outcome: str
    reason: str
    signal_tokens: int  # carried into the next step
    prompt_tokens: int
    worker_tokens: int  # read and written by the worker, and then shed
    denied: tuple[str, ...] = ()  # the tools that the worker was refused


@dataclass(frozen=True)
class Coverage:
    tier: str
    covered: int
    total: int


@dataclass(frozen=True)
class Quarantined:
    item: str
    reason: str


@dataclass(frozen=True)
class PullRequest:
    item: str
    branch: str
    url: str
    note: str  # why it is only a local commit, if it is


def read_points(
    rows: list[Mapping[str, Any]], ledger: list[Mapping[str, Any]]
) -> tuple[Point, ...]:
    reasons = {as_number(row.get("step")): row["reason"] for row in ledger if row.get("reason")}
    return tuple(
        Point(
            step=int(as_number(row.get("step"))) or position,
            item=as_text(row.get("picked_item") or row.get("item")),
            outcome=as_text(row.get("outcome")).strip(" .").lower(),
            reason=as_text(reasons.get(as_number(row.get("step")))),
            signal_tokens=int(as_number(row.get("orch_signal_tokens"))),
            prompt_tokens=int(as_number(row.get("worker_prompt_tokens"))),
            worker_tokens=int(_worker_tokens(row)),
            denied=tuple(map(as_text, as_list(row.get("denied_tools")))),
        )
        for position, row in enumerate(rows, 1)
    )


def _worker_tokens(row: Mapping[str, Any]) -> float:
    usage = as_mapping(row.get("worker_usage"))
    return (
        as_number(row.get("worker_tokens"))
        or sum(as_number(value) for key, value in usage.items() if key.endswith("_tokens"))
        or as_number(row.get("worker_input_tokens")) + as_number(row.get("worker_output_tokens"))
        or as_number(row.get("worker_prompt_tokens"))
    )


def read_coverage(items: list[Mapping[str, Any]], last: Mapping[str, Any]) -> tuple[Coverage, ...]:
    totals: Counter[str] = Counter()
    covered: Counter[str] = Counter()
    for item in filter(None, items):
        tier = TIERS.get(int(as_number(item.get("tier")))) or as_text(item.get("tier")) or "all"
        totals[tier] += 1
        covered[tier] += item.get("status") == "covered"
    if not totals:
        for tier, counts in as_mapping(last.get("coverage_by_tier")).items():
            totals[tier] = int(as_number(as_mapping(counts).get("total")))
            covered[tier] = int(as_number(as_mapping(counts).get("covered")))
    tiers = sorted(+totals, key=lambda tier: _TIER_NUMBERS.get(tier, 0))
    return tuple(Coverage(tier, covered[tier], totals[tier]) for tier in tiers)


def read_quarantined(
    items: list[Mapping[str, Any]], rows: list[Mapping[str, Any]]
) -> tuple[Quarantined, ...]:
    reasons = {as_text(row.get("id")): as_text(row.get("reason")) for row in rows}
    held = [as_text(item.get("id")) for item in items if item.get("status") == "quarantined"]
    return tuple(Quarantined(name, reasons.get(name, "")) for name in (held if items else reasons))


def read_pull_request(row: Mapping[str, Any]) -> PullRequest:
    pr = as_mapping(row["pr"])
    note = "" if pr.get("opened") else as_text(pr.get("reason") or pr.get("note")) or "not opened"
    return PullRequest(
        as_text(row.get("id")), as_text(pr.get("branch")), as_text(pr.get("url")), note
    )
