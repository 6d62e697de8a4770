"""A log in JSON Lines as events, starting where the last reading stopped."""

from __future__ import annotations

import json
import os
import stat
import zlib

from plateau_bridge.hosts.json_lines import read_lines
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import open_regular
from plateau_core.root import find_root, is_inside
from plateau_core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from plateau_bridge.model.events import Call, Event

_MARK_BYTES = 512


class LineEvents:
    """The events of one line, and where its reader stood after it."""

    def __init__(self, reader: LineReader, size: int, events: list[Event]) -> None:
        self.reader = reader
        self.size = size
        self.events = events
        self._place = {"offset": reader.offset, "line": reader.line, **reader.state()}
        self.time: float = self._place["time"]

    def bookmark(self) -> str:
        return json.dumps({**self._place, "mark": _mark(self.reader.path, self._place["offset"])})


class LineReader:
    """One file, from its bookmark on; from the top if it was cut short or rewritten since.

    A host fills in the four methods at the end.
    """

    def __init__(self, path: str, session: str, bookmark: str | None = None) -> None:
        self.path = path
        self.bookmark = bookmark
        self.session = session
        self._faults: list[Problem] = []
        self._skipped = 0
        status = os.stat(path)
        place: dict[str, Any] = json.loads(bookmark) if bookmark else {}
        if place and place["mark"] != _mark(path, place["offset"]):
            place = {}
        self._place = {"time": status.st_mtime, **place}
        self.offset: int = place.get("offset", 0)
        self.line: int = place.get("line", 0)
        self.unread = status.st_size - self.offset

    def passages(self) -> Iterator[LineEvents]:
        self.resume(self._place)
        try:
            for line in read_lines(self.path, self.offset):
                self.offset, self.line = line.end, self.line + 1
                if line.fault:
                    self._skipped += 1
                    self._faults = self._faults or [Problem(self.path, line.fault, self.line)]
                events = self.read(line.row, line.start) if line.row else []
                yield LineEvents(self, line.end - line.start, events)
        except PlateauError as error:
            self._faults, self._skipped = [error.problem], 0

    def problems(self) -> list[Problem]:
        skipped = f"; skipped {counted(self._skipped, 'line')}" if self._skipped else ""
        return [Problem(fault.file, fault.message + skipped, fault.line) for fault in self._faults]

    def resume(self, state: dict[str, Any]) -> None:
        """Take over from an earlier `state`. At the top of a file it holds only a `time`."""
        raise NotImplementedError

    def read(self, row: dict[str, Any], offset: int) -> list[Event]:
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """The last row's `time`, and what else a later reader needs: no text of the session."""
        raise NotImplementedError

    def unfinished(self) -> list[Call]:
        raise NotImplementedError


def written_at(path: str) -> float:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0.0
    return status.st_mtime if stat.S_ISREG(status.st_mode) else 0.0


def began_in(root: StrPath, cwd: str) -> bool:
    """Whether a session started in `cwd` is this project's, and not that of a checkout in it."""
    if not is_inside(root, cwd):
        return False
    own_root = find_root(cwd)
    is_nested_worktree = os.path.exists(os.path.join(own_root, ".git"))
    return own_root == os.path.realpath(root) or not is_nested_worktree


def _mark(path: str, offset: int) -> int:
    """A checksum of the file's start and of the bytes just before `offset`."""
    file = open_regular(path)
    if file is None:
        return 0
    with file:
        size = min(offset, _MARK_BYTES)
        ends = os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size)
    return zlib.crc32(ends)
