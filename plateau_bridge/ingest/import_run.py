"""One import: given transcripts and stores of the original, read into the store.

Lines are parsed outside any transaction and stored in small batches, each with its bookmark, so an
import can stop at any moment and a hook never waits long.
"""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.registry import TRANSCRIPTS, host_named
from plateau_bridge.ingest import original_store
from plateau_bridge.ingest.batches import batches_of
from plateau_bridge.ingest.prune import apply_retention
from plateau_bridge.ingest.recorder import Recorder, drain_spool
from plateau_bridge.memory.arrows import lift_arrows
from plateau_bridge.model.events import Heading
from plateau_bridge.store import bookmarks
from plateau_bridge.store.connection import (
    StoreDamaged,
    make_way,
    transaction,
    writing,
)
from plateau_bridge.store.trigrams import index_full_pages
from plateau_core.errors import PlateauError, Problem, StrPath, problem_of
from plateau_core.settings.load import Settings, load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection

    from plateau_bridge.hosts.protocols import Reader
    from plateau_bridge.ingest.read_ahead import ReadAhead
    from plateau_bridge.model.hook_events import HookEvent

    Progress = Callable[[int, int], None]  # bytes read, and bytes to read
    Cancelled = Callable[[], bool]

HOOK_SECONDS = 3.0
_LIFTED_BATCHES = 3  # more than one of ours leaves pending, so that a backlog shrinks
_TURN_SECONDS = 0.1  # of writing, after which a waiting hook gets its turn
_WORTH_A_PROCESS_BYTES = 4 * 1024 * 1024
_CACHE_KILOBYTES = 16_000
_LOG_PAGES = 8000  # each checkpoint waits for the disk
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
        self.may_read_ahead = (os.cpu_count() or 1) > 1
        self._root = root
        self._progress = progress
        self._cancelled = cancelled
        self._done = self._total = 0
        self._ahead: ReadAhead | None = None
        self._made_way = time.monotonic()

    def everything(self, sessions: list[Heading], originals: list[str]) -> ImportReport:
        try:
            self._into_store(sessions, originals)
        except StoreDamaged as error:
            self.report = ImportReport()
            self.report.problems.append(error.problem)
            self._into_store(sessions, originals)
        return self.report

    def _into_store(self, sessions: list[Heading], originals: list[str]) -> None:
        settings = load_settings(self._root)
        with writing(self._root) as db:
            self.report.receipts += drain_spool(Recorder(db, self._root, settings), self._root)
            work = [(each, self.readers(db, each)) for each in sessions]
            self._done, self._total = 0, sum(r.unread for _, readers in work for r in readers)
            if self._total > _LONG_IMPORT_BYTES and not sessions[-1].is_fork:
                work.insert(0, work.pop())  # the newest is the one that a person is waiting for
            self._sessions(db, [(each, readers) for each, readers in work if readers])
            for path in originals:
                self._original(db, settings, path)
            if not self._stopping():
                apply_retention(db, self._root, settings)
            while not self._stopping() and index_full_pages(db):
                make_way()

    def _sessions(self, db: Connection, work: list[tuple[Heading, list[Reader]]]) -> None:
        settings = {each.session: load_settings(self._root, each.session) for each, _ in work}
        if self._total > _WORTH_A_PROCESS_BYTES and self.may_read_ahead:
            from plateau_bridge.ingest.read_ahead import ReadAhead, job_for

            db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            db.execute("PRAGMA temp_store = MEMORY")
            db.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
            # A short first session is stored before the other process has even started.
            is_short = sum(reader.unread for reader in work[0][1]) < _WORTH_A_PROCESS_BYTES
            jobs = [job_for(db, settings[each.session], each, own) for each, own in work]
            self._ahead = ReadAhead(os.fspath(self._root), jobs[is_short:])
        try:
            for each, readers in work:
                if not self._stopping():
                    self.session(db, settings[each.session], each, readers)
                if self._ahead and not self._stopping():
                    index_full_pages(db)  # while the other process has work of its own
        finally:
            if self._ahead:
                self._ahead.close()
            self._ahead = None

    def readers(self, db: Connection, heading: Heading) -> list[Reader]:
        """The session's files that have something new."""
        subagents = host_named(heading.host).transcripts.subagent_files(heading.path)
        return self._opened(db, heading, [heading.path, *subagents])

    def _opened(self, db: Connection, heading: Heading, paths: list[str]) -> list[Reader]:
        readers, open_reader = [], host_named(heading.host).transcripts.open_reader
        for path in paths:
            try:
                readers.append(open_reader(path, heading.session, bookmarks.get(db, path)))
            except FileNotFoundError:
                continue
            except (OSError, PlateauError) as error:
                self.note(error)
        return [reader for reader in readers if reader.unread > 0]

    def session(
        self, db: Connection, settings: Settings, heading: Heading, readers: list[Reader]
    ) -> None:
        recorder = Recorder(db, self._root, settings, heading.host)
        while readers and not self._store(db, recorder, heading, readers):
            # Another process read some of it meanwhile: carry on from where that one got to.
            readers = self._opened(db, heading, [reader.path for reader in readers])
        if not self.report.cancelled:
            bookmarks.finish_rereading(db, heading.session)

    def _store(
        self, db: Connection, recorder: Recorder, heading: Heading, readers: list[Reader]
    ) -> bool:
        """False if the readers must be opened again, as when their bookmarks did not stay ours."""
        places, session = {reader.path: reader.bookmark for reader in readers}, heading.session
        problems: list[Problem] = []
        for batch in (self._ahead and self._ahead.batches(heading)) or batches_of(readers):
            if batch is None:
                return self._stopping()
            problems = batch.problems
            if not batch.places:
                continue
            self._make_way()
            with transaction(db):
                if any(bookmarks.get(db, path) != places[path] for path in batch.places):
                    return self._stopping()
                self._count(session, recorder.record(batch.events, batch.prepared))
                lift_arrows(db, session, _LIFTED_BATCHES)
                for path, place in batch.places.items():
                    bookmarks.put(db, path, session, place)
            places |= batch.places
            self._done += batch.size
            if self._progress:
                self._progress(self._done, max(self._total, self._done))
            if self._stopping():
                break
        self.report.problems += problems
        return True

    def _make_way(self) -> None:
        if time.monotonic() - self._made_way > _TURN_SECONDS:
            make_way()
            self._made_way = time.monotonic()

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


def catch_up_session(db: Connection, event: HookEvent, settings: Settings) -> ImportReport:
    """One session's new bytes. Backlog past a few seconds is left for the next call."""
    deadline = time.monotonic() + HOOK_SECONDS
    run = ImportRun(event.root, cancelled=lambda: time.monotonic() > deadline)
    run.report.receipts += drain_spool(Recorder(db, event.root, settings), event.root)
    if event.transcript and host_named(event.host).can(TRANSCRIPTS):
        heading = Heading(event.host, os.path.abspath(event.transcript), event.session)
        run.session(db, settings, heading, run.readers(db, heading))
    return run.report


def read_alone(
    db: Connection, root: StrPath, settings: Settings, heading: Heading
) -> list[Problem]:
    """The whole of one file and nothing else, into a store of the caller's own."""
    run = ImportRun(root)
    reader = host_named(heading.host).transcripts.open_reader(heading.path, heading.session)
    run.session(db, settings, heading, [reader])
    return run.report.problems
