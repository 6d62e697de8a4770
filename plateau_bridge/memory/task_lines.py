"""The goal and the open gates, as the index's first lines."""

from __future__ import annotations

import os

from plateau_bridge.memory.lines import safe
from plateau_bridge.memory.sections import IndexSection
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import read_text
from plateau_core.redact import redact
from plateau_core.root import authority_dir, state_path
from plateau_core.text import clip

_GOALS = 3
# A project with none of these has no plan, and is spared the cost of loading what measures one.
_PLAN_PLACES = (".plateau/control", "docs/working")


def task_section(root: StrPath, session: str) -> IndexSection:
    lines = _goals(root, session) + _open_gates(root)
    return IndexSection("gate", 0.10, list(map(safe, lines)))


def _brief(text: str, limit: int) -> str:
    return clip(redact(text), limit)


def _goals(root: StrPath, session: str) -> list[str]:
    path = state_path(root, "signal.json")
    if not os.path.exists(path):
        return []
    from plateau_core.signal.model import parse_signal
    from plateau_core.signal.owners import goals_of_others

    try:
        stored = parse_signal(read_text(path) or "", path).open_goals
    except PlateauError:
        return []  # the app and `plateau status` report a damaged signal
    others = goals_of_others(root, session)
    goals = [goal for goal in stored if goal not in others][-_GOALS:]
    return [f"goal: {_brief('; '.join(reversed(goals)), 600)}"] if goals else []


def _open_gates(root: StrPath) -> list[str]:
    places = [os.path.join(authority_dir(root), "tasks"), *_PLAN_PLACES]
    if not any(os.path.isdir(os.path.join(root, place)) for place in places):
        return []
    from pathlib import Path

    from plateau_core.tasks.model import GateState
    from plateau_core.tasks.status import task_status
    from plateau_core.tasks.task import current_task

    status = task_status(current_task(Path(root)))
    unpassed = [gate for gate in status.gates if gate.state is not GateState.PASS]
    unpassed.sort(key=lambda gate: gate.state is not GateState.FAIL)
    return [
        f"gate {_brief(gate.row.id, 40)} {_brief(gate.row.action, 70)}"
        f" → {gate.state if gate.approved else 'not approved'} ({_brief(gate.row.command, 90)})"
        for gate in unpassed
    ] + [f"step {_brief(row.id, 40)} {_brief(row.action, 70)} → open" for row in status.open_steps]
