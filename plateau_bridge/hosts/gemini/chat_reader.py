"""A chat log's events, from where the last reading stopped, in either of its two layouts."""

from __future__ import annotations

import json
import os
import time

from plateau_bridge.hosts.gemini.chat_files import folder_of_log, is_subagents
from plateau_bridge.hosts.gemini.chat_rows import Chat
from plateau_bridge.hosts.json_lines import read_line
from plateau_bridge.hosts.line_reader import LineReader
from plateau_bridge.model.events import TRANSCRIPT, Call, Event, Origin
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import read_json
from plateau_core.loose import as_mapping, name_of, objects_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_WRITING_SECONDS = 5  # a document that is newer may be half written


def _origin(path: str, session: str) -> Origin:
    agent_id = os.path.splitext(os.path.basename(path))[0] if is_subagents(path) else ""
    return Origin(session, TRANSCRIPT, folder_of_log(path), agent_id)


class ChatReader(LineReader):
    def resume(self, state: dict[str, Any]) -> None:
        self._chat = chat = Chat(_origin(self.path, self.session), state)
        if chat.open_at is not None and (line := read_line(self.path, chat.open_at)):
            chat.open_reply = line.row or {}

    def read(self, row: dict[str, Any], offset: int) -> list[Event]:
        return self._chat.read(row, offset)

    def state(self) -> dict[str, Any]:
        return self._chat.state()

    def unfinished(self) -> list[Call]:
        return self._chat.unfinished()


class MessageEvents:
    """The events of one message of a document, and where its reader stood after it."""

    def __init__(
        self, reader: DocumentReader, size: int, events: list[Event], place: dict[str, Any]
    ) -> None:
        self.reader, self.size, self.events, self._place = reader, size, events, place
        self.time: float = place["time"]

    def bookmark(self) -> str:
        return json.dumps(self._place)


class DocumentReader:
    """The older layout, which the host writes whole at each change. Only its last message moves."""

    def __init__(self, path: str, session: str, bookmark: str | None = None) -> None:
        self.path, self.bookmark, self._session = path, bookmark, session
        self._status = status = os.stat(path)
        self._place: dict[str, Any] = json.loads(bookmark) if bookmark else {}
        self._version = [status.st_mtime_ns, status.st_size]
        if self._place.get("bytes", 0) > status.st_size:  # a rewind cut it short
            self._place = {}
        is_read = self._place.get("version") == self._version
        self.unread = 0 if is_read else max(status.st_size - self._place.get("bytes", 0), 1)
        self._problems: list[Problem] = []

    def passages(self) -> Iterator[MessageEvents]:
        document = self._document()
        messages = objects_in(document.get("messages"))
        ids, place = [name_of(message, "id") for message in messages], self._place
        goes_on = place.get("last") and place["last"] in ids
        first = ids.index(place["last"]) if goes_on else 0
        state = place if goes_on else {"time": self._status.st_mtime}
        chat = Chat(_origin(self.path, self._session), state)
        share = self._status.st_size // max(len(messages), 1)
        for index in range(first, len(messages)):
            is_last = index == len(messages) - 1
            events = chat.read(messages[index], index)
            events += chat.read({"summary": document.get("summary") if is_last else ""}, index)
            where = {"last": ids[index], "bytes": share * (index + 1)}
            version = {"version": self._version} if is_last else {}
            yield MessageEvents(self, share, events, {**chat.state(), **where, **version})

    def _document(self) -> dict[str, Any]:
        try:
            return dict(as_mapping(read_json(self.path, _MAX_DOCUMENT_BYTES)))
        except PlateauError as error:
            if time.time() - self._status.st_mtime > _WRITING_SECONDS:
                self._problems = [error.problem]
            return {}

    def unfinished(self) -> list[Call]:
        return []  # those releases log a call only once it is over

    def problems(self) -> list[Problem]:
        return self._problems
