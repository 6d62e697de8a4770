"""The last measurement of the task, and whether it still holds. On the hook path.

It is kept with a stamp of everything that it rests on. It also says how things stand once a file
is edited, since that stales every result whichever file it is.

A look at every file of a very large project costs too much for every few seconds. A caller that
will say how old its answer is may have the last look's, for a while.
"""

from __future__ import annotations

import os
import time
from functools import cached_property

from plateau_core.authority.arming import ALLOW_STALLED, read_arming
from plateau_core.content.caches import read_cache, unpacked, unpacked_stamps, write_cache
from plateau_core.content.names import is_folder, restamped
from plateau_core.content.stamps import path_stamp, stamps_of, touched, touched_among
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
VERY_LARGE = 10_000  # files
_FILES_A_SECOND = 750  # Looks then take about a quarter of a percent of a core.


class QuickStatus:
    def __init__(self, task: str, state: str, gates: dict[str, int], age: float = 0) -> None:
        self.task = task
        self.state = state  # empty while gates run, and READING while files are
        self.gates = dict(gates)  # how many are in each state
        self.age = age  # in seconds, if the files were not looked at just now


def seconds_between_looks(files: int) -> float:
    return files / _FILES_A_SECOND if files >= VERY_LARGE else 0


class KeptStatus:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.status = QuickStatus(**fields["glance"])
        self.record: str = fields["record"]  # the task's folder in the authority record
        self._fields = fields

    def now(self, root: str, signs: Sequence[str] | None = None) -> QuickStatus | None:
        """None if only a new measurement can tell.

        With `signs` the answer may have an age, unless one of those files has been touched.
        """
        kept = self._fields
        if kept["expires_at"] and not kept["measured_at"] <= time.time() < kept["expires_at"]:
            return None
        if touched_among(root, kept["stamps"]):
            return None
        if task_marks(root, **kept["places"]) != kept["marks"]:
            return None
        if kept["once_edited"] is None:
            return self.status
        witness, stamp = kept["witness"]
        if witness and not touched_among(root, {witness: stamp}):
            return QuickStatus(**kept["once_edited"])  # One edited file settles it.
        look = None
        if signs is not None and (rest := seconds_between_looks(kept["files"])):
            look = {"at": time.time(), "signs": stamps_of(root, [*signs, *kept["indexes"]])}
            if 0 < (age := _age(kept["look"], look)) < rest:
                return QuickStatus(**kept["glance"], age=age)
        verdict = self._compare_content(root, look)
        return {SAME: self.status, EDITED: QuickStatus(**kept["once_edited"])}.get(verdict)

    def _compare_content(self, root: str, look: dict[str, Any] | None) -> str:
        """What it finds out is kept, to spare later calls the work."""
        kept = self._fields
        content = read_cache(root, CONTENT_CACHE, StampedContent)
        if content is None or content.measured_at != kept["measured_at"]:
            return UNKNOWN
        content.restamped = dict(kept["restamped"])
        verdict, learned = content.compare(root, kept["witness"][0]), {}
        if verdict == SAME:
            learned = {"restamped": content.restamped, "look": look or kept["look"]}
        elif verdict == EDITED:
            is_settled = content.witness[1] is not None
            learned = {"witness": content.witness if is_settled else kept["witness"], "look": None}
        if kept | learned != kept:
            write_cache(root, CACHE, kept | learned)
        return verdict


def _age(last: dict[str, Any] | None, now: dict[str, Any]) -> float:
    """Of the last look. 0 if something may have happened since."""
    is_quiet = last and last["signs"] == now["signs"] and None not in now["signs"].values()
    return now["at"] - last["at"] if last and is_quiet else 0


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
        self.stamps = unpacked_stamps(fields["stamps"])
        self._digests: str = fields["digests"]
        self.products: list[str] = fields["products"]
        # Folders, git's own lists, products, and protected files that are not content.
        self.others: dict[str, int | None] = fields["others"]
        # Of the names in each folder or index, and later stamps under which those were the same.
        self.checksums: dict[str, int] = fields["checksums"]
        self.restamped: dict[str, int | None] = {}

    @cached_property
    def digests(self) -> list[str]:
        return unpacked(self._digests)

    def compare(self, root: str, suspect: str) -> str:
        if (
            suspect in self.files
            and self._compare_files(root, [self.files.index(suspect)]) == EDITED
        ):
            return EDITED
        paths = touched_among(root, self.others | self.restamped)
        # A touched folder says where to look first, which spares a look at every file.
        if folders := list(filter(is_folder, paths))[:_MOST_TRIED]:
            names = {folder[len(root) + 1 : -1] for folder in folders}
            near = [at for at, path in enumerate(self.files) if path.rpartition("/")[0] in names]
            if self._compare_files(root, near) == EDITED:
                return EDITED
            if restamped(root, folders, self.checksums) is None and self._has_new_file(
                root, folders
            ):
                return EDITED
        if (verdict := self._compare_files(root)) != SAME:
            return verdict
        if (stamps := restamped(root, paths, self.checksums)) is None:
            return UNKNOWN
        self.restamped |= stamps
        return SAME

    def _compare_files(self, root: str, places: Sequence[int] | None = None) -> str:
        tried = 0
        files, stamps = self.files, self.stamps
        if places is not None:
            files, stamps = [files[at] for at in places], [stamps[at] for at in places]
        for tried, found in enumerate(touched(root, files, stamps), 1):
            if self._suspect(root, files[found]) > _MOST_READ_BYTES:
                continue
            digest = self.digests[found if places is None else places[found]]
            if _digest_now(root, files[found]) != digest:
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


def _digest_now(root: str, path: str) -> str:
    from plateau_core.content.digests import Digests

    return Digests(root).of([path]).get(path, "")
