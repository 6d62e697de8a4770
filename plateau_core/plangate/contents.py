"""What a task's plan, requirements and to-do list ask for, under whichever headings they use."""

from __future__ import annotations

import re
from dataclasses import dataclass

from plateau_core.plangate.markdown import items_of, rows_of, section_items, unwrapped, words_of
from plateau_core.plangate.phases import mode_of
from plateau_core.plangate.position import Documents

_BOX = re.compile(r"\s{0,20}[-*+] +\[([ xX])\] ")
_TODO_ID = re.compile(r"([A-Z]{1,2}-?\d{1,4}[a-z]?)(?![\w-])[:：]?\s*")
_TEST_CASE = re.compile(r"[#|\s]{0,10}TC?-?[A-Z]?\d")
_TAG = re.compile(r"(?i) ?\[(?:owner|depends_on|files):[^\]]{0,500}\]")
_FOR_A_PERSON = re.compile(r"(?i)👤|\bhuman\b")
_FORBIDDEN = re.compile(
    r"(?i)触らない|変更しない|変更禁止|変更不可|対象外|forbidden|not touch|don't touch|off.limits"
)
_CONSTRAINTS = ("Constraints", "Global Constraints", "Non-goals", "制約")


@dataclass(frozen=True)
class WorkItem:
    id: str
    text: str
    ticked: bool
    for_a_person: bool = False

    def __str__(self) -> str:
        return f"{self.id}: {self.text}" if self.id else self.text


@dataclass(frozen=True)
class Contents:
    goal: str = ""
    title: str = ""
    constraints: tuple[str, ...] = ()
    target_files: tuple[str, ...] = ()
    forbidden_files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    test_cases: tuple[str, ...] = ()
    todos: tuple[WorkItem, ...] = ()

    @property
    def open_todos(self) -> list[WorkItem]:
        return [todo for todo in self.todos if not (todo.ticked or todo.for_a_person)]


def read_contents(documents: Documents, plan: str) -> Contents:
    """`plan` is the plan's text: the approved one, where the caller has it."""
    requirements = documents.text("pbi-input.md")
    files = section_items(plan, "Files", "変更ファイル")
    return Contents(
        goal=" ".join(section_items(plan, "Goal", "Mission", "目的", "ゴール"))
        or " ".join(_labelled(plan, "goal")),
        title=next((row.title for row in rows_of(plan) if row.level == 1), ""),
        constraints=section_items(plan, *_CONSTRAINTS),
        target_files=tuple(item for item in files if not _FORBIDDEN.search(item)),
        forbidden_files=tuple(item for item in files if _FORBIDDEN.search(item)),
        commands=section_items(plan, "Testing Strategy", "確認方法", "Verification Plan"),
        criteria=section_items(requirements, "受入基準", "Acceptance Criteria"),
        out_of_scope=section_items(requirements, "Out of scope")
        or _labelled(requirements, "out of scope"),
        test_cases=tuple(
            item for item in items_of(documents.text("test-cases.md")) if _TEST_CASE.match(item)
        ),
        todos=read_todos(documents.text("todo.md")),
    )


def _labelled(text: str, label: str) -> tuple[str, ...]:
    """The value of the first `label: value` line."""
    for item in items_of(text):
        name, *value = re.split("[:：]", item, maxsplit=1)
        if name.strip().casefold() == label and "".join(value).strip():
            return (value[0].strip(),)
    return ()


def declared_mode(plan: str) -> str:
    """The mode line wins, then the final verdict, then the first word under the heading."""
    items = section_items(plan, "Mode")
    named = [item for label in ("モード", "最終判定") for item in items if item.startswith(label)]
    return next((mode for item in (*named, *items[:1]) if (mode := mode_of(item))), "")


def read_todos(text: str) -> tuple[WorkItem, ...]:
    todos, under_human_heading = [], False
    for rows in unwrapped(rows_of(text)):
        row = rows[0]
        if row.level == 2:
            under_human_heading = _FOR_A_PERSON.search(row.title) is not None
        elif not row.fenced and (box := _BOX.match(row.text)):
            item = words_of(rows)
            for_a_person = under_human_heading or "[owner: human" in item.casefold()
            todo_id = _TODO_ID.match(item)
            words = _TAG.sub("", item[todo_id.end() if todo_id else 0 :])
            todos.append(
                WorkItem(todo_id[1] if todo_id else "", words, box[1] != " ", for_a_person)
            )
    return tuple(todos)
