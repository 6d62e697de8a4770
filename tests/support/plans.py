"""Plans, written and approved; and a person at a clean terminal."""

import os
import pty
import re
import select
import time
from dataclasses import dataclass

from plateau_core.plan.model import Row
from plateau_core.presence import Presence
from plateau_core.tasks.actions import arm
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from tests.support.warm_start import BIN, start_on_terminal

PERSON = Presence("test")
PLAN = ".plateau/control/PLAN.md"
_QUESTION = re.compile(r"(?:Type (\w+) to [\w ]+:|\[y/N\]) $")


def row(id, command, expect="exit0", deliverable="-", action="do the work", ticked=False):
    return Row(id, action, deliverable, command, expect, ticked).as_text()


def write_plan(project, *rows):
    project.write(".plateau/.gitignore", "*\n")
    project.write(PLAN, "# PLAN\n\n" + "".join(f"{line}\n" for line in rows))
    return control_task(project.root)


def approve_task(task):
    approve(request_approval(task), PERSON)
    return task


def approved(project, *rows):
    return approve_task(write_plan(project, *rows))


def armed(project, session, *rows):
    task = approved(project, *rows)
    arm(task, session, PERSON)
    return task


@dataclass(frozen=True)
class Typed:
    returncode: int
    output: str


def as_person(project, *args, script="plateau", reply=None, env=None):
    """Run a verb on a terminal. It types each code and `y`, or what `reply(code)` returns."""
    ours, theirs = pty.openpty()
    argv, env = [BIN / script, *map(str, args)], {**os.environ, **(env or {})}
    child = start_on_terminal(argv, theirs, cwd=project.root, env=env)
    os.close(theirs)
    try:
        output = _converse(ours, reply or (lambda code: code))
        return Typed(child.wait(60), output.replace("\r\n", "\n"))
    finally:
        child.kill()
        child.wait()
        os.close(ours)


def _converse(terminal, reply):
    output = b""
    deadline = time.monotonic() + 120
    while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        try:
            chunk = os.read(terminal, 65536)
        except OSError:
            chunk = b""  # Linux reports the other end's closing as an error.
        if not chunk:
            return output.decode(errors="replace")
        output += chunk
        if question := _QUESTION.search(output[-200:].decode(errors="replace")):
            os.write(terminal, f"{reply(question[1] or 'y')}\n".encode())
    raise TimeoutError(output.decode(errors="replace"))


def protected_changes(project, files, rows, name, text):
    """The protected paths that change when `name` is written after the plan's approval."""
    for path, before in files.items():
        project.write(path, before)
    project.commit()
    task = approved(project, *rows)
    project.write(name, text)
    return [change.path for change in task_status(task).changes]
