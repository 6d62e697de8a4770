"""Proof in words: its progress, its verdict, its findings and the changes that it must clear."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Content

from plateau_core.proof.model import Finding
from plateau_core.tasks.model import State, TaskStatus
from plateau_tui import look
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import key_hint, line, lines, marked, text

if TYPE_CHECKING:
    from plateau_core.protected.baseline import ProtectedChange


def progress(question: str) -> Content:
    return marked(look.RUNNING, ("Proving: ", f"bold {look.INFO}"), line(question))


def verdict(status: TaskStatus) -> Content:
    """The evidence, or the doubt, and what was never asked."""
    mark = look.PASS if status.is_proven else look.ALERT
    first = marked(mark, (f"{status.label}: ", f"bold {mark.tone}"), line(status.reason))
    return lines([first, *_unreached(status)])


def _unreached(status: TaskStatus) -> Iterator[Content]:
    for question in status.experiments.unreached if status.experiments else ():
        yield marked(look.UNRUN, line(f"not reached: {question}", look.MUTED))


def place_of(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line else finding.file


def finding_row(finding: Finding) -> ListRow:
    name = marked(look.ALERT, line(PurePosixPath(place_of(finding)).name or finding.message))
    return ListRow(finding, name, line(finding.kind.replace("-", " "), look.WARN))


def finding_line(finding: Finding) -> Content:
    place = text(line(place_of(finding), look.WARN), " ") if finding.file else ""
    return marked(look.ALERT, place, line(finding.message))


def finding_detail(finding: Finding) -> Content:
    return lines([line(finding.message), key_hint("enter", "see the lines")])


def change_row(change: ProtectedChange, status: TaskStatus) -> ListRow:
    mark = look.ALERT if status.state is State.REVIEW else look.UNRUN
    name = marked(mark, line(change.path))
    return ListRow(("protected", change.path), name, text((change.kind, mark.tone)))


def change_detail(status: TaskStatus) -> Content:
    if status.state is State.REVIEW:
        why = line(f"Protected: {status.reason}.", look.MUTED)
    else:
        why = line("Protected. It needs nobody until the gates pass.", look.MUTED)
    return lines([why, key_hint("enter", "see the diff")])
