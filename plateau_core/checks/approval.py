"""The checks that a person has approved for a repository, and adding or removing one."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from plateau_core.authority.storage import read_record, record_lock, write_record
from plateau_core.checks.calls import approval_path
from plateau_core.clock import duration
from plateau_core.errors import PlateauError
from plateau_core.files import remove
from plateau_core.gates import environment
from plateau_core.plan.model import Plan, Row
from plateau_core.presence import Presence
from plateau_core.redact import redact
from plateau_core.repository import main_checkout
from plateau_core.text import clip, plain

_MAX_CHARS = 2000
_MOST_CHECKS = 20


@dataclass(frozen=True)
class StandingCheck:
    """A command, with the limits and variables that held when a person approved it."""

    command: str
    approved_at: float
    approved_in: str  # the worktree
    environment: Mapping[str, str]
    timeout: float | None
    max_blocks: int
    proof_budget: float  # 0 if it may not run on a copy

    @property
    def row(self) -> Row:
        """Its id is the whole command, since two long ones may begin alike."""
        return Row(f"`{self.command}`", "", "", self.command)

    def environment_in(self, root: Path) -> dict[str, str]:
        moved = environment.moved_environment(self.environment, Path(self.approved_in), root)
        return environment.gate_environment(moved)

    @property
    def notice(self) -> str:
        """What approving it means."""
        effect = (
            "It runs whenever a session that edited this repository stops, in any worktree, and a "
            "new failure sends that session back to work."
        )
        if not self.proof_budget:
            return f"{effect} Proof is off, so a failure is new only if it passed here before."
        return (
            f"{effect} When it fails or a test has changed, it also runs on altered copies of the "
            f"project, for {duration(self.proof_budget)} at most."
        )


def standing_checks(root: Path) -> tuple[StandingCheck, ...]:
    return read_record(approval_path(root), _from_json) or ()


def suite_command(root: Path) -> str | None:
    """How the tests are run here. A person's own word for it comes before our guess."""
    from plateau_core.drafting.commands import runs_tests  # No hook needs these.
    from plateau_core.drafting.suite import detect_test_command

    approved = [each.command for each in standing_checks(root) if runs_tests(root, each.command)]
    return approved[0] if approved else detect_test_command(root)


def request_check(root: Path, command: str) -> tuple[StandingCheck, list[str]]:
    """The check to show a person, and what they should know of it. Nothing is run or written."""
    from plateau_core.drafting.commands import harm  # No hook needs these.
    from plateau_core.plan.warnings import plan_warnings

    command = command.strip()
    if fault := _fault(command):
        raise PlateauError(f"the command {fault[0]}", fix=fault[1])
    row = Row("This", "", "", command)
    budget, barred = environment.proof_limits(root, [row])
    check = StandingCheck(
        command,
        time.time(),
        str(root),
        environment.pin_environment(),
        environment.gate_timeout(root),
        environment.max_blocks(root),
        0 if barred else budget,
    )
    warnings = [*plan_warnings(Plan((row,)), os.environ.get("PATH", "")), harm(root, command)]
    return check, [warning.removeprefix("This: ") for warning in warnings if warning]


def _fault(command: str) -> tuple[str, str] | None:
    if not command:
        return "is empty", "give one, such as `pytest -q`"
    if len(command) > _MAX_CHARS or "\n" in command or plain(command) != command:
        return f"is not one line of at most {_MAX_CHARS:,} characters", "put it in a script"
    if redact(command) != command:
        return "holds a secret", "take it from a variable"
    return None


def add_check(root: Path, check: StandingCheck, presence: Presence) -> None:
    """Adding a command again pins its variables and limits afresh."""
    with record_lock(main_checkout(root), "checks"):
        checks = {each.command: each for each in standing_checks(root)} | {check.command: check}
        if len(checks) > _MOST_CHECKS:
            raise PlateauError(f"there are {_MOST_CHECKS} checks already", fix="remove one")
        write_record(approval_path(root), {"checks": [*map(asdict, checks.values())]})


def remove_check(root: Path, command: str, presence: Presence) -> None:
    with record_lock(main_checkout(root), "checks"):
        checks = standing_checks(root)
        rest = [asdict(check) for check in checks if check.command != command.strip()]
        if len(rest) == len(checks):
            cause = f"`{clip(command, 80)}` is not a standing check"
            raise PlateauError(cause, fix="`plateau checks` lists them")
        if rest:
            write_record(approval_path(root), {"checks": rest})
        else:
            remove(approval_path(root))


def _from_json(data: dict[str, Any]) -> tuple[StandingCheck, ...]:
    return tuple(StandingCheck(**fields) for fields in data["checks"])
