"""Which lines of a written plan are its steps, among the context and the detail around them."""

from __future__ import annotations

import re
from collections.abc import Callable

from plateau_core.plan.markdown import PlanLine

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_NUMBERED_HEADING = re.compile(r"(?i)(#{2,6} +|\*\*)(?:(?:step|phase|part|task) +\d|\d+[.):])")
_BACKGROUND = re.compile(
    r"(?i)context|background|overview|summary|problem|notes?|risks|assumptions|out of scope"
    r"|non-goals|open questions|alternatives(?: considered)?"
    r"|(?:critical|key|affected) files|files(?: to .*| changed| modified)?"
)
_VERIFICATION = re.compile(r"(?i)verif(?:y|ication)(?: steps| plan)?|validation|test(?:ing| plan)")


def steps_of(lines: list[PlanLine], names_a_check: Callable[[PlanLine], bool]) -> list[PlanLine]:
    """The checkboxes; else the steps of the work, then the checks that verify it."""
    checking = _under(lines, _VERIFICATION)
    if any(line.boxed and line.number not in checking for line in lines):
        return [line for line in lines if line.boxed]
    aside = checking | _under(lines, _BACKGROUND)
    if work := _outline([line for line in lines if line.number not in aside]):
        checks = (line for line in lines if line.number in checking)
        return work + [line for line in checks if line.boxed or names_a_check(line)]
    return [line for line in lines if line.boxed] or _outline(lines) or lines[:1]


def _under(lines: list[PlanLine], titles: re.Pattern[str]) -> set[int]:
    """The numbers of the lines in sections with such a title, subsections included."""
    numbers, depth = set(), 0
    for line in lines:
        if (heading := _HEADING.match(line.text)) and not 0 < depth < len(heading[1]):
            level = len(heading[1])
            depth = level if level > 1 and titles.fullmatch(heading[2].strip(" :*")) else 0
        if depth:
            numbers.add(line.number)
    return numbers


def _outline(lines: list[PlanLine]) -> list[PlanLine]:
    """Numbered headings, else the outermost numbered items, else any, else the sections."""
    marks = [
        (found[1].strip(), line)
        for line in lines
        if not line.is_item and (found := _NUMBERED_HEADING.match(line.text))
    ]
    if marks:
        return [line for mark, line in marks if mark == marks[0][0]]
    items = [line for line in lines if line.bulleted]
    margin = min((line.indent for line in items), default=0)
    outermost = [line for line in items if line.indent == margin]
    numbered = [line for line in outermost if line.numbered]
    parts = [line for line in lines if line.text.startswith("### ")]
    sections = [line for line in lines if line.text.startswith("## ")]
    return numbered or outermost or (parts if len(sections) < 2 else []) or sections
