"""A run's stored progress: nothing changes it without being on disk first."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace

from plateau_core.agency.findings import AuditFinding, QuotedLine
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Job
from plateau_core.agency.log import OpenStep, StepLog
from plateau_core.agency.model import Outcome, RunSpec, Verdict
from plateau_core.agency.progress import Event, Progress, Record, Spent, Started, Surveyed
from plateau_core.agency.reports import Reports
from plateau_core.agency.worker import Fault, Reply
from plateau_core.redact import redact
from plateau_core.signal.bound import shorten_lesson
from plateau_core.signal.gate import gate
from plateau_core.text import clip, plain

MAX_FEEDBACK_CHARS = 3000


class RunStore:
    """Opening them replays the run so far."""

    def __init__(self, run: RunFolder, spec: RunSpec, job: Job) -> None:
        self._job, self._attempts = job, spec.budget.attempts
        self._log = StepLog(run)
        self.progress = Progress.of(job.items(), job.first_signal())
        self._reports = Reports(run, spec, self.progress, str(job.root))
        self.open = {step.number: step for step in self._log.open_steps()}
        for event in self._log.events():
            self.progress.apply(event)
            if isinstance(event, Record):
                self._reports.replay(event)
                if event.step in self.open:
                    self._close(self.open[event.step])
        for step in list(self.open.values()):
            if step.reply is None or step.item.id not in self.progress.entries:
                self._close(step)  # its item is still pending, and will be picked again
        self._reports.rebuild()
        self._enter(Started(time.time()))
        self._reports.checkpoint()

    def begin(self, item_id: str) -> OpenStep:
        number = max([self.progress.last_step, *self.open]) + 1
        step = self.open[number] = OpenStep(number, self.progress.entries[item_id].item)
        self._log.keep(step)
        return step

    def charge(self, usd: float) -> None:
        if usd:
            self._enter(Spent(usd))

    def keep_reply(self, step: OpenStep, reply: Reply) -> None:
        step.reply = reply
        self._log.keep(step)

    def record(self, step: OpenStep, verdict: Verdict, elapsed: float) -> Record:
        reply = step.reply or Reply()
        record = Record(
            step.number,
            step.item,
            self._admit(step.item.id, self._stamped(step, verdict)),
            time=round(time.time(), 3),
            elapsed=round(elapsed, 3),
            prompt_tokens=step.prompt_tokens,
            worker_tokens=reply.tokens,
            usage=reply.usage,
            cost_usd=reply.cost_usd,
            outage=reply.fault is Fault.UNAVAILABLE,
            denied=sorted({clip(redact(tool), 80) for tool in reply.denied}),
        )
        self._enter(record)
        self._close(step)
        self._reports.add(record)
        self._reports.checkpoint()
        return record

    def surveyed(self, verdicts: Mapping[str, Verdict]) -> None:
        under_way = {step.item.id for step in self.open.values()}
        for item_id, verdict in verdicts.items():
            entry = self.progress.entries[item_id]
            settled = "covered" if verdict.outcome.covers else "quarantined"
            if item_id not in under_way and entry.status != settled:
                counts = entry.status == "covered"
                self._enter(Surveyed(item_id, self._admit(item_id, verdict, counts)))
        self._reports.checkpoint()

    def _enter(self, event: Event) -> None:
        self._log.append(event)
        self.progress.apply(event)

    def _close(self, step: OpenStep) -> None:
        self._log.close(step)
        del self.open[step.number]

    def _stamped(self, step: OpenStep, verdict: Verdict) -> Verdict:
        if verdict.finding is None:
            return verdict
        finding = replace(verdict.finding, step=step.number, item=step.item.id, tier=step.item.tier)
        return replace(verdict, finding=_redacted(finding))

    def _admit(self, item_id: str, verdict: Verdict, counts: bool = True) -> Verdict:
        """The verdict as it is kept: bounded, redacted, and with only the facts that hold."""
        outcome = verdict.outcome
        failures = len(self.progress.entries[item_id].failures) + 1
        if outcome is Outcome.REJECTED and counts and failures >= self._attempts:
            outcome = Outcome.QUARANTINED
        return replace(
            verdict,
            outcome=outcome,
            reason=clip(redact(verdict.reason), 400),
            feedback=plain(redact(verdict.feedback))[-MAX_FEEDBACK_CHARS:],
            pattern_key=clip(redact(verdict.pattern_key), 400),
            # A rejected item is tried again, and its finding is reported with the last attempt.
            finding=None if outcome is Outcome.REJECTED else verdict.finding,
            facts=gate(verdict.facts, self._job.root).admitted if outcome.covers else (),
            lessons=tuple(map(shorten_lesson, verdict.lessons)) if outcome.covers else (),
        )


def _redacted(finding: AuditFinding) -> AuditFinding:
    return replace(
        finding,
        text=clip(redact(finding.text), 1000),
        recommendation=clip(redact(finding.recommendation), 1000),
        evidence=tuple(
            QuotedLine(row.location, clip(redact(row.observed), 400)) for row in finding.evidence
        ),
    )
