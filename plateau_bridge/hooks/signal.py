"""The signal's two steps. Each looks for its files before it loads anything."""

from __future__ import annotations

import os
from contextlib import suppress

from plateau_bridge.model.hook_events import HookEvent, HookReply
from plateau_core.authority.storage import record_path
from plateau_core.errors import PlateauError
from plateau_core.root import state_path
from plateau_core.text import counted


def carry_signal(event: HookEvent) -> HookReply | None:
    """Give the model what the person pinned for this session, and the signal."""
    context = "\n".join(filter(None, (_pinned(event), _signal(event))))
    return HookReply(context=context) if context else None


def _pinned(event: HookEvent) -> str:
    if not os.path.isdir(record_path(event.root, "standing")):
        return ""
    from plateau_bridge.sessions.standing_requests import read_standing

    standing = read_standing(event.root, event.session)
    return standing.as_context() if standing.pinned else ""


def _signal(event: HookEvent) -> str:
    """With every fact and gate checked again just now."""
    has_approvals = os.path.isdir(record_path(event.root, "tasks"))
    has_signal = os.path.lexists(state_path(event.root, "signal.json"))
    if not (has_approvals or has_signal):
        return ""
    from plateau_core.signal.render import render_gates, render_signal

    gates = _passed_gates(event.root) if has_approvals else ([], [])
    if not has_signal:
        return render_gates(*gates)
    from plateau_core.signal.store import inspect_signal

    return render_signal(inspect_signal(event.root, event.session).grounded, *gates)


def _passed_gates(root: str) -> tuple[list[str], list[str]]:
    """Those that pass now, and those that did. None is claimed if finding out would take long."""
    from pathlib import Path

    from plateau_core.content.digests import TooMuchToRead, in_a_hurry
    from plateau_core.gates.history import read_history
    from plateau_core.tasks.task import current_task

    task = current_task(Path(root))
    with suppress(PlateauError):  # The status says what is wrong.
        if not any(run.passed for run in read_history(task.record_path()).results.values()):
            return [], []
    from plateau_core.tasks.status import task_status

    try:
        with in_a_hurry():
            status = task_status(task)
    except TooMuchToRead:
        from plateau_core.tasks.quick_status import read_in_background

        read_in_background(root)
        return [], []
    return status.done, status.passed_earlier


def gate_proposals(event: HookEvent) -> HookReply | None:
    """Put the facts and lessons that the agent queued to the gate."""
    if not _anything_waits(event.root):
        return None
    from plateau_core.signal.store import gate_queues

    change = gate_queues(event.root)
    outcomes = [
        (change.admitted, "fact", "admitted"),
        (change.refused, "fact", "refused"),
        (change.lessons, "lesson", "carried"),
        (change.evicted, "old item", "evicted"),
        (change.problems, "damaged queue", "set aside"),
    ]
    parts = [f"{counted(len(items), noun)} {fate}" for items, noun, fate in outcomes if items]
    return HookReply(message=f"Plateau signal: {', '.join(parts)}.") if parts else None


def _anything_waits(root: str) -> bool:
    queues = (state_path(root, name) for name in ("pending_facts.json", "pending_carry.json"))
    taken = state_path(root, "taken")  # left by a gating that was killed
    return any(map(os.path.lexists, queues)) or (os.path.isdir(taken) and bool(os.listdir(taken)))
