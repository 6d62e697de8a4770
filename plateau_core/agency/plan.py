"""Running an approved plan: a worker for each open row, and that row's gate, if any, after it."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from plateau_core.agency.audit import CARRY, text_field
from plateau_core.agency.job import Job, Step
from plateau_core.agency.model import Ending, Item, Outcome, RunState, Verdict
from plateau_core.agency.progress import ItemProgress, Progress, Record
from plateau_core.agency.worker import Access, Assignment, Reply
from plateau_core.errors import PlateauError
from plateau_core.gates.result import GateRun
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.plan.model import EXIT_ZERO, Row, in_plan_order
from plateau_core.root import is_inside, relative
from plateau_core.signal.measure import measure
from plateau_core.signal.model import Fact, Signal
from plateau_core.signal.store import add_lesson
from plateau_core.tasks.blocker import report_blocker
from plateau_core.tasks.journal import journal
from plateau_core.tasks.model import GateState, TaskStatus
from plateau_core.tasks.model import State as TaskState
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task
from plateau_core.tasks.verify import verify
from plateau_core.text import clip

_MAX_FACTS = 3
_PASSED = Verdict(Outcome.GATED, "passed")
_TICKED = Verdict(Outcome.NEEDS_REVIEW, "ticked; no gate checks it")
_OPEN = Verdict(Outcome.REJECTED, "its box is not ticked")
_REFUSED = "the worker was refused"

ANSWER: Mapping[str, Any] = {
    "type": "object",
    "properties": {
        "summary": text_field("One line: what you did, or what stopped you."),
        "carry": CARRY,
        "facts": {
            "type": "array",
            "description": "Up to three things now true that later rows rely on.",
            "items": {
                "type": "object",
                "properties": {"claim": {"type": "string"}, "file": text_field("Shows it.")},
            },
        },
    },
}


def runnable_status(task: Task) -> TaskStatus:
    status = task_status(task)
    if not status.runnable or not status.gates:
        fix = "a person must approve a plan with gates first (`plateau approve`)"
        raise PlateauError(f"cannot run: {status.reason}", file=task.plan_path, fix=fix)
    return status


class PlanJob(Job):
    needs_answer = False

    def __init__(self, task: Task, signal: Signal) -> None:
        super().__init__(task.root)
        self.task, self._signal = task, signal
        status = runnable_status(task)
        rows = in_plan_order((gate.row for gate in status.gates), status.steps)
        self._rows = {row.id: row for row in rows}
        self._waits_for = _named_earlier_rows(rows)

    def items(self) -> Sequence[Item]:
        return [Item(row_id, "row") for row_id in self._rows]

    def first_signal(self) -> Signal:
        return self._signal

    def survey(self, progress: Progress, cancel: threading.Event) -> Mapping[str, Verdict]:
        """A later row can undo an earlier one, so only a gate that passes now covers its row."""
        status = runnable_status(self.task)
        gates = status.gates
        verdicts = {gate.row.id: _PASSED for gate in gates if gate.state is GateState.PASS}
        for row in status.steps:
            if row.ticked or progress.entries[row.id].status == "covered":
                verdicts[row.id] = _TICKED if row.ticked else _OPEN
        if unsure := [gate.row.id for gate in gates if gate.row.id not in verdicts]:
            results = verify(self.task, unsure, cancel=cancel).results
            verdicts |= {result.id: _verdict(result) for result in results}
        return {row_id: verdicts[row_id] for row_id in self._rows if row_id in verdicts}

    def is_ready(self, item: Item, progress: Progress) -> bool:
        """Steps keep the plan's order, since no gate would catch one that was done too early."""
        entries, row = progress.entries, self._rows[item.id]
        stuck = {entry.item.id for entry in progress.having("quarantined")}
        for name, needs in self._waits_for.items():
            if needs & stuck:
                stuck.add(name)
        before = takewhile(lambda other: other is not row, self._rows.values())
        ahead = (other.id for other in before if other.is_step or row.is_step)
        if any(entries[name].status == "pending" and name not in stuck for name in ahead):
            return False
        return all(entries[name].status == "covered" for name in self._waits_for[item.id])

    def assign(self, step: Step) -> Assignment:
        if (blocker := runnable_status(self.task).blocker) and blocker.by_person:
            raise PlateauError(f"a person blocked the task: {blocker.why}", fix="`plateau unblock`")
        row = self._rows[step.item.id]
        # Any edit but a tick is drift, which ends the run.
        plan = relative(self.root, self.task.plan_path) if row.is_step else ""
        prompt = step.prompt(_task(row, self.task))
        return Assignment(prompt, self.root, Access.WORK, ANSWER, may_edit=plan)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        verdict = self._measure(self._rows[step.item.id], step.cancel)
        if verdict.outcome.covers:
            lessons = (as_text(reply.answer.get("carry")),)
            return replace(verdict, facts=self._facts(reply), lessons=lessons)
        summary = as_text(reply.answer.get("summary"))
        notes = [
            verdict.reason,
            reply.denied and f"{_REFUSED} {', '.join(sorted(set(reply.denied)))}",
            reply.detail,
            summary and f"the worker said: {clip(summary, 200)}",
        ]
        return replace(verdict, reason="; ".join(note for note in notes if note))

    def _measure(self, row: Row, cancel: threading.Event) -> Verdict:
        if row.is_step:
            is_open = any(each.id == row.id for each in runnable_status(self.task).open_steps)
            return _OPEN if is_open else _TICKED
        results = verify(self.task, [row.id], cancel=cancel).results
        result = next((result for result in results if result.id == row.id), None)
        return _verdict(result) if result else Verdict(Outcome.REJECTED, "its gate was interrupted")

    def recorded(self, record: Record) -> None:
        verdict, row = record.verdict, self._rows[record.item.id]
        state = "BLOCKED" if verdict.outcome is Outcome.QUARANTINED else "EXECUTE"
        journal(self.task, state, f"worker: {row.action}", verdict.reason, row=row.id)
        for lesson in filter(None, verdict.lessons):
            with suppress(PlateauError):  # the run has its own copy
                add_lesson(self.root, lesson)

    def finish(self, progress: Progress, ending: Ending) -> Ending:
        drained = ending.state is RunState.FINISHED
        # A resume tries an outage again, so until the end it blocks nothing.
        if given_up := [e for e in progress.having("quarantined") if drained or not e.outage]:
            self._report(given_up)
        if not drained:
            journal(self.task, "EXECUTE", f"run {ending.state.value}", ending.reason)
            return ending
        if task_status(self.task).gates_pass:
            verify(self.task, reuse_within=math.inf)  # No gate runs again: this takes the proof.
        status = task_status(self.task)
        journal(self.task, "VERIFY", "run ended", f"{status.label}: {status.reason}")
        state = RunState.FINISHED if status.state is TaskState.DONE else RunState.BLOCKED
        return Ending(state, f"the task is {status.label}: {status.reason}")

    def _report(self, given_up: list[ItemProgress]) -> None:
        first, names = given_up[0], ", ".join(entry.item.id for entry in given_up)
        tried = [f"{entry.item.id} -> {why}" for entry in given_up for why in entry.failures]
        kind = (
            "EXTERNAL" if first.outage else "PERMISSION" if _REFUSED in tried[0] else "CAPABILITY"
        )
        action = (
            f"read the output of `plateau verify {first.item.id}`, then fix the work or the plan"
        )
        if self._rows[first.item.id].is_step:
            action = f"do {first.item.id} yourself and tick it, or change the plan"
        report_blocker(self.task, kind, f"workers could not pass {names}", "\n".join(tried), action)

    def _facts(self, reply: Reply) -> tuple[Fact, ...]:
        facts = []
        for proposal in map(as_mapping, as_list(reply.answer.get("facts"))[:_MAX_FACTS]):
            claim, file = as_text(proposal.get("claim")), as_text(proposal.get("file"))
            with suppress(PlateauError, ValueError):
                if claim and is_inside(self.root, self.root / file):
                    facts.append(Fact(claim, measure(file, self.root)))
        return tuple(facts)


def _task(row: Row, task: Task) -> str:
    plan = relative(task.root, task.plan_path)
    expected = "" if row.expect == EXIT_ZERO else f' and prints "{row.expect}"'
    check = f"When you finish, this gate is run for you. It passes if it exits 0{expected}:\n"
    if row.is_step:
        check = (
            f"No gate checks this row. Once it is done, and only then, tick its box in {plan}: "
            "change its `[ ]` to `[x]`, and nothing else in that file."
        )
    return (
        f"Row {row.id} of the plan: {row.action}\n"
        f"Deliverable: {'not named' if row.deliverable in ('', '-') else row.deliverable}\n"
        f"If you need its context, the plan is {plan}.\n{check}{row.command}"
    )


def _verdict(result: GateRun) -> Verdict:
    if result.passed:
        return _PASSED
    reason = f"the gate failed ({result.summary})"
    return Verdict(Outcome.REJECTED, reason, feedback=result.output)


def _named_earlier_rows(rows: list[Row]) -> dict[str, set[str]]:
    """A row depends on each earlier row whose id its action names, as in "after T1"."""
    waits_for: dict[str, set[str]] = {}
    for row in rows:
        words = {word.rstrip(".-") for word in re.findall(r"[\w.-]+", row.action)}
        waits_for[row.id] = {word for word in words & waits_for.keys() if not word.isalpha()}
    return waits_for
