"""Which folders are PlanGate tasks."""

from __future__ import annotations

import os
import re
from pathlib import Path

WORKING = Path("docs", "working")
_TASK_ID = re.compile(r"TASK-[A-Za-z0-9][A-Za-z0-9-]*")
_PLACEHOLDER = "TASK-XXXX"


def is_task_id(name: str) -> bool:
    return name != _PLACEHOLDER and _TASK_ID.fullmatch(name) is not None


def task_folders(root: Path) -> list[Path]:
    """Every task folder, by rising number."""
    try:
        with os.scandir(root / WORKING) as entries:
            names = [entry.name for entry in entries if is_task_id(entry.name) and entry.is_dir()]
    except OSError:
        return []
    return [root / WORKING / name for name in sorted(names, key=lambda name: (len(name), name))]


def looks_finished(folder: Path) -> bool:
    """PlanGate's own test: the completion report exists. It is a claim, and never our DONE."""
    return (folder / "handoff.md").is_file()
