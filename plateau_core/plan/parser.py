"""The one reader of plans. A line that was meant as a row becomes a row or a named problem."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from plateau_core.errors import Problem
from plateau_core.fences import Place
from plateau_core.plan.markdown import PlanLine, read_lines
from plateau_core.plan.model import EXIT_ZERO, Plan, Row
from plateau_core.text import clip

MAX_ROW_CHARS = 20_000
_MAX_ROW_LINES = 100
LEFT_OUT = "> Left out: "
ROW_SHAPE = "- [ ] T1 | action | deliverable | GATE: command | EXPECT: exit0"


def _keyword(word: str) -> str:
    """`GATE:`, `gate :`, `**Gate:**` or `**GATE**:`."""
    return rf"(?i:(?:\*\*|__){word} ?(?:[:：](?:\*\*|__)|(?:\*\*|__) ?[:：])|{word} ?[:：])"


_GATE = re.compile(rf"[|｜]\s*{_keyword('gate')}")
_EXPECT = re.compile(rf"[|｜]\s*{_keyword('expect(?:ed|s)?')}")
_FIELD = re.compile(_keyword("(?:gate|expect(?:ed|s)?)"))
_MENTION = re.compile(r"\b(?:GATE|EXPECT)\b|(?i:\b(?:gate|expect)[*_]{0,2} ?[:：])")
_SAFE_ID = re.compile(r"[^\W_](?:[\w .-]{0,48}[^\W_])?")
_EXIT_ZERO = re.compile(r"(?i)(?:[*`]{0,2}exits?[ _-]?(?:code|status)?[ =:]{0,3}0[*`]{0,2}[.。]?)?")
_NO_GATE = re.compile(r"(?i)\s*[*_`]{0,2}(?:none|n/a)[*_`]{0,2}(?: \([^()]*\))?[.。]?\s*[|｜]?\s*")
_HIDDEN = {
    Place.FENCE: "this row is inside a code fence, so it does not count; move it out",
    Place.OPEN_FENCE: "this row follows a code fence that is never closed; close the fence",
    Place.COMMENT: "this row is commented out, so it does not count",
}


class _NearMiss(Exception):
    """Why a line that looks like a row is not one."""


def parse_plan(text: str, file: str = "", *, allow_todos: bool = False) -> Plan:
    """With `allow_todos`, a checkbox that has no gate is ordinary prose, as in PlanGate.

    So is a step: PlanGate binds the raw bytes, where a tick would be drift.
    """
    rows: dict[str, Row] = {}
    problems: list[Problem] = []
    examples: list[Problem] = []
    left_out: list[str] = []
    for line in _unwrapped(list(read_lines(text))):
        if line.place is not Place.TEXT:
            if _GATE.search(line.text):
                found = examples if line.place is Place.FENCE else problems
                found.append(Problem(file, _HIDDEN[line.place], line.number))
        elif line.source.startswith(LEFT_OUT):
            left_out.append(line.text.removeprefix(LEFT_OUT))
        elif _meant_as_row(line, allow_todos):
            try:
                row = _read_row(line)
                # Ids name files, and some file systems ignore letter case.
                if (first := rows.setdefault(row.id.casefold(), row)) is not row:
                    raise _NearMiss(
                        f"duplicate id {row.id} (first on line {first.line}); rename it"
                    )
            except _NearMiss as miss:
                problems.append(Problem(file, str(miss), line.number))
    return Plan(
        rows=tuple(row for row in rows.values() if not row.is_step),
        # Fenced rows are examples, unless they are all that the plan has.
        problems=tuple(problems if rows else problems + examples),
        steps=tuple(row for row in rows.values() if row.is_step and not allow_todos),
        left_out=tuple(left_out),
    )


def _meant_as_row(line: PlanLine, allow_todos: bool) -> bool:
    if _GATE.search(line.text) or _EXPECT.search(line.text):
        return line.is_item or not allow_todos or bool(_EXPECT.search(line.text))
    if allow_todos:
        return False
    mentions = len(_MENTION.findall(line.text))
    return line.boxed or (line.bulleted and mentions > (0 if "|" in line.text else 1))


def _unwrapped(lines: list[PlanLine]) -> Iterator[PlanLine]:
    """Each list item with the lines that continue it joined on."""
    item: PlanLine | None = None
    for line in lines:
        if item and _continues(item, line):
            item = replace(item, text=_joined(item.text, line.text))
            continue
        if item:
            yield item
        item = line if line.is_item and line.place is Place.TEXT else None
        if item is None:
            yield line
    if item:
        yield item


def _continues(item: PlanLine, line: PlanLine) -> bool:
    if line.place is not Place.TEXT or not line.text or line.boxed:
        return False
    indented = line.indent > item.indent
    too_long = len(item.text) > MAX_ROW_CHARS or line.number - item.number >= _MAX_ROW_LINES
    if too_long or (line.text.startswith("#") and not indented):
        return False
    if expect := _EXPECT.search(item.text):
        value = item.text[expect.end() :].strip()
        complete = bool(value) and (_expectation(value) == EXIT_ZERO or value[-1] == "`")
        return indented and not (complete or line.bulleted or _MENTION.search(line.text))
    if line.bulleted or _ends_as_step(item.text):
        return indented and bool(_FIELD.match(line.text))
    # A second GATE belongs to another row, which must not vanish into this one.
    return not (_GATE.search(item.text) and _GATE.search(line.text))


def _ends_as_step(text: str) -> bool:
    gate = _GATE.search(text)
    return bool(gate and _NO_GATE.fullmatch(text, gate.end()))


def _joined(head: str, tail: str) -> str:
    head = head.removesuffix("\\").rstrip()
    needs_pipe = _FIELD.match(tail) and not head.endswith("|")
    return f"{head} | {tail}" if needs_pipe else f"{head} {tail}"


def _read_row(line: PlanLine) -> Row:
    text = line.text
    if len(text) > MAX_ROW_CHARS:
        raise _NearMiss(f"this row is longer than {MAX_ROW_CHARS:,} characters; use a script")
    if not line.is_item:
        raise _NearMiss(f"this row does not start with `- [ ]`; write: {ROW_SHAPE}")
    gate = _GATE.search(text)
    if gate is None:
        raise _NearMiss(f"this item has no `| GATE:`, so nothing checks it; write: {ROW_SHAPE}")
    name, action, deliverable = [*re.split("[|｜]", text[: gate.start()], maxsplit=2), "", ""][:3]
    row_id = name.strip().strip("*_`").removesuffix(":").strip("*_`")
    if not _SAFE_ID.fullmatch(row_id):
        raise _NearMiss(f"unsafe id `{clip(row_id, 40)}`; use up to 50 letters, digits, - _ or .")
    expect = _EXPECT.search(text, gate.end())
    if _GATE.search(text, gate.end()):
        raise _NearMiss(f"{row_id} has two gates; give each row its own line")
    step = Row(
        row_id, action.strip(), deliverable.strip(), "", ticked=line.ticked, line=line.number
    )
    if _NO_GATE.fullmatch(text[gate.end() : expect.start() if expect else None]):
        return step
    if expect is None:
        fix = "move it to the end" if _EXPECT.search(text) else "add `| EXPECT: exit0`"
        raise _NearMiss(f"{row_id} has no `| EXPECT:` after its gate; {fix}")
    command = _unquoted(text[gate.end() : expect.start()])
    if not command:
        raise _NearMiss(f"{row_id} has an empty gate; give it a command, or `none`")
    if "\0" in command:
        raise _NearMiss(f"{row_id} has a NUL character in its gate; remove it")
    return replace(step, command=command, expect=_expectation(text[expect.end() :]))


def _unquoted(field: str) -> str:
    """Without the backticks of a code span, which a shell would run as a substitution."""
    field = field.strip()
    ticks = "`" * (len(field) - len(field.lstrip("`")))
    inner = field[len(ticks) : -len(ticks) or None]
    return inner.strip() if ticks and field.endswith(ticks) and ticks not in inner else field


def _expectation(field: str) -> str:
    value = _unquoted(field.strip().removesuffix(" |"))
    return EXIT_ZERO if _EXIT_ZERO.fullmatch(value) else value
