"""Where each field's value sits in a position file, so that it is read and replaced in place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise, takewhile
from typing import Literal

from plateau_core.plangate.labels import PositionField, field_named, is_about_the_task
from plateau_core.plangate.markdown import (
    MarkdownLine,
    is_table_rule,
    item_rows,
    rows_of,
    says_nothing,
)

# section: under a heading. list: the lines under `**Label**:`. The others are part of one line.
Form = Literal["section", "list", "line", "cell", "yaml"]

_MOST_SLOTS = 200
_LABEL = (
    r"(?P<label>[^\s:：|/>#-](?:[^:：|/\n（(]|[（(][^）)\n]{0,60}[）)]){0,60})"
    r"[:：](?:\*\*)?[ \t\u3000]*"
)
_MAY_HOLD_A_LABEL = re.compile("[:：|]")
_FIRST_LABEL = re.compile(r"[ >]{0,8}(?:#{2,6}\s+|[-*+] +)?" + _LABEL)
_FURTHER_LABEL = re.compile(" / " + _LABEL)
_CELL = re.compile(r" {0,8}\|(?P<label>[^|]{1,60})\| ?(?P<value>(?:[^|\\]|\\.){0,4000}?) ?\|")
_LIST_LINE = re.compile(r"\s+\S|[-*+]\s|\d{1,3}[.)]\s")
_YAML_LINE = re.compile(r"(?P<label>phase|status|mode|updated_at): *")
_NOTE = re.compile(r"(?i)>|※|<!--|\**(?:重要|注意?|補足|備考|note|important|warning)\**[:：]")
# Under their heading, these take one line; what follows is commentary, and is left alone.
ONE_LINE = (PositionField.PHASE, PositionField.MODE, PositionField.UPDATED, PositionField.MEASURED)


@dataclass(frozen=True)
class Slot:
    """`text[start:end]` is the value. An `aside` is a label met in a section on something else."""

    field: PositionField
    form: Form
    start: int
    end: int
    line: int
    items: tuple[str, ...]
    aside: bool = False


def find_slots(text: str) -> list[Slot]:
    """Every value in the file, in order. An aside counts only for a field with no other place."""
    slots: list[Slot] = []
    nested: list[Slot] = []
    chapter = None
    for heading, body in _sections(rows_of(text)):
        own = list(_heading_slots(text, heading, body)) if heading else []
        if heading and (chapter is None or heading.level <= chapter.level):
            chapter = None if own or is_about_the_task(heading.title) else heading
        elif heading:
            nested += own
        is_aside = heading is not None and not (
            is_about_the_task(heading.title) or _holds_its_own_label(heading, body)
        )
        slots += own + [replace(slot, aside=is_aside) for slot in _body_slots(text, body)]
    # `### Next` under `## History` is the task's own only if nothing else could be.
    counts, doubtful = Counter(slot.field for slot in slots if not slot.aside), set(nested)
    slots = [
        replace(slot, aside=True) if slot in doubtful and counts[slot.field] > 1 else slot
        for slot in slots
    ]
    placed = {slot.field for slot in slots if not slot.aside}
    return [slot for slot in slots if not (slot.aside and slot.field in placed)][:_MOST_SLOTS]


def _sections(rows: list[MarkdownLine]) -> list[tuple[MarkdownLine | None, list[MarkdownLine]]]:
    """Each heading with its lines. What lies under the file's title has no heading."""
    sections: list[tuple[MarkdownLine | None, list[MarkdownLine]]] = [(None, [])]
    for row in rows:
        if row.level and not _groups_items(row, sections[-1][0]):
            sections.append((row if row.level > 1 else None, []))
        elif _starts_another_field(row, sections[-1][0]):
            sections.append((None, [row]))
        else:
            sections[-1][1].append(row)
    return sections


def _starts_another_field(row: MarkdownLine, heading: MarkdownLine | None) -> bool:
    """As `**Blockers**:` does after the list under `## Next action`."""
    if heading is None or row.fenced or not row.text.startswith("**"):
        return False
    label, own = _FIRST_LABEL.match(row.text), _field_of(heading)
    return bool(own and label and field_named(label["label"]) not in (None, own))


def _field_of(heading: MarkdownLine) -> PositionField | None:
    return field_named(re.split("[:：]", heading.title)[0])


def _groups_items(subheading: MarkdownLine, heading: MarkdownLine | None) -> bool:
    """As `### Human` does under `## Next action`."""
    field = field_named(heading.title) if heading and subheading.level > heading.level else None
    return field not in (None, PositionField.SUMMARY, *ONE_LINE) and not _field_of(subheading)


def _holds_its_own_label(heading: MarkdownLine, body: list[MarkdownLine]) -> bool:
    """A table or YAML under `## Phase` is not itself the value: one of its rows is."""
    first = next((row for row in body if row.text.strip()), None)
    is_block = first is not None and (first.fenced or first.text.lstrip().startswith("|"))
    return is_block and field_named(heading.title) in ONE_LINE


def _heading_slots(text: str, heading: MarkdownLine, body: list[MarkdownLine]) -> Iterator[Slot]:
    labelled = _FIRST_LABEL.match(heading.text)
    if labelled and heading.text[labelled.end() :].strip():
        yield from _line_slots(text, heading, [])
    elif (field := field_named(heading.title)) and not _holds_its_own_label(heading, body):
        filled = [row for row in _before_notes(body) if row.text.strip() not in ("", "---")]
        if field in ONE_LINE and filled:
            yield _slot(text, field, "line", filled[0].start, filled[0].end, filled[0])
        else:
            end = filled[-1].end if filled else heading.end
            yield _slot(text, field, "section", heading.end, end, heading)


def _before_notes(body: list[MarkdownLine]) -> list[MarkdownLine]:
    """A closing remark, such as `**Note**: …`, is not part of the value, and outlives it."""
    end = len(body)
    for index, (above, row) in reversed(list(enumerate(pairwise(body), 1))):
        if row.text.strip() and not above.text.strip():
            if row.fenced or not _NOTE.match(row.text) or not _has_words(body[:index]):
                break
            end = index
    return body[:end]


def _has_words(rows: list[MarkdownLine]) -> bool:
    return any(row.text.strip() for row in rows)


def _body_slots(text: str, body: list[MarkdownLine]) -> Iterator[Slot]:
    covered = 0
    for index, row in enumerate(body):
        if row.start < covered or not _MAY_HOLD_A_LABEL.search(row.text):
            continue
        following = body[index + 1 : index + 100]
        if row.fenced:
            found = _yaml_slots(text, row)
        elif row.text.lstrip().startswith("|"):
            found = _cell_slots(text, row, following)
        else:
            found = _line_slots(text, row, following)
        for slot in found:
            covered = slot.end
            yield slot


def _yaml_slots(text: str, row: MarkdownLine) -> Iterator[Slot]:
    if match := _YAML_LINE.match(row.text):
        field = field_named(match["label"]) or PositionField.PHASE
        yield _slot(text, field, "yaml", row.start + match.end(), row.end, row)


def _cell_slots(text: str, row: MarkdownLine, following: list[MarkdownLine]) -> Iterator[Slot]:
    match = _CELL.match(row.text)
    is_header = bool(following) and is_table_rule(following[0].text)
    if match and not is_header and (field := field_named(match["label"])):
        start, end = match.span("value")
        yield _slot(text, field, "cell", row.start + start, row.start + end, row)


def _line_slots(text: str, row: MarkdownLine, following: list[MarkdownLine]) -> Iterator[Slot]:
    """`label: value`, several times over in `> 更新: 2026-01-02 / フェーズ: exec`."""
    first = _FIRST_LABEL.match(row.text)
    if first is None:
        return
    further = _FURTHER_LABEL.finditer(row.text, first.end()) if row.text.startswith(">") else ()
    labels = [first, *(match for match in further if field_named(match["label"]))]
    ends = [*(match.start() for match in labels[1:]), len(row.text)]
    for match, end in zip(labels, ends, strict=True):
        field = field_named(match["label"])
        if field is None:
            continue
        listed = _list_under(row, following) if match.end() == len(row.text) else []
        if listed:
            yield _slot(text, field, "list", row.end, listed[-1].end, row)
        else:
            yield _slot(text, field, "line", row.start + match.end(), row.start + end, row)


def _list_under(label: MarkdownLine, following: list[MarkdownLine]) -> list[MarkdownLine]:
    """A label that is itself a bullet owns only the lines indented beneath it."""
    if _LIST_LINE.match(label.text):
        return list(takewhile(lambda row: row.text[:1].isspace(), following))
    below = dropwhile(lambda row: not row.text.strip(), following)
    return list(takewhile(lambda row: _LIST_LINE.match(row.text), below))


def _slot(
    text: str, field: PositionField, form: Form, start: int, end: int, row: MarkdownLine
) -> Slot:
    value = text[start:end]
    if form == "yaml":
        value = value.strip().strip("\"'")
    if form in ("line", "cell"):
        value = value.replace(" ; ", "\n").replace("\\|", "|")
    items = (
        item
        for rows, item in item_rows(value)
        if not (says_nothing(item) or (form == "section" and rows[0].level))
    )
    return Slot(field, form, start, end, row.number, tuple(items))
