"""What the handoff adds to a session's start and end, and the task list on many folders."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, against_python, scratch, seconds_of
from bench.large_store import put_large_store
from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.handoff.stage import stage
from plateau_core.tasks.task import current_task
from tests.support.hooks import Agent
from tests.support.plangate import write_task
from tests.support.plans import PERSON
from tests.support.project import BIN, Project

_PAIRS = 7


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        project = Project.create(folder / "shop")
        put_large_store(project.root, 100_000 * scale, is_one_session=True)
        for number in range(89 * scale):
            write_task(project, f"TASK-{number:04}")
        root, session = project.root, catch_up_on(project.root, None)
        task = current_task(root)

        def hook(name: str, event: str, **fields: str) -> float:
            payload = Agent(project, name).payload(event, **fields)
            return seconds_of([BIN / "plateau-hook"], payload, root)

        def deliver() -> float:
            stage(task, build_handoff(task, session), PERSON, time.time())
            return hook(f"new-{time.time_ns()}", "SessionStart", source="startup")

        def listing() -> float:
            return seconds_of([Path(BIN, "plateau"), "tasks"], cwd=root)

        yield against_python(
            "SessionEnd, saving", lambda: hook(session, "SessionEnd"), None, _PAIRS
        )
        yield against_python("SessionStart, delivering a handoff", deliver, None, _PAIRS)
        yield against_python(f"plateau tasks, {89 * scale} folders", listing, None, _PAIRS)
