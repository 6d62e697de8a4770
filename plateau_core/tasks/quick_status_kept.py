"""The last measurement of the task, and whether it still holds. On the hook path.

It is kept with a stamp of everything that it rests on. It also says how things stand once a file
is edited, since that stales every result whichever file it is.
"""

from __future__ import annotations

import os
import time

from plateau_core.authority.arming import ALLOW_STALLED, read_arming
from plateau_core.content.caches import read_cache, unpacked, write_cache
from plateau_core.content.digests import Digests
from plateau_core.content.stamps import path_stamp, touched
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp, names_in, read_bytes
from plateau_core.plan.binding import plan_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

CACHE, CONTENT_CACHE = "glance", "glance-content"
SAME, EDITED, UNKNOWN = "same", "edited", "unknown"
# Past this many touched paths that show no edit, a new measurement is the quicker way.
_MOST_TRIED = 50
_MOST_READ_BYTES = 1024 * 1024
READING = "reading files"


class QuickStatus:
    def __init__(self, task: str, state: str, gates: dict[str, int]) -> None:
        self.task = task
        self.state = state  # empty while gates run, and READING while files are
        self.gates = dict(gates)  # how many are in each state


class KeptStatus:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.status = QuickStatus(**fields["glance"])
        self.record: str = fields["record"]  # the task's folder in the authority record
        self._fields = fields

    def now(self, root: str) -> QuickStatus | None:
        """None if only a new measurement can tell."""
        kept = self._fields
        if kept["expires_at"] and not kept["measured_at"] <= time.time() < kept["expires_at"]:
            return None
        if any(True for _ in touched(root, kept["stamps"], kept["stamps"].values())):
            return None
        if task_marks(root, **kept["places"]) != kept["marks"]:
            return None
        if kept["once_edited"] is None:
            return self.status
        verdict = self._compare_content(root)
        return {SAME: self.status, EDITED: QuickStatus(**kept["once_edited"])}.get(verdict)

    def _compare_content(self, root: str) -> str:
        """One edited file settles it, so later calls look only at that one while it stays so."""
        witness, stamp = self._fields["witness"]
        if witness and not any(True for _ in touched(root, [witness], [stamp])):
            return EDITED
        content = read_cache(root, CONTENT_CACHE, StampedContent)
        if content is None or content.measured_at != self._fields["measured_at"]:
            return UNKNOWN
        verdict = content.compare(root, witness)
        if verdict == EDITED and content.witness[1] is not None:
            write_cache(root, CACHE, {**self._fields, "witness": content.witness})
        return verdict


def task_marks(root: str, plan: str, exact_bytes: bool, folders: list[str]) -> list[str]:
    """What can change the state, of the things that are often rewritten without changing it."""
    arming = read_arming(root)
    stall = f"{arming.task} {arming.content}" if arming and arming.verdict == ALLOW_STALLED else ""
    try:
        text = plan_hash(read_bytes(plan) or b"", exact_bytes)
    except PlateauError as error:
        text = error.problem.message
    return [stall, text, *map(_pages_in, folders)]


def _pages_in(folder: str) -> str:
    return "/".join(name for name in names_in(folder) if name.endswith(".md"))


class StampedContent:
    """Tells whether the content was edited, without measuring it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.measured_at: float = fields["measured_at"]
        self.witness: tuple[str, int | None] = ("", None)  # an edited file, with its stamp
        # In step: the files whose edit would stale every result.
        self.files = unpacked(fields["files"])
        self.stamps: list[int | None] = fields["stamps"]
        self.digests = unpacked(fields["digests"])
        self.products: list[str] = fields["products"]
        # Folders, git's own lists, products, and protected files that are not content.
        self.others: dict[str, int | None] = fields["others"]

    def compare(self, root: str, suspect: str) -> str:
        if (
            suspect in self.files
            and self._compare_files(root, [self.files.index(suspect)]) == EDITED
        ):
            return EDITED
        others = list(self.others)
        paths = [others[place] for place in touched(root, others, self.others.values())]
        # A touched folder says where to look first, which spares a look at every file.
        if folders := [path for path in paths if path.endswith(os.sep)][:_MOST_TRIED]:
            names = {folder[len(root) + 1 : -1] for folder in folders}
            near = [at for at, path in enumerate(self.files) if path.rpartition("/")[0] in names]
            if self._compare_files(root, near) == EDITED or self._has_new_file(root, folders):
                return EDITED
        verdict = self._compare_files(root)
        return UNKNOWN if paths and verdict == SAME else verdict

    def _compare_files(self, root: str, places: Sequence[int] | None = None) -> str:
        present, tried = Digests(root), 0
        files, stamps, digests = self.files, self.stamps, self.digests
        if places is not None:
            files, digests = [files[at] for at in places], [digests[at] for at in places]
            stamps = [stamps[at] for at in places]
        for tried, found in enumerate(touched(root, files, stamps), 1):
            if self._suspect(root, files[found]) > _MOST_READ_BYTES:
                continue
            if present.of([files[found]]).get(files[found], "") != digests[found]:
                return EDITED
            if tried >= _MOST_TRIED:
                break
        return UNKNOWN if tried else SAME

    def _suspect(self, root: str, path: str) -> int:
        """Stamps it, before it is read. Returns its size."""
        self.witness = path, path_stamp(full := os.path.join(root, path), time.time_ns())
        return (file_stamp(full) or (0,))[-1]

    def _has_new_file(self, root: str, folders: list[str]) -> bool:
        from plateau_core.content.kinds import CACHE_FOLDERS, is_content, is_under
        from plateau_core.git import git

        names = [f":(literal){folder}" for folder in folders]
        untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *names)
        new = set(untracked.split("\0")[:-1]).difference(self.files, self.products)
        for path in new:
            if is_content(path) and not path.endswith("/") and not is_under(path, CACHE_FOLDERS):
                self._suspect(root, path)
                return True
        return False
