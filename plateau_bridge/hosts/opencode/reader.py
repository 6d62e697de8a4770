"""A session's events from the database, starting where the last reading stopped.

The host changes a row in place until its message is over. So a bookmark names the last message
that was, and the one after it is read again whenever it changes.
"""

from __future__ import annotations

import json
import re
import sqlite3
import zlib
from collections.abc import Iterator

from plateau_bridge.hosts.opencode.database import opened, session_rows
from plateau_bridge.hosts.opencode.messages import Message, MessageMeaning
from plateau_bridge.hosts.opencode.places import split_path
from plateau_bridge.hosts.opencode.tools import milliseconds
from plateau_bridge.model.events import TRANSCRIPT, Call, Event, Origin, Title
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import file_stamp
from plateau_core.loose import json_object, name_of
from plateau_core.text import counted

_FIRST_PAGE, _PAGE = 4, 200  # messages
_MESSAGE_BYTES = 4_000  # roughly
_START = json.dumps({"after": (-1, ""), "mark": 0})
_UNTITLED = r"(?:New|Child) session - \d{4}-\d\d-\d\dT"
_ELSEWHERE = "its messages are in a newer layout, which this release does not read"
_AFTER = "FROM message WHERE session_id = ? AND (time_created, id) > (?, ?)"
_UP_TO = """SELECT id FROM message WHERE session_id = ? AND (time_created, id) <= (?, ?)
    ORDER BY time_created DESC, id DESC LIMIT 1"""
# More than one, since prompts may be queued behind the reply that is being written.
_LATEST = """SELECT id, time_updated FROM message WHERE session_id = ?
    ORDER BY time_created DESC, id DESC LIMIT 12"""
_LAST_REPLY = """SELECT time_created FROM message WHERE session_id = ?
    AND json_valid(data) AND json_extract(data, '$.role') = 'assistant'
    ORDER BY time_created DESC LIMIT 1"""

Place = tuple[int, str]  # a message's time and id


class MessageEvents:
    """The events of one message, and where its reader stood after it."""

    def __init__(self, reader: SessionReader, events: list[Event], size: int, mark: int) -> None:
        self.reader, self.events, self.size = reader, events, size
        self.time = events[0].time if events else 0.0
        self._place = {"after": reader.after, "mark": mark}

    def bookmark(self) -> str:
        return json.dumps(self._place)


class SessionReader:
    def __init__(self, path: str, session: str, bookmark: str | None = None) -> None:
        self.path, self.bookmark = path, bookmark
        self._database, main, subagent = split_path(path)
        self._session, self._is_subagent = session, bool(subagent)
        self._problems: list[Problem] = []
        self._skipped = 0
        self._open: Message | None = None
        place = json.loads(bookmark or _START)
        self.after: Place = (place["after"][0], place["after"][1])
        if not (main and file_stamp(self._database)):
            raise FileNotFoundError(path)
        with opened(self._database) as db:
            if not (rows := session_rows(db, subagent or main)):
                raise FileNotFoundError(path)
            self._row, self._mark = rows[0], _mark(db, rows[0].id, rows[0].title)
            count = f"SELECT count(*) {_AFTER}"
            (left,) = db.execute(count, (self._row.id, *self.after)).fetchone()
            if not (left or bookmark) and _has_spent(db, self._row.id):
                self._problems.append(Problem(path, _ELSEWHERE))
        self.unread: int = left * _MESSAGE_BYTES + 1 if self._mark != place["mark"] else 0
        self._meaning = MessageMeaning(session, self._row, self._is_subagent)

    def passages(self) -> Iterator[MessageEvents]:
        if self._row.title and not (self._is_subagent or re.match(_UNTITLED, self._row.title)):
            yield MessageEvents(
                self, [Title(Origin(self._session, TRANSCRIPT), 0, self._row.title)], 0, 0
            )
        try:
            yield from self._finished()
        except PlateauError as error:
            self._problems.append(error.problem)
            return
        calls = self._meaning.work(self._open, is_over=False) if self._open else []
        # What the person said to a refused call is counted once, when its message is over.
        yield MessageEvents(self, [each for each in calls if isinstance(each, Call)], 1, self._mark)

    def _finished(self) -> Iterator[MessageEvents]:
        size = _FIRST_PAGE
        while True:
            with opened(self._database) as db:
                page = self._page(db, size)
                (follows,) = db.execute(_UP_TO, (self._row.id, *self.after)).fetchone() or ("",)
                (replied,) = db.execute(_LAST_REPLY, (self._row.id,)).fetchone() or (0,)
                triggers = {each.id: _trigger(db, each) for each in page if each.is_reply}
            for message in page:
                is_last = len(page) < size and message is page[-1]
                if self._is_open(message, is_last, milliseconds(replied)):
                    self._open = message
                    return
                if message.is_reply:
                    events = self._meaning.reply(message, triggers[message.id])
                else:
                    events = self._meaning.prompt(message, follows)
                self.after, follows = (message.created, message.id), message.id
                yield MessageEvents(self, events, _MESSAGE_BYTES, 0)
            if len(page) < size:
                return
            size = min(4 * size, _PAGE)

    def _is_open(self, message: Message, is_last: bool, last_reply: int) -> bool:
        """A host that was killed never completes its reply, but the next one shows it is over."""
        if not message.is_reply:
            return not message.parts and message.created > last_reply and bool(message.data)
        if not message.completed:
            return message.created >= last_reply
        # A fork copies a finished message, and then its parts one by one.
        is_copy = message.created < self._row.created and "error" not in message.data
        return is_last and is_copy and not message.parts_of("step-finish")

    def _page(self, db: sqlite3.Connection, size: int) -> list[Message]:
        query = f"SELECT id, time_created, data {_AFTER} AND typeof(time_created) = 'integer'"
        rows = db.execute(
            f"{query} ORDER BY time_created, id LIMIT ?", (self._row.id, *self.after, size)
        )
        page = {name: Message(name, created, self._object(data)) for name, created, data in rows}
        parts = f"SELECT message_id, id, data FROM part WHERE message_id IN ({_marks(page)})"
        for message, name, data in db.execute(f"{parts} ORDER BY message_id, id", list(page)):
            page[message].parts.append(self._object(data) | {"id": name})
        return list(page.values())

    def _object(self, data: object) -> dict[str, object]:
        found = json_object(data)
        self._skipped += not found
        return found

    def unfinished(self) -> list[Call]:
        return self._meaning.open_calls(self._open) if self._open else []

    def problems(self) -> list[Problem]:
        skipped = f"not a JSON object; skipped {counted(self._skipped, 'row')}"
        return self._problems + [Problem(self.path, skipped)] * bool(self._skipped)


def _mark(db: sqlite3.Connection, session: str, title: str) -> int:
    """A checksum of all that can still change. It is never 0."""
    latest = dict(db.execute(_LATEST, (session,)))
    parts = f"SELECT count(*), total(time_updated) FROM part WHERE message_id IN ({_marks(latest)})"
    state = (title, latest, db.execute(parts, list(latest)).fetchone())
    return zlib.crc32(ascii(state).encode()) + 1


def _has_spent(db: sqlite3.Connection, session: str) -> bool:
    rows = db.execute("SELECT * FROM session WHERE id = ?", (session,))
    columns = (name for name, *_ in rows.description)
    return bool(dict(zip(columns, rows.fetchone(), strict=True)).get("tokens_input"))


def _trigger(db: sqlite3.Connection, reply: Message) -> str:
    """Of a summary, from the message that asked for it."""
    if reply.data.get("summary") is True:
        query = "SELECT data FROM part WHERE message_id = ?"
        for (data,) in db.execute(query, (name_of(reply.data, "parentID"),)):
            if (part := json_object(data)).get("type") == "compaction":
                return "auto" if part.get("auto") else "manual"
    return ""


def _marks(values: dict[str, object] | dict[str, Message]) -> str:
    return ", ".join("?" * len(values))
