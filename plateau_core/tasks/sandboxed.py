"""Working inside an agent's sandbox, from where the authority record can be read and no more.

Opening the record to the sandbox would let any command there forge an approval.
"""

from __future__ import annotations

import errno
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from plateau_core.content.scanner import measure
from plateau_core.errors import Problem, problem_of
from plateau_core.gates.environment import drop_outdated_bytecode, gate_environment
from plateau_core.gates.result import GateRun
from plateau_core.gates.runner import run_gates
from plateau_core.presence import agent_variable
from plateau_core.root import authority_dir, authority_home, is_inside
from plateau_core.tasks.model import State, TaskStatus
from plateau_core.tasks.plan_status import require_approval
from plateau_core.tasks.task import Task
from plateau_core.tasks.verify import Verification, choose_rows

UNRECORDED = "Nothing was recorded: the authority record is read-only here, as in a sandbox."
BY_THE_HOOK = "The Stop hook takes the result that counts, outside the sandbox, when you stop."
_BY_A_PERSON = (
    "The Stop hook takes the result that counts, but no session is armed for this task, "
    "so a person runs `plateau verify` outside the sandbox."
)
_REFUSALS = (errno.EROFS, errno.EACCES, errno.EPERM)


def is_record_read_only(root: Path) -> bool:
    """A sandbox may refuse a write that the folder's mode allows, so this tries one."""
    own = authority_dir(root)
    try:
        tempfile.TemporaryFile(dir=own if os.path.isdir(own) else authority_home()).close()
    except OSError as error:
        return error.errno in _REFUSALS
    return False


def verify_unrecorded(
    task: Task, ids: Sequence[str] = (), on_result: Callable[[GateRun], None] | None = None
) -> Verification:
    """The approved gates, with the approved environment and limits. It takes no proof."""
    approval = require_approval(task)
    rows = choose_rows(approval.rows, ids, task.plan_path)
    drop_outdated_bytecode(str(task.root), measure(task.root, approval.ignore_rules))
    environment = gate_environment(approval.environment)
    results = []
    for command in dict.fromkeys(row.command for row in rows):
        sharing = [row for row in rows if row.command == command]
        for result in run_gates(sharing, task.root, environment, approval.gate_timeout):
            results.append(result)
            if on_result:
                on_result(result)
    return Verification(tuple(results))


def still_in_the_way(status: TaskStatus) -> list[str]:
    """What would keep the task from DONE though every gate passed."""
    found = [f"{change.path} is protected, and was {change.kind}" for change in status.changes]
    found += (f"step {step.id} is open" for step in status.open_steps)
    return found + [status.reason] * (status.state is State.BLOCKED)


def who_records(status: TaskStatus) -> str:
    return f"{UNRECORDED} {BY_THE_HOOK if status.armed else _BY_A_PERSON}"


def with_way_out(error: Exception) -> Problem:
    """The error, with what to do if it is a sandbox's refusal to write our files."""
    problem = problem_of(error)
    cause = error if isinstance(error, OSError) else error.__cause__
    is_the_record = is_inside(authority_home(), problem.file or ".")
    refusals = _REFUSALS if is_the_record else (errno.EROFS,)
    if not (isinstance(cause, OSError) and cause.errno in refusals and agent_variable()):
        return problem
    fix = "if this is a sandbox, ask the person to run the command in a terminal of their own"
    if is_the_record:
        fix += ", and not to open this folder to the sandbox"
    return Problem(problem.file, f"{problem.message}; {fix}", problem.line)
