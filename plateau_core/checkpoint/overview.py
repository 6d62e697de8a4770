"""Every task in one line: for the picker and `plateau tasks`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from plateau_core.checkpoint.decisions import DecisionLog, read_decision_log
from plateau_core.checkpoint.draft import goal_of
from plateau_core.checkpoint.freshness import Freshness, freshness_of, gaps_of
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.errors import Problem
from plateau_core.plangate.labels import PositionField
from plateau_core.tasks.model import State
from plateau_core.tasks.task import Task, current_task, list_tasks
from plateau_core.text import counted


@dataclass(frozen=True)
class Overview:
    task_info: TaskInfo
    freshness: Freshness
    log: DecisionLog
    summary: str
    is_current: bool = False

    @property
    def task(self) -> Task:
        return self.task_info.task

    @property
    def stated_phase(self) -> str:
        """As the files word it, right or wrong."""
        return self.task_info.position.text(PositionField.PHASE)

    @property
    def phase(self) -> str:
        """The stated phase in the workflow's own word."""
        phase = self.task_info.position.phase
        return phase.short if phase else "other" if self.stated_phase else ""

    @property
    def contradictions(self) -> tuple[str, ...]:
        return self.task_info.survey.contradictions if self.task_info.survey else ()

    @property
    def gaps(self) -> tuple[str, ...]:
        return gaps_of(self.task_info, self.freshness)

    @property
    def problems(self) -> tuple[Problem, ...]:
        in_log = (problem.relative_to(self.task.root) for problem in self.log.problems)
        return (*self.task_info.problems, *in_log)

    def details(self) -> list[tuple[str, str]]:
        """Labels and values, for a person."""
        status, survey = self.task_info.status, self.task_info.survey
        rows = [
            ("state", f"{status.label}, {'not ' if self.gaps else ''}resumable"),
            ("proof", status.reason if status.state is State.DONE else ""),
            ("phase", self.stated_phase or "not stated"),
            *(("contradiction", words) for words in self.contradictions),
            ("checkpoint", self._freshness_less_contradictions()),
            ("binding", status.binding.value),
            ("C-3", survey.approval.describe() if survey else ""),
            ("C-4", (survey.c4 or "no record; it is given on the pull request") if survey else ""),
            ("mode", self.task_info.mode),
            ("goal", self.summary),
            *(("next action", words) for words in self.task_info.position.next_action[:3]),
            ("decision log", counted(self.log.lines, "line") if self.log.lines else ""),
        ]
        return [(label, value) for label, value in rows if value]

    def _freshness_less_contradictions(self) -> str:
        reasons = [why for why in self.freshness.reasons if why not in self.contradictions]
        return str(replace(self.freshness, reasons=tuple(reasons)))

    def as_json(self) -> dict[str, object]:
        status, survey = self.task_info.status, self.task_info.survey
        return {
            **status.summary_json(),
            "current": self.is_current,
            "phase": self.phase or None,
            "stated_phase": self.stated_phase or None,
            "mode": self.task_info.mode or None,
            "freshness": self.freshness.state,
            "resumable": not self.gaps,
            "gaps": list(self.gaps),
            "contradictions": list(self.contradictions),
            "c3": survey.approval.describe() if survey else None,
            "c4": (survey and survey.c4) or None,
            "decision_lines": self.log.lines,
            "problems": [problem.as_json() for problem in self.problems],
        }


def overview_of(task: Task, now: float, is_current: bool = False) -> Overview:
    task_info = look_at(task)
    log = read_decision_log(task.folder)
    contents = task_info.contents
    stated = contents.goal or task_info.position.text(PositionField.SUMMARY) or contents.title
    # The signal's goal is the project's one task's, not that of every PlanGate task.
    summary = stated if task.is_plangate else goal_of(task_info)
    return Overview(task_info, freshness_of(task_info, now), log, summary, is_current)


def all_overviews(root: Path, now: float, task_id: str | None = None) -> list[Overview]:
    current = current_task(root, task_id)
    return [overview_of(task, now, task == current) for task in list_tasks(root)]
