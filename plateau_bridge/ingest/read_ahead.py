"""A second process for a long import: it reads the transcripts while the first one stores them.

Whenever it is ahead it also masks and examines the calls, so neither waits for the other. It
writes nothing, holds only a few batches, and ends as soon as nobody reads its pipe.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Queue
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.ingest.batches import Batch, batches_of
from plateau_bridge.ingest.storable import FOLDER_CHARS, make_storable, safe_text
from plateau_bridge.memory.observe import Observation
from plateau_bridge.model.events import Call, Heading, MachinePrompt, Rewind, Title
from plateau_core.processes import start_python
from plateau_core.settings.load import Settings

if TYPE_CHECKING:
    from plateau_bridge.hosts.protocols import Reader

_BATCHES_AHEAD = 6


class ReadingJob(NamedTuple):
    """One session to read."""

    heading: Heading
    bookmarks: dict[str, str | None]  # by file
    folder: str  # where it began, if the store knows
    learn_from_reads: bool


def job_for(
    db: Connection, settings: Settings, heading: Heading, readers: list[Reader]
) -> ReadingJob:
    row = db.execute("SELECT folder FROM sessions WHERE id = ?", (heading.session,)).fetchone()
    places = {reader.path: reader.bookmark for reader in readers}
    return ReadingJob(heading, places, row[0] if row else "", settings.flag("nodes.read_facts"))


class ReadAhead:
    def __init__(self, root: str, jobs: list[ReadingJob]) -> None:
        self._jobs = {job.heading.path for job in jobs}
        self._child: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            self._child = start_python(serve)
            assert self._child.stdin is not None
            with self._child.stdin as requests:
                pickle.dump((root, jobs), requests)

    def batches(self, heading: Heading) -> Iterator[Batch | None] | None:
        """Each job's once, in the order given. They end with None if the process was lost."""
        if heading.path not in self._jobs:
            return None
        self._jobs.remove(heading.path)
        return self._received(heading.path)

    def _received(self, wanted: str) -> Iterator[Batch | None]:
        with suppress(EOFError, pickle.UnpicklingError):
            while self._child and self._child.stdout:
                path, batch = pickle.load(self._child.stdout)
                if path != wanted:  # the rest of a session that another import took over
                    continue
                if batch is None:
                    return
                yield batch
        yield None

    def close(self) -> None:
        if self._child is not None:
            with self._child:
                self._child.kill()


def serve() -> None:
    gc.set_threshold(50_000, 1, 1)  # parsing makes many objects and next to no cycles
    root, jobs = pickle.load(sys.stdin.buffer)
    outbox: Queue[bytes] = Queue(_BATCHES_AHEAD)
    threading.Thread(target=_send, args=(outbox,), daemon=True).start()
    for job in jobs:
        for batch in _prepared_batches(root, job, outbox):
            outbox.put(pickle.dumps((job.heading.path, batch), pickle.HIGHEST_PROTOCOL))
        outbox.put(pickle.dumps((job.heading.path, None)))
    outbox.join()


def _send(outbox: Queue[bytes]) -> None:
    try:
        while True:
            sys.stdout.buffer.write(outbox.get())
            sys.stdout.buffer.flush()
            outbox.task_done()
    finally:
        os._exit(1)


def _prepared_batches(root: str, job: ReadingJob, outbox: Queue[bytes]) -> Iterator[Batch]:
    heading, folder = job.heading, job.folder
    open_reader = host_named(heading.host).transcripts.open_reader
    readers = [open_reader(path, heading.session, place) for path, place in job.bookmarks.items()]
    for batch in batches_of(readers):
        for event in batch.events:
            if not folder and not isinstance(event, (Title, Rewind, MachinePrompt)):
                folder = safe_text(event.cwd, FOLDER_CHARS)
            is_ahead = outbox.unfinished_tasks > 1
            if is_ahead and isinstance(event, Call) and event.session == heading.session:
                make_storable(event, root, folder)
                seen = Observation(root, event, learn_from_reads=job.learn_from_reads)
                batch.prepared[event] = seen
        yield batch
