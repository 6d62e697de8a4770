"""New values put into a position file, in its own labels, with every other byte left alone."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping

from plateau_core.checkpoint.files import unmarked
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.markdown import (
    MarkdownLine,
    is_table_row,
    item_rows,
    items_of,
    rows_of,
    unwrapped,
)
from plateau_core.plangate.slots import ONE_LINE, Slot, find_slots
from plateau_core.text import one_line

Values = Mapping[PositionField, tuple[str, ...]]
Kept = Callable[[Slot], tuple[str, ...]]

_FRONT_MATTER = re.compile(r"(?s)--- *\n(?:.*?\n)??---[^\n]*\n")
_IN_THE_PREAMBLE = (PositionField.UPDATED, PositionField.MEASURED)
_ON_THE_HEADING = (PositionField.PHASE, PositionField.PROGRESS)
_ONLY_IF_FILLED = (
    PositionField.PROGRESS,
    PositionField.DEAD_ENDS,
    PositionField.GAPS,
    PositionField.SUMMARY,
)


def rewrite(
    text: str,
    values: Values,
    *,
    japanese: bool,
    is_index: bool = False,
    kept: Kept = lambda slot: (),
) -> str:
    """Each value replaces what the file states of its field, unless `kept` gives lines for it.

    A value with no place yet is given one.
    """
    nothing = "なし" if japanese else "none"
    slots = [slot for slot in find_slots(text) if slot.field in values and not slot.aside]
    for slot in sorted(slots, key=lambda slot: slot.start, reverse=True):
        items = kept(slot) or _share_of(slot, slots, values[slot.field])
        if slot.items not in (items, items_of("\n".join(items))):
            text = text[: slot.start] + _value(text, slot, items, nothing) + text[slot.end :]
    placed = {slot.field for slot in slots}
    for field, items in values.items():
        if field in placed or (field in _ONLY_IF_FILLED and not items):
            continue
        label = _label(field, japanese, is_index)
        if field in _IN_THE_PREAMBLE:
            text = _add_to_preamble(text, f"> {label}: {items[0]}")
        elif field in _ON_THE_HEADING and not is_index:
            text = _append(text, f"## {label}: {' '.join(items) or nothing}")
        else:
            text = _append(text, f"## {label}\n\n{_lines(field, items) or nothing}")
    return text


def _share_of(slot: Slot, slots: list[Slot], items: tuple[str, ...]) -> tuple[str, ...]:
    """Of a list kept in several places, each line stays where it is. New ones go to the first."""
    places = [each for each in slots if each.field is slot.field]
    if slot.field in ONE_LINE or len(places) == 1:
        return items
    own = _words_in([slot])
    elsewhere = _words_in(places) - own
    return tuple(
        item
        for item, words in zip(items, unmarked(items), strict=True)
        if words in own or (slot is places[0] and words not in elsewhere)
    )


def _words_in(slots: list[Slot]) -> set[str]:
    return set(unmarked(one_line(item) for slot in slots for item in slot.items))


def _label(field: PositionField, japanese: bool, is_index: bool) -> str:
    if not japanese:
        return field.english
    in_index = (
        {PositionField.UPDATED: "最終更新", PositionField.PHASE: "現在のフェーズ"}
        if is_index
        else {}
    )
    return in_index.get(field, field.japanese)


def _lines(field: PositionField, items: tuple[str, ...], indent: str = "") -> str:
    if field in (*_ON_THE_HEADING, *_IN_THE_PREAMBLE):
        return " ".join(items)
    return "\n".join(f"{indent}- {item}" for item in items)


def _value(text: str, slot: Slot, items: tuple[str, ...], nothing: str) -> str:
    if slot.form in ("section", "list") and (edited := _edited(text[slot.start : slot.end], items)):
        return edited
    if slot.form == "section":
        return "\n\n" + (_lines(slot.field, items) or nothing)
    if slot.form == "list":
        indent = re.match(r"\n([ \t]*)", text[slot.start : slot.end])
        return "\n" + "\n".join(f"{indent[1] if indent else ''}- {i}" for i in items or [nothing])
    joined = " ; ".join(items) or nothing
    if slot.form == "yaml":
        return json.dumps(joined, ensure_ascii=False)
    gap = " " if text[slot.start - 1 : slot.start] in (":", "*") else ""
    return gap + (joined.replace("|", "\\|") if slot.form == "cell" else joined)


def _edited(old: str, items: tuple[str, ...]) -> str:
    """`old` with lines added, removed and marked. Numbers, nesting, tables and fences stay.

    Empty where no line of it stands, or their order has changed.
    """
    wanted = dict(zip(unmarked(items), items, strict=True))
    said = {rows[0].number: unmarked([one_line(item)])[0] for rows, item in item_rows(old)}
    staying = list(dict.fromkeys(words for words in said.values() if words in wanted))
    if not staying or staying != [words for words in wanted if words in staying]:
        return ""
    waiting, lines = list(wanted), list[str]()
    for rows in unwrapped(rows_of(old)):
        row, words = rows[0], said.get(rows[0].number)
        if words is None or row.level:
            lines += (each.text for each in rows)
        elif words in wanted:
            if words in waiting and not (row.fenced or is_table_row(row.text)):
                earlier = waiting[: waiting.index(words)]
                lines += (f"- {wanted[new]}" for new in earlier)
                waiting = waiting[len(earlier) :]
            waiting = [other for other in waiting if other != words]
            lines += (each.text for each in rows[:-1])
            lines.append(_remarked(rows[-1], mark=wanted[words].removeprefix(words)))
    return "\n".join([*lines, *(f"- {wanted[new]}" for new in waiting)])


def _remarked(row: MarkdownLine, mark: str) -> str:
    """A mark inside a fence would become part of a command; after a table's bar, it is hidden."""
    if row.fenced:
        return row.text
    line = row.text.rstrip()
    words = line[:-1].rstrip() if is_table_row(line) else line
    return unmarked([words])[0] + mark + line[len(words) :]


def _add_to_preamble(text: str, line: str) -> str:
    """At the end of the quoted lines under the title, or as the first of them."""
    rows = rows_of(text)
    title = next((row for row in rows if row.level == 1), None)
    if title is None:
        front_matter = _FRONT_MATTER.match(text)
        top = front_matter.end() if front_matter else 0
        return f"{text[:top]}{line}\n\n{text[top:]}"
    below = [row for row in rows[title.number :] if row.text.strip()]
    last = title
    for row in below:
        if not row.text.startswith(">"):
            break
        last = row
    gap = "\n\n" if last is title else "\n"
    return text[: last.end] + gap + line + text[last.end :]


def _append(text: str, block: str) -> str:
    """A fence left open would swallow what is added, so it is closed first."""
    body = text.rstrip("\n")
    for closing in ("", "\n```", "\n~~~", "\n``````````", "\n~~~~~~~~~~"):
        if not rows_of(f"{body}{closing}\n")[-1].fenced:
            break
    return f"{body}{closing}\n\n{block}\n"
