"""The original's run files. All are derived from the step log, and rebuilt from it on a resume."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from plateau_core.agency.findings import render_finding
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import TIERS, Outcome, RunSpec
from plateau_core.agency.progress import ItemProgress, Progress, Record
from plateau_core.files import append_line, write_atomic, write_json
from plateau_core.loose import as_number
from plateau_core.signal.gate import Grounded
from plateau_core.signal.render import render_signal
from plateau_core.text import estimate_tokens


class Reports:
    def __init__(self, run: RunFolder, spec: RunSpec, progress: Progress, repo: str) -> None:
        self._run, self._spec, self._progress, self._repo = run, spec, progress, repo
        self._replayed: defaultdict[str, list[str]] = defaultdict(list)

    def replay(self, record: Record) -> None:
        for name, line in self._lines(record):
            self._replayed[name].append(line + "\n")

    def rebuild(self) -> None:
        """Replace whatever a killed driver left half written with what was replayed."""
        while self._replayed:
            name, lines = self._replayed.popitem()
            write_atomic(self._run.writable(name), "".join(lines))

    def add(self, record: Record) -> None:
        for name, line in self._lines(record):
            append_line(self._run.writable(name), line)

    def checkpoint(self) -> None:
        progress, signal = self._progress, self._signal()
        coverage = self._run.writable("coverage.json")
        # A row a line: indenting is done in Python, and a large backlog is written at every step.
        rows = (json.dumps(_coverage_row(entry)) for entry in progress.entries.values())
        write_atomic(coverage, "[\n" + ",\n".join(rows) + "\n]\n")
        header = {
            "run_id": self._run.id,
            "run_start": progress.first_start,
            "resume_count": progress.starts - 1,
            "stub": self._spec.stub,
        }
        write_json(self._run.writable("signal.json"), header | signal)
        resume = {
            "mode": self._spec.kind,
            "elapsed": progress.elapsed,
            "last_step": progress.last_step,
            "signal_digest": json.dumps(signal, indent=2),
            "coverage_path": str(coverage),
            "coverage_by_tier": self._by_tier(),
            "gated_completions": progress.fixes,
            "findings_repro": progress.findings,
            "prs_open": progress.pull_requests,
            "stall": progress.stalled_steps,
        }
        write_json(self._run.writable("RESUME.json"), header | resume)

    def _lines(self, record: Record) -> Iterator[tuple[str, str]]:
        verdict, item = record.verdict, record.item
        subject = {"step": record.step, "id": item.id, "stub": self._spec.stub}
        judged = {
            "kind": item.kind,
            "tier": item.tier,
            "outcome": verdict.outcome.value,
            "pattern_key": verdict.pattern_key or None,
            "reason": verdict.reason or None,
        }
        yield "ledger.jsonl", json.dumps(subject | judged)
        if verdict.pull_request:
            yield "ledger.jsonl", json.dumps(subject | {"pr": verdict.pull_request})
        if verdict.outcome is Outcome.QUARANTINED:
            yield "quarantine.jsonl", json.dumps(subject | {"reason": verdict.reason})
        if verdict.finding:
            yield "FINDINGS.md", render_finding(verdict.finding, item.kind, self._spec.stub)
        yield "kpis.jsonl", json.dumps(self._kpis(record))

    def _kpis(self, record: Record) -> dict[str, Any]:
        progress = self._progress
        target = as_number(self._spec.options.get("target_seconds"))
        return {
            "step": record.step,
            "elapsed_s": int(record.elapsed),
            "target_met": 0 < target <= record.elapsed,
            "gated_completions": progress.fixes,
            "prs_opened": progress.pull_requests,
            "coverage_by_tier": self._by_tier(),
            "sec_coverage_pct": round(100 * progress.covered[1] / (progress.totals[1] or 1), 1),
            "findings_with_repro": progress.findings,
            "picked_item": record.item.id,
            "outcome": record.verdict.outcome.value,
            "stall_counter": progress.stalled_steps,
            "resume_count": progress.starts - 1,
            "orch_signal_tokens": estimate_tokens(render_signal(Grounded(progress.signal))),
            "worker_prompt_tokens": record.prompt_tokens,
            "worker_usage": record.usage,
            "worker_tokens": record.worker_tokens,
            "cost_usd": record.cost_usd,
            "denied_tools": record.denied,
            "ts": record.time,
            "mode": self._spec.kind,
            "stub": self._spec.stub,
        }

    def _by_tier(self) -> dict[str, dict[str, int]]:
        progress = self._progress
        return {
            TIERS.get(tier, "all"): {
                "covered": progress.covered[tier],
                "total": progress.totals[tier],
            }
            for tier in sorted({*TIERS, *progress.totals})
        }

    def _signal(self) -> dict[str, Any]:
        signal = self._progress.signal
        return {
            "stance": signal.stance,
            "open_goals": [{"id": "goal", "tier": 0, "text": goal} for goal in signal.open_goals],
            "lessons": signal.lessons,
            "pointers": {"repo": self._repo, "head": self._spec.options.get("commit") or None},
            "verified_facts": [
                {"claim": fact.claim, "file": fact.source, "sha256": fact.grounding.value}
                for fact in signal.verified_facts
                if fact.grounding
            ],
        }


def _coverage_row(entry: ItemProgress) -> dict[str, Any]:
    return {
        "id": entry.item.id,
        "kind": entry.item.kind,
        "tier": entry.item.tier,
        "file": entry.item.file,
        "status": entry.status,
        "pattern_key": entry.pattern_key or None,
        "last_gated_step": entry.covered_at,
    }
