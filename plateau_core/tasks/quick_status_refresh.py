"""Measuring the quick status: `task_status`, after stamping everything that it is about to read."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

from plateau_core.authority.storage import record_path
from plateau_core.content.caches import packed, packed_stamps, write_cache
from plateau_core.content.names import is_folder
from plateau_core.content.scanner import Content, digests_of, listing_of, measure_stamped
from plateau_core.content.stamps import stamps_of
from plateau_core.errors import PlateauError
from plateau_core.gates.history import read_history
from plateau_core.looks import OneLook, look_again
from plateau_core.plangate.folders import WORKING
from plateau_core.protected.baseline import read_baseline
from plateau_core.tasks.blocker_report import REPORT
from plateau_core.tasks.model import GateState, State, TaskStatus
from plateau_core.tasks.plan_status import read_plan_status
from plateau_core.tasks.quick_status_kept import CACHE, CONTENT_CACHE, KeptStatus, task_marks
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import PICKED, Task, control_task, current_task

Fields = dict[str, Any]
Stamps = dict[str, int | None]

_LEAST_LIFE_SECONDS = 60.0
_LIFE_PER_SECOND_SPENT = 400
_MOST_SPENT_SECONDS = 2.0
_ANY_EDIT = {"(any edit)": "new"}


def measure_quick_status(root: str) -> KeptStatus:
    """It is kept for the next caller, if it can be."""
    with OneLook():
        fields = _measured(root)
    write_cache(root, CACHE, fields)
    return KeptStatus(fields)


def _measured(root: str) -> Fields:
    started = time.time()
    stamps = stamps_of(root, _choice_paths(Path(root)))
    task = current_task(Path(root))
    stamps |= stamps_of(root, _task_paths(task))
    places: Fields = {
        "plan": str(task.plan_path),
        "exact_bytes": task.is_plangate,
        "folders": [str(task.folder), str(control_task(task.root).folder)],
    }
    marks = task_marks(root, **places)
    content, stamped = _stamped_content(task)
    status = task_status(task, content)
    states = {gate.state for gate in status.gates}
    # No edit can make a stale result less fresh.
    rests_on_content = states & {GateState.PASS, GateState.FAIL} or status.state is State.STALLED
    edited = None
    if content and stamped and rests_on_content:
        write_cache(root, CONTENT_CACHE, {**stamped, "measured_at": started})
        edited = task_status(task, replace(content, digests={**content.digests, **_ANY_EDIT}))
    expires_at = 0.0
    if GateState.RUNNING in states or status.proving or (rests_on_content and not edited):
        expires_at = started  # nothing that is stamped would show the end of it
    elif status.approval:
        # What no stamp shows does then: an edit that undoes another, a change in git's settings.
        spent = min(time.time() - started, _MOST_SPENT_SECONDS)
        expires_at = started + max(_LEAST_LIFE_SECONDS, _LIFE_PER_SECOND_SPENT * spent)
    return {
        "glance": _counts(status),
        "once_edited": _counts(edited) if edited else None,
        "record": task.record_path(),
        "measured_at": started,
        "expires_at": expires_at,
        "stamps": stamps,
        "places": places,
        "marks": marks,
        "files": len(content.digests) if content else 0,
        "indexes": list(filterfalse(is_folder, stamped["checksums"])) if stamped else [],
        # What later calls find out.
        "witness": ("", None),
        "restamped": {},
        "look": None,
    }


def _counts(status: TaskStatus) -> Fields:
    gates = Counter(gate.state.value for gate in status.gates)
    state = "" if GateState.RUNNING.value in gates else status.label
    return {"task": status.task.id, "state": state, "gates": gates}


def _choice_paths(root: Path) -> list[Path]:
    """What decides which task is the current one."""
    return [root / WORKING, *(Path(record_path(root, name)) for name in (PICKED, "tasks"))]


def _task_paths(task: Task) -> Iterator[Path]:
    yield task.folder / REPORT
    for folder in (task.folder / "approvals", Path(task.record_path())):
        yield folder
        with suppress(OSError):
            yield from (path for path in folder.iterdir() if path.suffix == ".json")


def _look(root: str, rules: Sequence[str]) -> tuple[Content, Stamps, Stamps]:
    """The content, with stamps of its files and of its listing that are no younger than it."""
    content, stamps = measure_stamped(root, rules)
    is_fresh = sum(stamp is None for stamp in stamps.values()) > len(content.links)
    listing = listing_of(root, rules)
    if is_fresh or listing is not content.listing:
        look_again()
        content, stamps = measure_stamped(root, rules)
    behind_links, now = stamps_of(root, content.links), digests_of(root, content.links)
    stamps |= {
        p: stamp for p, stamp in behind_links.items() if now.get(p) == content.digests.get(p)
    }
    return content, stamps, dict(listing.stamps)


def _stamped_content(task: Task) -> tuple[Content | None, Fields | None]:
    """The content, and the fields of its `StampedContent`. None without an approval."""
    root, approval = str(task.root), read_plan_status(task).approval
    if approval is None:
        return None, None
    try:
        content, stamps, listed = _look(root, approval.ignore_rules)
        baseline = read_baseline(task.record_path())
        products = read_history(task.record_path()).products
    except (PlateauError, OSError):
        return None, None
    files = [path for path in stamps if path not in products]
    protected = baseline.paths(content).difference(stamps) if baseline else ()
    made = {path: stamps[path] for path in products if path in stamps}
    return content, {
        "files": packed(files),
        "stamps": packed_stamps(stamps[path] for path in files),
        "digests": packed(content.digests.get(path, "") for path in files),
        "products": list(products),
        "others": stamps_of(root, protected) | made | listed,
        "checksums": _checksums_without_links(root, content),
    }


def _checksums_without_links(root: str, content: Content) -> dict[str, int]:
    """A link is stamped as what it points to, so only its folder shows that it was replaced."""
    holding = {os.path.join(root, os.path.dirname(link), "") for link in content.links}
    return {path: names for path, names in content.listing.checksums.items() if path not in holding}
