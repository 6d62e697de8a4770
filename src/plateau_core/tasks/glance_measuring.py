"""Taking a new glance: `task_status`, after stamping everything that it is about to read."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from plateau_core.authority.storage import record_path
from plateau_core.content.digests import path_stamp
from plateau_core.content.scanner import listing_of, measure
from plateau_core.errors import PlateauError
from plateau_core.plangate.folders import WORKING
from plateau_core.protected.baseline import read_baseline
from plateau_core.tasks.glance import Glance, arming_key
from plateau_core.tasks.model import GateState, State
from plateau_core.tasks.standing import read_standing
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import PICKED, Task, control_task, current_task

Stamps = dict[str, int | None]

# Checking this many stamps takes about twice as long as Python takes to start.
MOST_STAMPS = 4_000
_LEAST_LIFE_SECONDS = 60.0
_LIFE_PER_SECOND_SPENT = 100


def measure_glance(root: str) -> Glance:
    started, arming = time.time(), arming_key(root)
    stamps = _stamps(_choice_paths(Path(root)))
    task = current_task(Path(root))
    stamps |= _stamps(_task_paths(task))
    content = _content_stamps(task)
    status = task_status(task)
    gates = Counter(gate.state for gate in status.gates)
    # No edit can make a stale result less fresh. One that undoes another shows at the expiry.
    rests_on_content = bool(
        gates[GateState.PASS] or gates[GateState.FAIL] or status.state is State.STALLED
    )
    is_stamped = rests_on_content and content is not None
    life = max(_LEAST_LIFE_SECONDS, _LIFE_PER_SECOND_SPENT * (time.time() - started))
    if gates[GateState.RUNNING]:
        life = 0  # a run that is killed changes no file
    expires = gates[GateState.RUNNING] or (status.approval and not is_stamped)
    return Glance(
        {
            "task": task.id,
            "state": status.state.value,
            "gates": {state.value: count for state, count in gates.items()},
            "measured_at": started,
            "expires_at": started + life if expires else 0,
            "is_current": is_stamped or not rests_on_content,
            "arming": arming,
            "stamps": {**(content or {}), **stamps} if is_stamped else stamps,
        }
    )


def _stamps(paths: Iterable[Path]) -> Stamps:
    now = time.time_ns()
    return {str(path): path_stamp(str(path), now) for path in paths}


def _choice_paths(root: Path) -> list[Path]:
    """What decides which task is the current one."""
    records = (Path(record_path(root, name)) for name in (PICKED, "tasks"))
    return [control_task(root).folder, root / WORKING, *records]


def _task_paths(task: Task) -> Iterator[Path]:
    for folder in (task.folder, task.folder / "approvals", Path(task.record_path())):
        yield folder
        with suppress(OSError):
            yield from (path for path in folder.iterdir() if path.suffix in (".md", ".json"))


def _content_stamps(task: Task) -> Stamps | None:
    """Of the content, its folders and the protected files. None if they are too many to check."""
    approval = read_standing(task).approval
    if approval is None:
        return None
    try:
        listing = listing_of(task.root, approval.ignore_rules)
        if len(listing.files) + len(listing.stamps) > MOST_STAMPS:
            return None
        baseline = read_baseline(task.record_path())
        protected = baseline.paths(measure(task.root, approval.ignore_rules)) if baseline else ()
    except (PlateauError, OSError):
        return None
    return _stamps(task.root / path for path in (*listing.files, *protected)) | listing.stamps
