"""Finding what is new in a project's transcripts and the original's store, and importing it."""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.reading import heading_of, named_transcripts
from plateau_bridge.hosts.registry import TRANSCRIPTS, Host, host_named, hosts_with
from plateau_bridge.ingest import original_store
from plateau_bridge.ingest.import_run import HOOK_SECONDS, ImportReport, ImportRun
from plateau_bridge.model.events import SPOOL, Heading
from plateau_bridge.store import bookmarks
from plateau_bridge.store.connection import generation, reading
from plateau_core.errors import PlateauError, Problem, StrPath
from plateau_core.files import file_stamp
from plateau_core.root import is_inside, state_path
from plateau_core.settings.load import load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from plateau_bridge.ingest.import_run import Cancelled, Progress

_A_MOMENT_BYTES = 1024 * 1024


class Importer:
    """Follows one project. With nothing new it opens nothing, so no watcher sets itself off."""

    def __init__(self, root: StrPath) -> None:
        self._root = root
        self._store: object = None
        self._stamps: dict[str, object] = {}
        self._sessions: dict[str, Heading | None] = {}  # None for another project's

    def catch_up(
        self, progress: Progress | None = None, cancelled: Cancelled | None = None
    ) -> ImportReport:
        run = ImportRun(self._root, progress, cancelled)
        if load_settings(self._root).role == "off":
            return run.report
        if generation(self._root) != self._store or self._store is None:
            self._stamps = {}
        stamps: dict[str, object] = {}
        sessions = []
        for host in hosts_with(TRANSCRIPTS):
            stamps |= (changed := self._changed(host))
            sessions += [each for path in changed if (each := self._session(run, host, path))]
        if not self._stamps:
            known = {each.path for each in sessions}
            sessions += [
                each for each in self._read_by_older_release(run) if each.path not in known
            ]
        old_store = original_store.original_path(self._root)
        if (stamp := original_store.stamp(old_store)) and stamp != self._stamps.get(old_store):
            stamps[old_store] = stamp
        originals = [old_store] if old_store in stamps and is_inside(self._root, old_store) else []
        if sessions or originals or self._spooled():
            run.everything(_oldest_first(sessions), originals)
        if not run.report.cancelled:
            self._stamps.update(stamps)
            self._store = generation(self._root)
        return run.report

    def begin_with_newest(self, seconds: float) -> list[Problem]:
        """Some of the session that a person is waiting for, unless all would take only a moment."""
        deadline = time.monotonic() + seconds
        run = ImportRun(self._root, cancelled=lambda: time.monotonic() > deadline)
        run.may_read_ahead = False
        found = (
            self._session(run, host, path)
            for host in hosts_with(TRANSCRIPTS)
            for path in host.transcripts.candidates(self._root)
        )
        sessions = _oldest_first([each for each in found if each])
        is_long = sum(sum(file_stamp(each.path)[-1:]) for each in sessions) > _A_MOMENT_BYTES
        if is_long and not sessions[-1].is_fork and load_settings(self._root).role != "off":
            run.everything(sessions[-1:], [])
        return run.report.problems

    def _read_by_older_release(self, run: ImportRun) -> list[Heading]:
        """Those that were imported by name are in no host's folder for this project."""
        if generation(self._root) in (None, self._store):
            return []
        try:
            with reading(self._root) as db:
                paths = bookmarks.outdated(db)
            return [heading for path in paths if (heading := heading_of(path))]
        except PlateauError as error:
            run.note(error)
            return []

    def _changed(self, host: Host) -> dict[str, object]:
        transcripts = host.transcripts
        stamps = {
            path: transcripts.stamp(path)
            for path in transcripts.candidates(self._root)
            if self._sessions.get(path, "") is not None
        }
        return {path: stamp for path, stamp in stamps.items() if stamp != self._stamps.get(path)}

    def _session(self, run: ImportRun, host: Host, path: str) -> Heading | None:
        if path in self._sessions:
            return self._sessions[path]
        try:
            heading = host.transcripts.read_heading(path)
        except PlateauError as error:
            run.note(error)
            return None
        session = heading if host.transcripts.belongs_to(self._root, heading) else None
        if heading.cwd:
            self._sessions[path] = session
        return session

    def _spooled(self) -> bool:
        folder = state_path(self._root, SPOOL)
        return os.path.isdir(folder) and any(name.endswith(".json") for name in os.listdir(folder))


def _oldest_first(sessions: list[Heading]) -> list[Heading]:
    """Forks come last, so that a call which one repeats stays with the session that made it."""
    return sorted(
        sessions,
        key=lambda each: (each.is_fork * each.opened, _written_at(each), file_stamp(each.path)[1:]),
    )


def _written_at(heading: Heading) -> float:
    return host_named(heading.host).transcripts.written_at(heading.path)


def catch_up(
    root: StrPath, progress: Progress | None = None, cancelled: Cancelled | None = None
) -> ImportReport:
    """Read whatever is new for this project. With nothing to read, nothing is made."""
    return Importer(root).catch_up(progress, cancelled)


def catch_up_briefly(root: StrPath) -> list[str]:
    """For when an agent is waiting. It never raises, but returns what the agent should be told."""
    notes, deadline = [], time.monotonic() + HOOK_SECONDS
    try:
        catch_up(root, cancelled=lambda: time.monotonic() > deadline)
    except PlateauError as error:
        notes.append(str(error.problem.relative_to(root)))
    if time.monotonic() > deadline:
        notes.append("some transcripts are still unread; `plateau import` reads them all")
    return notes


def import_files(
    root: StrPath,
    paths: Iterable[StrPath],
    progress: Progress | None = None,
    cancelled: Cancelled | None = None,
) -> ImportReport:
    """Read these transcripts, folders of them or stores of the original, whoever's they are."""
    given = list(paths)
    databases = (os.path.abspath(path) for path in given if original_store.is_database(path))
    originals = [path for path in databases if not heading_of(path)]
    for path in originals:
        original_store.check(path)
    others = (path for path in given if os.path.abspath(path) not in originals)
    sessions = named_transcripts(others)
    return ImportRun(root, progress, cancelled).everything(_oldest_first(sessions), originals)
