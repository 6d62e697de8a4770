"""Work done on another core while Textual is being imported, so that the first frame has it."""

from __future__ import annotations

import os
import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

TASK, NEWEST_SESSION = "task", "newest session"
_IMPORT_SECONDS = 0.5


class HeadStart:
    """`work` in a fork of this process, which must have no threads yet."""

    def __init__(self, work: Callable[[], object]) -> None:
        ours, theirs = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os.close(ours)
                _leave_the_terminal()
                with open(theirs, "wb") as pipe:
                    pickle.dump(work(), pipe)
            finally:
                os._exit(0)
        os.close(theirs)
        self._pipe = ours

    def result(self) -> Any:
        """Once only. None if the work failed: doing it again in the usual way will say why."""
        with open(self._pipe, "rb") as pipe:
            sent = pipe.read()
        self.stop()
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.loads(sent)
        return None

    def stop(self) -> None:
        pid, self._pid = self._pid, 0
        if pid:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _leave_the_terminal() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)


def start_ahead(root: Path, task_id: str | None) -> dict[str, HeadStart]:
    """The task's state, which looks at every file, and the beginning of a first import."""
    from plateau_bridge.store.connection import store_path

    def task() -> object:
        from plateau_core.tasks.status import task_status
        from plateau_core.tasks.task import current_task

        return task_status(current_task(root, task_id))

    def newest_session() -> object:
        from plateau_bridge.ingest.importer import Importer

        return Importer(root).begin_with_newest(_IMPORT_SECONDS)

    started = {}
    with suppress(OSError):  # too many processes: the app does both itself
        if (os.cpu_count() or 1) > 1:
            started[TASK] = HeadStart(task)
            if not os.path.exists(store_path(root)):
                started[NEWEST_SESSION] = HeadStart(newest_session)
    return started
