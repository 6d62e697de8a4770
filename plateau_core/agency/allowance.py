"""The test and set-up commands that a person has allowed the driver to run in its worktrees."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from plateau_core.authority.approval import Approval, read_approval
from plateau_core.authority.storage import (
    read_record,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import PlateauError
from plateau_core.gates.environment import gate_environment, moved_environment, pin_environment
from plateau_core.gates.result import GateRun
from plateau_core.gates.runner import run_gates
from plateau_core.plan.model import Row
from plateau_core.presence import Presence
from plateau_core.tasks.task import current_task

TIMEOUT_SECONDS = 1200
_FILE = "allowance.json"


@dataclass(frozen=True)
class Allowance:
    test: str = ""
    setup: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    allowed_at: float = 0.0
    via: str = ""


def read_allowance(root: Path) -> Allowance:
    return read_record(record_path(root, _FILE), lambda data: Allowance(**data)) or Allowance()


def allow(root: Path, presence: Presence, test: str, setup: str) -> None:
    """Allow these two from now on, in place of any earlier pair."""
    allowance = Allowance(test, setup, pin_environment(), time.time(), presence.via)
    write_record(writable_record_path(root, _FILE), asdict(allowance))


def not_allowed(root: Path, *commands: str) -> list[str]:
    """Those that are neither allowed nor a gate of the approved plan."""
    allowance, approval = read_allowance(root), _approval(root)
    gates = [row.command for row in approval.rows] if approval else []
    return [c for c in commands if c not in ("", allowance.test, allowance.setup, *gates)]


def require_allowed(root: Path, *commands: str) -> None:
    if missing := not_allowed(root, *commands):
        fix = "a person must start this once in a terminal, or from the app, and allow it"
        raise PlateauError(f"nobody has allowed `{missing[0]}` to run", fix=fix)


def run_allowed(
    root: Path, command: str, worktree: Path, cancel: threading.Event
) -> GateRun | None:
    """Run it as a gate is run, in the root's pinned environment. None if it was cancelled."""
    require_allowed(root, command)
    rows, env = [Row("test", "", "", command)], allowed_environment(root, worktree)
    results = run_gates(rows, worktree, env, TIMEOUT_SECONDS, cancel=cancel)
    return results[0] if results else None


def allowed_environment(root: Path, worktree: Path) -> dict[str, str]:
    pinned = (_approval(root) or read_allowance(root)).environment
    return gate_environment(moved_environment(pinned, root, worktree))


def _approval(root: Path) -> Approval | None:
    return read_approval(root, current_task(root).id)
