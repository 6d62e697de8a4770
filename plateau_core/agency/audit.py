"""The audit: a read-only worker for each source file, and only findings whose quotes hold."""

from __future__ import annotations

import re
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from plateau_core.agency.backlog import list_backlog, tracked_files
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.findings import AuditFinding, QuotedLine, why_unfounded
from plateau_core.agency.job import Job, Step
from plateau_core.agency.model import TIERS, Item, Outcome, Verdict
from plateau_core.agency.progress import ItemProgress, Progress
from plateau_core.agency.worker import Access, Assignment, Reply
from plateau_core.files import hash_file
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.root import relative
from plateau_core.signal.model import Fact, Measurement, Signal
from plateau_core.text import clip

_MAX_EVIDENCE = 8
_LOCATION = re.compile(r"(.{1,1000}?):L?(\d{1,9})(?:[-:]L?\d{1,9})?", re.DOTALL)


def text_field(description: str) -> dict[str, str]:
    return {"type": "string", "description": description}


CARRY = text_field("One line for the next worker, or empty.")
ANSWER: Mapping[str, Any] = {
    "type": "object",
    "required": ["class", "evidence"],
    "properties": {
        "class": {"type": "string", "enum": ["audit", "fix", "trivial", "blocked"]},
        "clean": {"type": "boolean", "description": "True if the file has no real defect."},
        "finding": text_field("The defect and its consequence, or why you are blocked."),
        "recommendation": text_field("The smallest change that would put it right."),
        "pattern_key": text_field("A short name for this kind of defect, such as sql-injection."),
        "evidence": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["location", "observed"],
                "properties": {
                    "check": text_field("What you were looking for."),
                    "location": text_field("path:line, from the top of the repository."),
                    "observed": text_field("The code on that line, copied exactly. No comment."),
                },
            },
        },
        "edited_files": {"type": "array", "items": {"type": "string"}},
        "carry": CARRY,
    },
}

TASK = """\
Audit the file {file} (risk tier: {tier}). Read it, and whatever it calls if you need to.
Report its one most serious real defect: security, data loss or wrong results, and not style.
Cite each piece of evidence as path:line and copy the code on that line exactly. Every quote is
checked against the file, and one that does not match discards the whole answer.
If there is no such defect, set clean to true and cite a line of this file that you checked."""


class AuditJob(Job):
    def __init__(self, root: Path, options: AuditOptions) -> None:
        super().__init__(root)
        self.options = options
        self.sources = root  # the files that quotes are checked against
        self.tracked = frozenset(tracked_files(root, options.commit))
        self._entries: Collection[ItemProgress] = ()

    def items(self) -> Sequence[Item]:
        files = (name for name in self.tracked if name.startswith(self.options.within))
        return list_backlog(self.sources, files, self.options.config)

    def first_signal(self) -> Signal:
        return Signal(open_goals=("audit this repository, riskiest files first",))

    def start(self, progress: Progress) -> None:
        self._entries = progress.entries.values()

    def survey(self, progress: Progress, cancel: threading.Event) -> Mapping[str, Verdict]:
        inherited = Verdict(Outcome.GATED, "covered by the run that this one continues")
        return dict.fromkeys(progress.entries.keys() & self.options.covered, inherited)

    def assign(self, step: Step) -> Assignment:
        prompt = step.prompt(audit_task(step.item) + '\nYou cannot edit. Use the class "audit".')
        return Assignment(prompt, self.root, Access.READ, ANSWER, step.item.file)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        return self.weigh(step.item, reply.answer, self.root)

    def weigh(self, item: Item, answer: Mapping[str, Any], folder: Path) -> Verdict:
        """The verdict on what a worker in `folder` reported."""
        text = as_text(answer.get("finding")).strip()
        if answer.get("class") == "blocked":
            return Verdict(Outcome.QUARANTINED, f"the worker is blocked: {text or 'no reason'}")
        rows = [as_mapping(row) for row in as_list(answer.get("evidence"))[:_MAX_EVIDENCE]]
        try:
            cited = [self._cite(row, folder) for row in rows]
        except ValueError as error:
            return Verdict(Outcome.REJECTED, str(error))
        lessons = (as_text(answer.get("carry")),)
        if answer.get("clean") is True:
            if all(file != item.file for file, _ in cited):
                return Verdict(
                    Outcome.REJECTED, f"it calls {item.file} clean but cites no line of it"
                )
            return Verdict(Outcome.GATED, "clean", lessons=lessons)
        if not text or not cited:
            return Verdict(Outcome.REJECTED, "neither clean nor a finding with evidence")
        file, first = cited[0]
        # The same kind of defect in another file is another defect.
        key = f"{clip(as_text(answer.get('pattern_key')) or first.location, 80)}:{file}"
        verdict = Verdict(Outcome.DUPLICATE, clip(text, 200), pattern_key=key)
        if any(entry.pattern_key == key for entry in self._entries):
            return verdict
        evidence = tuple(row for _, row in cited)
        claim = f"reported at {first.location}: {clip(text, 140)}"
        return replace(
            verdict,
            outcome=Outcome.FOUND,
            lessons=lessons,
            facts=(Fact(claim, Measurement(file, hash_file(self.sources / file) or "")),),
            finding=AuditFinding(text, evidence, as_text(answer.get("recommendation"))),
        )

    def _cite(self, row: Mapping[str, Any], folder: Path) -> tuple[str, QuotedLine]:
        file, line = parse_location(folder, as_text(row.get("location")))
        quote = as_text(row.get("observed"))
        if file not in self.tracked:
            raise ValueError(f"{clip(file, 120)} is not a tracked file")
        if reason := why_unfounded(self.sources, file, line, quote):
            raise ValueError(reason)
        return file, QuotedLine(f"{file}:{line}", quote)


def parse_location(folder: Path, location: str) -> tuple[str, int]:
    """The file and line of `path:line`, as a worker in `folder` wrote it."""
    match = _LOCATION.fullmatch(location.strip())
    if match is None:
        raise ValueError(f'the location "{clip(location, 80)}" is not path:line')
    return relative(folder, match[1]).removeprefix("./"), int(match[2])


def audit_task(item: Item) -> str:
    return TASK.format(file=item.file, tier=TIERS[item.tier])
