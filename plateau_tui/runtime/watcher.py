"""Turns file events into `Trigger`s. An event only ever means "look again".

Each folder is watched by itself, never recursively, so that `node_modules` costs nothing. When a
folder comes or goes, the list is made again and everything in it counts as changed.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import or_
from pathlib import Path

import watchfiles

from plateau_tui.runtime.feed import Feed
from plateau_tui.runtime.polling import Events, needs_polling, poll
from plateau_tui.runtime.section import Trigger
from plateau_tui.runtime.watched import Folders, classify, source_folders, state_folders

_POLL_SECONDS = 1.5
_READY_SECONDS = 10.0


def start_watchers(feed: Feed) -> list[threading.Thread]:
    """Two, so that listing a huge repository never delays news from `.plateau/`."""
    watchers = [
        Watcher(feed.scope.root, state_folders, feed.wake, feed.stopping, step_ms=50),
        Watcher(feed.scope.root, source_folders, feed.wake, feed.stopping, step_ms=150),
    ]
    for watcher in watchers:
        watcher.start()
    for watcher in watchers:
        watcher.ready.wait(_READY_SECONDS)
    return list(watchers)


class Watcher(threading.Thread):
    def __init__(
        self,
        root: Path,
        list_folders: Callable[[Path], Folders],
        wake: Callable[[Trigger], None],
        stopping: threading.Event,
        step_ms: int,
    ) -> None:
        super().__init__(name=list_folders.__name__, daemon=True)
        self.ready = threading.Event()
        self._root, self._list_folders, self._wake = root, list_folders, wake
        self._stopping, self._step_ms = stopping, step_ms
        self._covered = Trigger.SOURCE if list_folders is source_folders else Trigger(0)
        self._in_place = False

    def run(self) -> None:
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                self._watch(self._list_folders(self._root))
            except FileNotFoundError:
                self._stopping.wait(self._step_ms / 1000)
            except (OSError, RuntimeError, ValueError):
                # Too many folders, say. Look regularly instead, less often if that is slow.
                self._wake(self._covered)
                self.ready.set()
                self._stopping.wait(max(_POLL_SECONDS, 20 * (time.monotonic() - started)))
        self.ready.set()

    def _watch(self, folders: Folders) -> None:
        """Returns when the list of folders is out of date."""
        self._folders, self._in_place = folders, False
        self._covered |= _everything_in(folders)
        for events in self._events(folders):
            triggers = {path: classify(folders, path) for _, path in events}
            self._wake(_everything_in(triggers))
            if any(_moves_a_folder(event, path, folders) for event, path in events):
                return

    def _events(self, folders: Folders) -> Iterator[Events]:
        if needs_polling(self._root):
            return poll(folders, lambda seconds: self._stopping.wait(seconds) or self.is_set())
        return watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=2 * self._step_ms,
            step=self._step_ms,
            stop_event=self,
            recursive=False,
            force_polling=False,
            ignore_permission_denied=False,
        )

    def is_set(self) -> bool:
        """Whether to stop this watch. watchfiles asks at every step, once its watches are set."""
        if not self._in_place:
            self._in_place = True
            # What happened between the listing and the watching raised no event.
            self._wake(self._covered)
            if self._list_folders(self._root) != self._folders:
                return True
            self.ready.set()
        return self._stopping.is_set()


def _everything_in(triggers: Mapping[str, Trigger]) -> Trigger:
    return reduce(or_, triggers.values(), Trigger(0))


def _moves_a_folder(event: watchfiles.Change, path: str, folders: Folders) -> bool:
    if os.path.basename(path) == ".gitignore":
        return True
    if event == watchfiles.Change.deleted:
        return path in folders
    return event == watchfiles.Change.added and os.path.isdir(path)
