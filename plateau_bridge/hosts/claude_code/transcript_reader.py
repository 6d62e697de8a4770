"""A session's events from its transcripts, starting where the last reading stopped."""

from __future__ import annotations

import json
import os
import zlib

from plateau_bridge.hosts.claude_code.transcript_files import agent_of
from plateau_bridge.hosts.claude_code.transcript_rows import Conversation
from plateau_bridge.hosts.json_lines import read_line, read_lines
from plateau_bridge.model.events import TRANSCRIPT, Call, Event, Origin, Spawn
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import object_or_empty, open_regular
from plateau_core.loose import name_of
from plateau_core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MARK_BYTES = 512


class LineEvents:
    """The events of one line, and where its reader stood after it."""

    def __init__(self, reader: TranscriptReader, size: int, events: list[Event]) -> None:
        self.reader = reader
        self.size = size
        self.events = events
        self.time = reader.conversation.time
        self._place: dict[str, Any] = {
            "offset": reader.offset,
            "line": reader.line,
            "time": self.time,
            "open": reader.conversation.open_lines(),
            "waiting": reader.conversation.waiting_calls(),
        }

    def bookmark(self) -> str:
        return json.dumps({**self._place, "mark": _mark(self.reader.path, self._place["offset"])})


class TranscriptReader:
    """One file, from its bookmark on; from the top if it was cut short or rewritten since."""

    def __init__(self, path: str, session: str, bookmark: str | None = None) -> None:
        self.path = path
        self.bookmark = bookmark
        self._session = session
        self._faults: list[Problem] = []
        self._skipped = 0
        status = os.stat(path)
        self._place: dict[str, Any] = json.loads(bookmark) if bookmark else {}
        if self._place and self._place["mark"] != _mark(path, self._place["offset"]):
            self._place = {}
        self.offset: int = self._place.get("offset", 0)
        self.line: int = self._place.get("line", 0)
        self.unread = status.st_size - self.offset
        self._time: float = self._place.get("time", status.st_mtime)

    def passages(self) -> Iterator[LineEvents]:
        spawn = self._resume()
        try:
            for line in read_lines(self.path, self.offset):
                self.offset, self.line = line.end, self.line + 1
                if line.fault:
                    self._skipped += 1
                    self._faults = self._faults or [Problem(self.path, line.fault, self.line)]
                events = self.conversation.read(line.row, line.start) if line.row else []
                if spawn and events:
                    spawn.time = events[0].time
                    events, spawn = [spawn, *events], None
                yield LineEvents(self, line.end - line.start, events)
        except PlateauError as error:
            self._faults, self._skipped = [error.problem], 0

    def unfinished(self) -> list[Call]:
        return self.conversation.unfinished()

    def problems(self) -> list[Problem]:
        skipped = f"; skipped {counted(self._skipped, 'line')}" if self._skipped else ""
        return [Problem(fault.file, fault.message + skipped, fault.line) for fault in self._faults]

    def _resume(self) -> Spawn | None:
        agent_id = agent_of(self.path)
        about = _about_subagent(self.path) if agent_id else {}
        agent_type = name_of(about, "agentType")
        self.conversation = Conversation(self._session, agent_id, agent_type, self._time)
        for offset in self._place.get("open", ()):
            if (line := read_line(self.path, offset)) and line.row:
                self.conversation.read(line.row, offset)
        self.conversation.keep_waiting(self._place.get("waiting", []))
        self.conversation.time = self._time
        if call_id := name_of(about, "toolUseId"):
            return Spawn(Origin(self._session, TRANSCRIPT), 0, call_id, agent_id, agent_type)
        return None


def _about_subagent(path: str) -> dict[str, Any]:
    """Nothing is lost without it: the spawning call returns the same."""
    return object_or_empty(os.path.splitext(path)[0] + ".meta.json")


def _mark(path: str, offset: int) -> int:
    """A checksum of the file's start and of the bytes just before `offset`."""
    file = open_regular(path)
    if file is None:
        return 0
    with file:
        size = min(offset, _MARK_BYTES)
        ends = os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size)
    return zlib.crc32(ends)
