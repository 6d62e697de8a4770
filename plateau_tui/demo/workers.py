"""The plan run twice by scripted workers. The loop, the worktrees and the gates are real."""

from __future__ import annotations

import re
import threading
from dataclasses import replace
from pathlib import Path

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ab_spec, serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget
from plateau_core.agency.worker import Assignment, Reply
from plateau_core.files import read_text, write_atomic
from plateau_core.tasks.task import control_task
from plateau_tui.demo import shop

_WORK = {
    "T1": ("shop/money.py", shop.MONEY_FIXED),
    "T2": ("shop/export.py", shop.EXPORT_BY_JOINING),
    "T3": ("shop/export.py", shop.EXPORT_WITH_CSV),
    "T4": ("README.md", shop.README_DOCUMENTED),
}


class _ScriptedWorker:
    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        row = re.search(r"^Row (\S+) of the plan", assignment.prompt, re.MULTILINE)
        if row is None or row[1] not in _WORK:
            return Reply({"summary": "the script has nothing for this row"})
        name, content = _WORK[row[1]]
        read = {each: read_text(assignment.folder / each) for each in ("shop/orders.py", name)}
        write_atomic(assignment.folder / name, content)
        steps = [*(f"Read {each}\n{text}" for each, text in read.items()), f"Wrote\n{content}"]
        return Reply({"summary": f"wrote {name}"}, transcript="\n".join(steps))


class _UntilLeft(Controls):
    def __init__(self, leaving: threading.Event) -> None:
        self._leaving = leaving

    def request(self) -> str:
        return "stop" if self._leaving.is_set() else ""


def compare_arms(root: Path, leaving: threading.Event) -> None:
    """It is recorded as a stub run, so that every screen says that no model took part."""
    spec = replace(ab_spec(control_task(root), Budget()), stub=True)
    serve(root, RunFolder.create(root, spec, "scripted-ab"), _ScriptedWorker(), _UntilLeft(leaving))
