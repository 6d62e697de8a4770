"""Which of a turn's changes are the session's own, and the content without them.

A file is a session's if one of its calls names it, or if it was last written while one of its
commands ran. Of several calls at that time, one that names it wins, and then the shortest.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_core.changes.moment_content import snapshot_of
from plateau_core.changes.moments import START, Moment
from plateau_core.checks.calls import WritingCall, calls_since
from plateau_core.checks.runs import measured_work
from plateau_core.checks.shared_files import with_edits
from plateau_core.checks.status import history_of
from plateau_core.checks.turns import CheckedTurn
from plateau_core.content.kinds import is_by_product
from plateau_core.content.scanner import differing
from plateau_core.files import hex_digest
from plateau_core.git import git_value, head_commit
from plateau_core.proof.snapshot import Snapshot, snapshot_at

# A file system's clock lags, and some count in whole seconds.
_LAG_SECONDS, _COARSE_SECONDS = 0.02, 2.0


@dataclass(frozen=True)
class OwnWork:
    paths: frozenset[str]
    present: Snapshot
    # The present content, with those paths as they were: others' edits are in it.
    without: Snapshot
    products: frozenset[str]
    last_call: float

    @property
    def id(self) -> str:
        """Not the whole content's: another session's edits are no progress of this one."""
        return hex_digest(*(f"{p} {self.present.files.get(p)}" for p in sorted(self.paths)))

    def has_changed_since(self, then: float) -> bool:
        times = (_written_at(Path(self.present.root, path)) for path in self.paths)
        return any(at >= then - _lag(at) for at in times)


def own_work(root: Path, turn: CheckedTurn) -> OwnWork:
    present, calls = measured_work(root), calls_since(root, turn.began)
    made = frozenset(history_of(root).products.keys() - present.files.keys())
    start = snapshot_of(Moment(START, turn.began, turn.start), present)
    own = [call for call in calls if call.session == turn.session]
    fetched = _older_commit(present, start.commit, turn.began)

    def is_own(path: str) -> bool:
        if path in made or (path not in present.files and is_by_product(path)):
            return False
        if any(path in call.paths for call in own):
            return True
        is_fetched = fetched and fetched.files.get(path) == present.files.get(path)
        return not is_fetched and last_writer(root, path, calls) == turn.session

    paths = frozenset(filter(is_own, differing(start.files, present.files)))
    files = {path: digest for path, digest in present.files.items() if path not in paths}
    files |= {path: start.files[path] for path in paths if path in start.files}
    last_call = max((call.began for call in own), default=0.0)
    others = [call for call in calls if call.session != turn.session]
    without = with_edits(replace(start, files=files), paths, others)
    return OwnWork(paths, present, without, made, last_call)


def last_writer(root: Path, path: str, calls: Sequence[WritingCall]) -> str:
    """The session, or nothing if no call accounts for it: then a person or a watcher did."""
    at, now = _written_at(root / path), time.time()
    during = [call for call in calls if call.began - _lag(at) <= at <= call.ended]
    able = [call for call in during if path in call.paths] or [c for c in during if c.is_open]
    likeliest = min(able, key=lambda call: min(call.ended, now) - call.began, default=None)
    return likeliest.session if likeliest else ""


def _lag(at: float) -> float:
    return _COARSE_SECONDS if at.is_integer() else _LAG_SECONDS


def _written_at(path: Path) -> float:
    """For a file that is gone, when its folder last changed."""
    there = next(place for place in (path, *path.parents) if os.path.lexists(place))
    return there.lstat().st_ctime


def _older_commit(present: Snapshot, first: str, began: float) -> Snapshot | None:
    """Where a pull or a switch of branch has led. What that brought is not the turn's work."""
    root = present.root
    if not first or head_commit(root) == first:
        return None
    commit = git_value(root, "rev-list", "-1", f"--until={int(began) - 1} +0000", "HEAD")
    if commit is None or git_value(root, "merge-base", commit, first) == commit:
        return None
    return snapshot_at(present, commit)
