"""A worker's or a reviewer's handoff, as the file that PlanGate keeps in `dispatch/`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.handoff.model import Handoff, Kind, Part
from plateau_core.errors import PlateauError
from plateau_core.files import read_text, write_atomic
from plateau_core.tasks.task import Task

FOLDER = "dispatch"
_NOTHING = "なし"
_CHECKS = (
    "plan の内容を満たしているか",
    "設計に沿っているか",
    "Target Files の外を変更していないか",
    "Out of Scope に触れていないか",
    "頼まれていない機能を足していないか",
    "完了の主張に evidence があるか",
)


@dataclass(frozen=True)
class Dispatch:
    task: Task
    name: str
    text: str

    @property
    def path(self) -> Path:
        return self.task.folder / FOLDER / self.name

    def would_replace(self) -> bool:
        return read_text(self.path) not in (None, self.text)

    def save(self) -> None:
        write_atomic(self.task.writable(FOLDER, self.name), self.text)


def dispatch_of(task: Task, handoff: Handoff) -> Dispatch:
    """Made from the handoff's own lines, so what a person dropped or edited stays so."""
    if not task.is_plangate or handoff.kind is Kind.RESUME:
        raise PlateauError("only a PlanGate task's worker and review handoffs go in dispatch/")
    number = _number(task, handoff)
    if handoff.kind is Kind.WORKER:
        return Dispatch(task, f"task-{number}-brief.md", _brief(task, handoff, number))
    return Dispatch(task, f"task-{number}-review-package.md", _package(task, handoff, number))


def _number(task: Task, handoff: Handoff) -> str:
    """The row's own number. Without one, a brief takes the next and a review takes the last."""
    if own := re.search(r"(\d{1,6})([a-z]?)$", handoff.row):
        return f"{int(own[1]):03}{own[2]}"
    names = (path.name for path in (task.folder / FOLDER).glob("task-*-brief.md"))
    used = [int(match[1]) for name in names if (match := re.match(r"task-(\d{1,6})", name))]
    return f"{max(max(used, default=0) + (handoff.kind is Kind.WORKER), 1):03}"


def _values(handoff: Handoff, *labels: str) -> list[str]:
    texts = (each.text.partition(": ") for each in handoff.lines)
    return [value for label, _, value in texts if label in labels]


def _whole(handoff: Handoff, *topics: str) -> list[str]:
    return [each.text for each in handoff.lines if each.topic in topics]


def _bullets(items: list[str], indent: str = "") -> str:
    return "\n".join(f"{indent}- {item}" for item in items or [_NOTHING])


def _added_by_hand(handoff: Handoff) -> list[str]:
    return [e.text for e in handoff.lines if e.part is Part.ASSERTED and e.essential]


def _brief(task: Task, handoff: Handoff, number: str) -> str:
    aim = [each.text for each in handoff.lines if each.part is Part.AIM]
    sections = {
        "1. Target Files（変更してよいファイル）": _values(handoff, "may touch"),
        "2. Spec（仕様・受入基準）": [*aim, *_values(handoff, "acceptance")],
        "3. Existing Tests（参照すべき既存テスト）": _values(handoff, "test case"),
        "4. Constraints（変更制約）": [
            *_values(handoff, "constraint"),
            *_whole(handoff, "dead end", "lesson"),
            *_added_by_hand(handoff),
        ],
        "5. Commands（実行コマンド）": [*_values(handoff, "check with"), *_whole(handoff, "gate")],
        "6. Out of Scope（触ってはいけない範囲）": _values(
            handoff, "out of scope", "must not touch"
        ),
    }
    body = "".join(f"\n## {title}\n\n{_bullets(items)}\n" for title, items in sections.items())
    return f"# Task Brief — {task.id} / T-{number}\n{body}"


def _package(task: Task, handoff: Handoff, number: str) -> str:
    def reference(name: str, otherwise: str) -> str:
        return f"{FOLDER}/{name}" if (task.folder / FOLDER / name).is_file() else otherwise

    evidence = [*_whole(handoff, "binding", "protected", "gates", "gate"), *_added_by_hand(handoff)]
    changed = [f"  - {file}" for file in _values(handoff, "changed")]
    lines = (
        f"# Review Package — {task.id} / T-{number}\n",
        f"- Brief: {reference(f'task-{number}-brief.md', 'plan.md')}",
        f"- Report: {reference(f'task-{number}-report.md', _NOTHING)}",
        f"- Diff: {next(iter(_values(handoff, 'diff')), _NOTHING)}",
        *changed,
        f"- Evidence: {'evidence/' if (task.folder / 'evidence').is_dir() else ''}".rstrip(),
        _bullets(evidence, "  "),
        "\n## レビュー観点（review-gate / Plan Alignment 参照）\n",
        _bullets(list(_CHECKS)),
    )
    return "\n".join(lines) + "\n"
