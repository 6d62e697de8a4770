"""A summary of one PlanGate folder: what it says, what it holds, and where the two disagree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes, read_json
from plateau_core.plangate.approval import ApprovalFile, BindingName, read_approval
from plateau_core.plangate.contents import declared_mode
from plateau_core.plangate.folders import looks_finished
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.phases import Phase, mode_of, phase_of
from plateau_core.plangate.position import Documents, Position, Statement
from plateau_core.text import clip

_PROSE_APPROVAL = re.compile(r"(?im)^#{1,6} C-3 Gate[:：] ?\**((?:AUTONOMOUS )?APPROVED)")


@dataclass(frozen=True)
class FolderSurvey:
    """`earliest` is the phase that the folder's files show to have been reached."""

    mode: str
    approval: ApprovalFile
    binding: BindingName
    c4: str
    earliest: Phase
    wrong_phases: tuple[str, ...]
    other_contradictions: tuple[str, ...]

    @property
    def contradictions(self) -> tuple[str, ...]:
        return self.wrong_phases + self.other_contradictions


def survey_folder(documents: Documents, position: Position) -> FolderSurvey:
    folder = documents.folder
    approval = read_approval(folder)
    binding = approval.binding(_plan_bytes(folder))
    modes = _stated_modes(documents, position)
    mode = next(iter(modes.values()), "")
    earliest, evidence = _earliest_phase(folder, approval)
    others = list(_approval_contradictions(documents, approval, binding, mode))
    if len(set(modes.values())) > 1:
        others.append("the mode is " + ", but ".join(f"{m} in {f}" for f, m in modes.items()))
    wrong_phases = tuple(_phase_contradictions(position, earliest, evidence))
    return FolderSurvey(mode, approval, binding, _c4(folder), earliest, wrong_phases, tuple(others))


def _plan_bytes(folder: Path) -> bytes | None:
    with suppress(PlateauError):
        return read_bytes(folder / "plan.md")
    return None


def _stated_modes(documents: Documents, position: Position) -> dict[str, str]:
    modes = {"plan.md": declared_mode(documents.text("plan.md"))}
    for statement in position.all_of(PositionField.MODE):
        modes.setdefault(statement.file, mode_of(statement.text))
    return {file: mode for file, mode in modes.items() if mode}


def _earliest_phase(folder: Path, approval: ApprovalFile) -> tuple[Phase, str]:
    if looks_finished(folder):
        return Phase.VERIFY, "handoff.md exists"
    if approval.binding(_plan_bytes(folder)) == "bound":
        return Phase.EXEC, "the plan is approved"
    if (folder / "plan.md").is_file():
        return Phase.PLAN, "plan.md exists"
    return Phase.REQUIREMENTS, ""


def _phase_contradictions(position: Position, earliest: Phase, evidence: str) -> Iterator[str]:
    stated = [
        (statement, phase)
        for statement in position.all_of(PositionField.PHASE)
        if (phase := phase_of(statement.text))
    ]
    for statement, phase in stated:
        if phase.is_before(earliest):
            yield f"{_quote(statement)}, but {evidence}"
        elif phase is not stated[0][1]:
            yield f"{_quote(statement)}, but {_quote(stated[0][0])}"


def _quote(statement: Statement) -> str:
    words = re.split("[（(]", statement.text, maxsplit=1)[0] or statement.text
    return f'{statement.file}:{statement.line} says "{clip(words, 28)}"'


def _approval_contradictions(
    documents: Documents, approval: ApprovalFile, binding: BindingName, mode: str
) -> Iterator[str]:
    prose = _PROSE_APPROVAL.search(documents.text("status.md"))
    if prose and binding == "unapproved":
        yield f"status.md says {prose[1]}, but prose is not approval ({approval.describe()})"
    if looks_finished(documents.folder) and binding != "bound" and mode != "ultra-light":
        yield f"handoff.md reports the task complete, but the plan is {binding}"


def _c4(folder: Path) -> str:
    """The recorded PR review. It is only ever shown: the review itself is given on the PR."""
    for name in ("c4-approval.json", "c4.json"):
        try:
            record = read_json(folder / "approvals" / name)
        except PlateauError:
            return f"{name} is unreadable"
        if isinstance(record, dict):
            verdict = f"{record.get('c4_status', 'no status')} by {record.get('approved_by')}"
            return clip(verdict, 120)
    return ""
