"""From a mission to a draft: a read-only worker surveys and plans, and a person approves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from plateau_core.agency.audit import text_field
from plateau_core.agency.job import Job, Step
from plateau_core.agency.model import Ending, Item, Outcome, RunState, Verdict
from plateau_core.agency.progress import Progress
from plateau_core.agency.worker import Access, Assignment, Reply
from plateau_core.errors import PlateauError
from plateau_core.files import write_atomic
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.plan.model import EXIT_ZERO, Row
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.signal.model import Signal
from plateau_core.signal.store import MAX_TEXT_CHARS, add_goal, inspect_signal
from plateau_core.tasks.journal import journal
from plateau_core.tasks.task import Task, write_plan
from plateau_core.text import clip, counted, one_line, plain

ANSWER: Mapping[str, Any] = {
    "type": "object",
    "required": ["recon", "rows"],
    "properties": {
        "recon": text_field("Markdown: what you read and saw, the end state, and what is unknown."),
        "rows": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["action", "gate"],
                "properties": {
                    "action": text_field("One piece of work, clear to a worker that starts fresh."),
                    "deliverable": text_field("The exact paths that it writes."),
                    "gate": text_field("One shell line that exits 0 only when the work is done."),
                    "expect": text_field("Text that the gate must also print, or empty."),
                },
            },
        },
    },
}

_TASK = """\
Survey this repository and draft a plan for the mission below. You cannot edit or run anything.
Write a few rows, in order; they will be numbered T1, T2 and so on. Each goes to a fresh worker.
A row that needs an earlier one names it in its action, as in "after T1".
A gate must fail now and pass only when its row is done. Prefer the repository's own test runner,
and name any test that a row adds or changes in its deliverable. A person reads the plan first.

Mission: """


def check_no_plan(task: Task) -> None:
    if (task.read_plan() or b"").strip():
        fix = "run it with `plateau run`, or put it away with `plateau close`"
        raise PlateauError("there is a plan already", file=task.plan_path, fix=fix)


class MissionJob(Job):
    def __init__(self, task: Task, mission: str) -> None:
        super().__init__(task.root)
        self._task, self._mission = task, redact(mission)

    def items(self) -> Sequence[Item]:
        return [Item("draft", "mission")]

    def first_signal(self) -> Signal:
        return inspect_signal(self.root).signal

    def assign(self, step: Step) -> Assignment:
        return Assignment(step.prompt(_TASK + self._mission), self.root, Access.READ, ANSWER)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        drafts = map(as_mapping, as_list(reply.answer.get("rows")))
        rows = [_row(number, draft) for number, draft in enumerate(drafts, 1)]
        goal = clip(self._mission, MAX_TEXT_CHARS)
        text = "\n".join([f"# PLAN: {goal}", "", *(row.as_text() for row in rows), ""])
        plan, recon = self._task.parse(text), as_text(reply.answer.get("recon")).strip()
        if plan.problems:
            return Verdict(Outcome.REJECTED, f"the plan does not parse: {plan.problems[0].message}")
        if not plan.rows or not recon:
            return Verdict(
                Outcome.REJECTED, "it needs both a recon and at least one row with a gate"
            )
        if self._task.read_plan() != text.encode():  # a killed driver may have written it already
            check_no_plan(self._task)
            write_atomic(self._task.writable("TASK.md"), f"{self._mission}\n")
            write_atomic(self._task.writable("RECON.md"), f"{plain(redact(recon))}\n")
            write_plan(self._task, text)
        add_goal(self.root, goal)
        return Verdict(Outcome.GATED, f"drafted {counted(len(rows), 'row')}")

    def finish(self, progress: Progress, ending: Ending) -> Ending:
        if ending.state is not RunState.FINISHED:
            return ending
        entry = progress.entries["draft"]
        if entry.status != "covered":
            return Ending(RunState.BLOCKED, f"no plan was drafted: {entry.failures[-1]}")
        journal(self._task, "PLAN", "a worker drafted the plan", next_step="a person approves it")
        path = relative(self.root, self._task.plan_path)
        return Ending(RunState.FINISHED, f"drafted {path}; read it, then `plateau approve`")


def _row(number: int, draft: Mapping[str, Any]) -> Row:
    def field(key: str) -> str:
        return one_line(redact(as_text(draft.get(key))))

    action, deliverable = (field(key).replace("|", "/") for key in ("action", "deliverable"))
    return Row(f"T{number}", action, deliverable, field("gate"), field("expect") or EXIT_ZERO)
