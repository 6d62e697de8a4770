"""Which lines of a written plan are its work, among the context and the detail around them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from plateau_core.fences import Place
from plateau_core.plan.markdown import PlanLine, read_lines
from plateau_core.text import without_colour

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_NUMBERED_HEADING = re.compile(
    r"(?i)(#{2,6} +|\*\*)\W{0,3}(?:(step|phase|part|task|story|milestone|阶段|任务) *\d"
    r"|US-\d|\d+[.):])"
)
_BACKGROUND = re.compile(
    r"(?i)context|background|overview|summary|problem|goals?|notes?|risks|assumptions|references"
    r"|(?:open|key) questions|alternatives(?: considered)?"
    r"|(?:\w+ )?(?:decisions|constraints)(?: made)?"
    r"|errors(?: encountered)?|current (?:phase|state|status)|findings|dependencies.*|status"
    r"|(?:critical|key|affected) files|files?(?: to .*| changed| modified| structure)?"
)
_OPTIONAL = re.compile(
    r"(?i)optional|future(?: \w+)?|nice[ -]to[ -]haves?|out of scope|non-goals|deferred"
    r"|what we.re not doing"
)
_VERIFICATION = re.compile(
    r"(?i)(?:(?:final|manual|automated|end-to-end) )?(?:verif(?:y|ication)|validation|test(?:ing)?)"
    r"(?: steps| plan| commands| checklist| strategy)?|how to (?:test|verify)"
    r"|(?:test\w* (?:and|&|/) )?verification\b.*|checks|quality gates"
    r"|(?:acceptance|success) criteria|definition of done|验证|検証"
)
_ROADMAP = "implementation plan|roadmap"
_DONE = r"completed?|done|finished|已完成|完成|✅"
_STATE = rf"(?:(?P<done>{_DONE})|pending|todo|in[ _-]progress|not[ _]started|blocked|进行中|待开始)"
_STATE_MARK = re.compile(
    rf"(?i)(?:[\[(（`]|\B[—–-] +(?=\S+(?: \S+)?$)|(?=✅)){_STATE}(?:[\])）`]|$|(?<=✅))"
)
_STATE_FIELD = re.compile(rf"(?i)[*_]*(?:status|状态)[*_ ]*[:：][*_` ✅]*{_STATE}")
_STATE_CELL = re.compile(rf"(?i)\W*{_STATE}\W*")
_MAX_ITEM_CHARS = 2000


@dataclass
class OutlineItem:
    """A line, and the lines under it that say more about it."""

    head: PlanLine
    section: str = ""  # the heading above it
    is_work: bool = False
    verifying: bool = False
    optional: bool = False
    body: list[PlanLine] = field(default_factory=list)

    @property
    def title(self) -> str:
        return " ".join(_STATE_MARK.sub("", self.head.text).replace("**", "").lstrip("#* ").split())

    @property
    def ticked(self) -> bool:
        if self.head.boxed:
            return self.head.ticked
        fields = (_STATE_FIELD.match(line.text) for line in self.body)
        state = _STATE_MARK.search(self.head.text) or next(filter(None, fields), None)
        return bool(state and state["done"])


def content_lines(text: str) -> list[PlanLine]:
    """The lines that hold text or code, with a wrapped list item as one."""
    lines: list[PlanLine] = []
    previous = 0
    for line in read_lines(re.sub(r"\A---\n(?:[\w -].*\n)+?---\n", "", without_colour(text))):
        if line.place is Place.COMMENT or not line.source:
            continue
        if lines and line.number == previous + 1 and _wraps(lines[-1], line):
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {line.text}"[:_MAX_ITEM_CHARS])
        elif line.place is not Place.TEXT or line.text.strip("-*_ "):
            lines.append(replace(line, text=line.text[:_MAX_ITEM_CHARS]))
        previous = line.number
    return lines


def passages(lines: list[PlanLine]) -> Iterator[OutlineItem]:
    """The whole text in order, cut at each piece of work and at whatever lies between them."""
    prose = [line for line in lines if line.place is Place.TEXT]
    verifying, optional = _under(prose, _VERIFICATION), _under(prose, _OPTIONAL)
    work = {line.number: line for line in _work(prose, verifying, optional)}
    current, section = None, ""
    for line in lines:
        if current and line.number not in work and _belongs(current, line):
            current.body.append(line)
            continue
        if current:
            yield current
        number = line.number
        # Kiro marks an optional task `- [ ]*`.
        is_optional = number in optional or (line.boxed and line.text.startswith("* "))
        current = OutlineItem(
            work.get(number, line), section, number in work, number in verifying, is_optional
        )
        if _level(line):
            section = current.title
    if current:
        yield current


def _wraps(item: PlanLine, line: PlanLine) -> bool:
    is_field = re.match(r"[*_]*\w[\w ]{0,20}[*_]*[:：]", line.text)
    are_text = item.place is line.place is Place.TEXT
    return (
        are_text and item.is_item and line.indent > item.indent and not (line.is_item or is_field)
    )


def _level(line: PlanLine) -> int:
    heading = line.place is Place.TEXT and not line.is_item and _HEADING.match(line.text)
    return len(heading[1]) if heading else 0


def _belongs(passage: OutlineItem, line: PlanLine) -> bool:
    head, level = passage.head, _level(line)
    if line.place is not Place.TEXT:
        return True
    if level:
        return passage.is_work and 0 < _level(head) < level
    if passage.is_work and not head.is_item:
        return True
    if line.indent > head.indent or re.match(r"(?i)\W*expect", line.text):
        return True
    closes_a_phase = re.match(r"(?i)\W*(?:checkpoint|independent test)", line.text)
    return passage.is_work and not closes_a_phase and not (line.numbered and head.numbered)


def _under(lines: list[PlanLine], titles: re.Pattern[str]) -> set[int]:
    """The numbers of the lines in sections with such a title, subsections included."""
    numbers, depth = set(), 0
    for line in lines:
        if (level := _level(line)) and not 0 < depth < level:
            title = re.sub(r"^[\W\d]+|\(.*\)|[\s:*]+$", "", line.text).strip()
            depth = level if level > 1 and titles.fullmatch(title) else 0
        if depth:
            numbers.add(line.number)
    return numbers


def _work(lines: list[PlanLine], verifying: set[int], optional: set[int]) -> list[PlanLine]:
    """The checkboxes, with any phase that has none; else the outline of the rest."""
    boxes = [line for line in lines if line.boxed]
    aside = verifying | optional | _under(lines, _BACKGROUND)
    rest = [line for line in lines if line.number not in aside]
    if any(line.boxed for line in rest):
        return boxes + _boxless_tasks(rest)
    marked = [line for line in rest if line.text[0] == "[" and _STATE_MARK.match(line.text)]
    # A table of states may list work that has no section yet.
    listed = max(_numbered_headings(rest), _table_rows(rest), key=len)
    if work := marked or listed or _outline(rest):
        return work + boxes
    return boxes or ([] if verifying else _outline(lines) or lines[:1])


def _numbered_headings(lines: list[PlanLine]) -> list[PlanLine]:
    """Those of one series: the tasks, else the first word or level that is numbered."""
    series: dict[str, list[PlanLine]] = {}
    for line in lines:
        if not line.is_item and (found := _NUMBERED_HEADING.match(line.text)):
            name = found[2].lower() if found[2] and _level(line) else found[1].strip()
            series.setdefault(name, []).append(line)
    first, *others = [*series.values()] or [[]]
    return series.get("task") or next(filter(partial(_is_the_work_of, first), others), first)


def _is_the_work_of(chapters: list[PlanLine], series: list[PlanLine]) -> bool:
    """A design's numbered chapters are not work, but the milestones in one of them are."""
    before = [line for line in chapters if line.number < series[0].number]
    is_in_one = not any(series[0].number < line.number < series[-1].number for line in chapters)
    kind = _NUMBERED_HEADING.match(series[0].text)
    announced = kind and kind[2] and re.search(rf"(?i){kind[2]}s\b|{_ROADMAP}", before[-1].text)
    return is_in_one and len(series) > 1 and bool(announced)


def _boxless_tasks(lines: list[PlanLine]) -> list[PlanLine]:
    found = {line.number: line for line in _numbered_headings(lines) if _level(line)}
    above = None
    for line in lines:
        above = line.number if line.number in found else above
        if line.boxed:
            found.pop(above or 0, None)
    return [line for line in found.values() if re.match(r"(?i)#+ (?:task|phase|step)", line.text)]


def _table_rows(lines: list[PlanLine]) -> list[PlanLine]:
    """The rows of a table that has a column for their state."""
    rows = []
    for line in lines:
        cells = [cell.strip() for cell in line.text.strip("|").split("|")]
        state = next(filter(None, map(_STATE_CELL.fullmatch, cells)), None)
        if line.text.startswith("|") and state:
            words = [cell for cell in cells if cell != state[0] and cell.strip("-— 0123456789")]
            text, ticked = ": ".join(words), bool(state["done"])
            rows.append(replace(line, text=text, boxed=True, ticked=ticked))
    return rows


def _outline(lines: list[PlanLine]) -> list[PlanLine]:
    """The outermost numbered items, else any, else the sections."""
    items = [line for line in lines if line.bulleted]
    margin = min((line.indent for line in items), default=0)
    outermost = [line for line in items if line.indent == margin]
    numbered = [line for line in outermost if line.numbered]
    parts = [line for line in lines if _level(line) == 3]
    sections = [line for line in lines if _level(line) == 2]
    return numbered or outermost or (parts if len(sections) < 2 else []) or sections
