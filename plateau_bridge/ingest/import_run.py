"""One import: given transcripts and stores of the original, read into the store.

Lines are parsed outside any transaction and stored in small batches, each with its bookmark, so an
import can stop at any moment and a hook never waits long.
"""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.claude_code import transcript_files as files
from plateau_bridge.hosts.claude_code.transcripts import LineEvents, TranscriptReader, in_order
from plateau_bridge.ingest import original_store
from plateau_bridge.ingest.recorder import Recorder, drain_spool
from plateau_bridge.memory.arrows import lift_arrows
from plateau_bridge.store import bookmarks
from plateau_bridge.store.connection import (
    StoreDamaged,
    make_way,
    transaction,
    writing,
)
from plateau_bridge.store.prune import apply_retention
from plateau_bridge.store.trigrams import index_full_pages
from plateau_core.errors import PlateauError, Problem, StrPath, problem_of
from plateau_core.settings.load import Settings, load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from sqlite3 import Connection

    Progress = Callable[[int, int], None]  # bytes read, and bytes to read
    Cancelled = Callable[[], bool]

HOOK_SECONDS = 3.0
_BATCH_EVENTS = 300
_LIFTED_BATCHES = 3  # more than one of ours leaves pending, so that a backlog shrinks
_BATCH_BYTES = 2 * 1024 * 1024
_LONG_IMPORT_BYTES = 20 * 1024 * 1024


class ImportReport:
    def __init__(self) -> None:
        self.receipts = 0  # that were new
        self.sessions: list[str] = []  # that had something new
        self.problems: list[Problem] = []
        self.cancelled = False


class ImportRun:
    def __init__(
        self, root: StrPath, progress: Progress | None = None, cancelled: Cancelled | None = None
    ) -> None:
        self.report = ImportReport()
        self._root = root
        self._progress = progress
        self._cancelled = cancelled
        self._done = self._total = 0

    def everything(self, sessions: list[files.Heading], originals: list[str]) -> ImportReport:
        try:
            self._into_store(sessions, originals)
        except StoreDamaged as error:
            self.report = ImportReport()
            self.report.problems.append(error.problem)
            self._into_store(sessions, originals)
        return self.report

    def _into_store(self, sessions: list[files.Heading], originals: list[str]) -> None:
        settings = load_settings(self._root)
        with writing(self._root) as db:
            self.report.receipts += drain_spool(Recorder(db, self._root, settings), self._root)
            work = [(each.session, self.readers(db, each.session, each.path)) for each in sessions]
            self._done, self._total = 0, sum(r.unread for _, readers in work for r in readers)
            if self._total > _LONG_IMPORT_BYTES and not sessions[-1].is_fork:
                work.insert(0, work.pop())  # the newest is the one that a person is waiting for
            for name, readers in work:
                if readers and not self._stopping():
                    self.session(db, load_settings(self._root, name), name, readers)
            for path in originals:
                self._original(db, settings, path)
            if not self._stopping():
                apply_retention(db, self._root, settings)
            while not self._stopping() and index_full_pages(db):
                make_way()

    def readers(self, db: Connection, session: str, transcript: str) -> list[TranscriptReader]:
        """The session's files that have something new."""
        readers = []
        for path in (transcript, *files.subagent_files(transcript)):
            try:
                readers.append(TranscriptReader(path, session, bookmarks.get(db, path)))
            except FileNotFoundError:
                continue
            except (OSError, PlateauError) as error:
                self.note(error)
        return [reader for reader in readers if reader.unread > 0]

    def session(
        self, db: Connection, settings: Settings, session: str, readers: list[TranscriptReader]
    ) -> None:
        recorder = Recorder(db, self._root, settings)
        while readers and not self._store(db, recorder, session, readers):
            # Another process read some of it meanwhile: carry on from where that one got to.
            paths = [reader.path for reader in readers if os.path.exists(reader.path)]
            readers = [TranscriptReader(path, session, bookmarks.get(db, path)) for path in paths]
        self.report.problems += (problem for reader in readers for problem in reader.problems())

    def _store(
        self, db: Connection, recorder: Recorder, session: str, readers: list[TranscriptReader]
    ) -> bool:
        """Whether the readers' bookmarks stayed ours to the end."""
        for index, batch in enumerate(_batches(in_order(readers))):
            if index:
                make_way()
            places = {
                reader: last.bookmark() for reader, last in {p.reader: p for p in batch}.items()
            }
            with transaction(db):
                if any(bookmarks.get(db, reader.path) != reader.bookmark for reader in places):
                    return self._stopping()
                self._count(session, recorder.record(e for p in batch for e in p.events))
                lift_arrows(db, session, _LIFTED_BATCHES)
                for reader, place in places.items():
                    bookmarks.put(db, reader.path, session, place)
                    reader.bookmark = place
            self._done += sum(passage.size for passage in batch)
            if self._progress:
                self._progress(self._done, max(self._total, self._done))
            if self._stopping():
                break
        return True

    def _original(self, db: Connection, settings: Settings, path: str) -> None:
        recorder = Recorder(db, self._root, settings)
        try:
            for events, place in original_store.unread(db, path):
                with transaction(db):
                    for session in dict.fromkeys(event.session for event in events):
                        own = [event for event in events if event.session == session]
                        self._count(session, recorder.record(own))
                        lift_arrows(db, session, _LIFTED_BATCHES)
                    bookmarks.put(db, path, "", place)
                if self._stopping():
                    return
                make_way()
        except PlateauError as error:
            self.note(error)

    def _count(self, session: str, receipts: int) -> None:
        self.report.receipts += receipts
        if session not in self.report.sessions:
            self.report.sessions.append(session)

    def _stopping(self) -> bool:
        self.report.cancelled |= bool(self._cancelled and self._cancelled())
        return self.report.cancelled

    def note(self, error: OSError | PlateauError) -> None:
        self.report.problems.append(problem_of(error))


def _batches(passages: Iterable[LineEvents]) -> Iterator[list[LineEvents]]:
    batch: list[LineEvents] = []
    events = size = 0
    for passage in passages:
        batch.append(passage)
        events, size = events + len(passage.events), size + passage.size
        if events >= _BATCH_EVENTS or size >= _BATCH_BYTES or len(batch) >= 10 * _BATCH_EVENTS:
            yield batch
            batch, events, size = [], 0, 0
    if batch:
        yield batch


def catch_up_session(
    db: Connection,
    root: StrPath,
    settings: Settings,
    session: str,
    transcript: StrPath,
) -> ImportReport:
    """One session's new bytes. Backlog past a few seconds is left for the next call."""
    deadline = time.monotonic() + HOOK_SECONDS
    run = ImportRun(root, cancelled=lambda: time.monotonic() > deadline)
    run.report.receipts += drain_spool(Recorder(db, root, settings), root)
    if os.fspath(transcript):
        run.session(db, settings, session, run.readers(db, session, os.path.abspath(transcript)))
    return run.report


def read_alone(
    db: Connection, root: StrPath, settings: Settings, session: str, transcript: StrPath
) -> list[Problem]:
    """The whole of one file and nothing else, into a store of the caller's own."""
    run = ImportRun(root)
    run.session(db, settings, session, [TranscriptReader(os.fspath(transcript), session)])
    return run.report.problems
