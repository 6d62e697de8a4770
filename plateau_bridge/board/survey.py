"""Following many sessions at once: the live ones in full, the rest only as far as is asked."""

from __future__ import annotations

import heapq
import math
import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from plateau_bridge.board.activity import (
    ENDED,
    IDLE,
    MOST_SILENCE,
    OVER,
    WAITING,
    WORKING,
    Activity,
    activity_of,
    may_be_live,
)
from plateau_bridge.board.digest import Digest, Digester
from plateau_bridge.board.kept import keep_digests, kept_digests
from plateau_bridge.board.listing import Checkout, ListedSession, in_board_order
from plateau_bridge.board.task_watch import ChecksWatch, TaskWatch
from plateau_bridge.hosts.registry import TRANSCRIPTS, Host, hosts_with
from plateau_bridge.sessions.registry import read_session
from plateau_core.clock import DAY
from plateau_core.errors import PlateauError, Problem, StrPath, problem_of
from plateau_core.repository import main_checkout, worktrees_of
from plateau_core.root import authority_home

RECENT_DAYS = 30
_LISTING_SECONDS = 15
_LISTING_SHARE = 0.0025  # of a core: with very many transcripts, listings are further apart
_SHARES = 8  # of a spell of work, so that one long transcript holds no other back
_MOST_POLLED = 40  # any more that are live wait for the next listing


class _Log:
    """One transcript, and what is known of it so far."""

    def __init__(self, host: Host, path: str, digest: Digest | None) -> None:
        self.host, self.path = host, path
        self.written = self.active = 0.0  # `active` counts its subagents too
        self.digester = Digester(host.transcripts, path, digest) if digest else None
        self.listed: ListedSession | None = None
        self.stamp: object = None
        self.lacks_cost = False

    @property
    def is_live(self) -> bool:
        return self.listed is not None and self.listed.activity.state != ENDED

    @property
    def is_at_rest(self) -> bool:
        """It is idle, with no process to ask, and has written nothing since."""
        is_idle = self.listed is not None and self.listed.activity == Activity(IDLE)
        return is_idle and self.host.transcripts.written_at(self.path) == self.written

    @property
    def is_read(self) -> bool:
        return self.digester is not None and self.digester.digest.read_to >= self.active


class Survey:
    """Of the machine's recent sessions or, given a `root`, of all of its repository's.

    `look` notices what has changed, and `work` reads it.
    """

    def __init__(self, root: StrPath | None = None, clock: Callable[[], float] = time.time) -> None:
        self._root, self._clock = root, clock
        self._repository = main_checkout(root) if root else ""
        self._kept = {} if root else kept_digests()
        self._our_own = authority_home() + os.sep
        self.is_warm = bool(self._kept)
        self._logs: dict[str, _Log] = {}
        self._due: dict[str, _Log] = {}
        self._running: dict[str, Mapping[str, int] | None] = {}
        self._checkouts: dict[str, Checkout] = {}
        self._tasks, self._checks = TaskWatch(), ChecksWatch()
        self._next_listing = -math.inf
        self._polled: list[_Log] | None = None
        self._sessions: tuple[ListedSession, ...] | None = None
        self._has_read = False
        self.problems: dict[str, Problem] = {}

    @property
    def unread(self) -> int:
        return len(self._due)

    def look(self) -> None:
        before, hosts = self._running, hosts_with(TRANSCRIPTS)
        self._running = {host.name: host.transcripts.running_sessions() for host in hosts}
        if time.monotonic() > self._next_listing or self._running != before:
            started = time.thread_time()
            self._list(hosts)
            rest = max(_LISTING_SECONDS, (time.thread_time() - started) / _LISTING_SHARE)
            self._next_listing = time.monotonic() + rest
        stirring = (log for log in self._most_pressing() if self._root or not log.is_at_rest)
        self._due = {log.path: log for log in stirring} | self._due

    def work(self, seconds: float = math.inf) -> None:
        """Bring sessions up to date, the most pressing first, for about that long."""
        is_over = _after(seconds)
        for log in list(self._due.values()):
            if self._update(log, _after(seconds / _SHARES)):
                del self._due[log.path]
            if is_over():
                return

    def complete(self, ids: Collection[str] | None = None, seconds: float = math.inf) -> bool:
        """Add what is slow to learn of the live sessions and of `ids`; with no `ids`, of all.

        Returns whether that is done.
        """
        is_over = _after(seconds)
        asked = (
            log
            for log in self._logs.values()
            if log.listed and (ids is None or log.listed.id in ids)
        )
        for log in dict.fromkeys([*asked, *self._most_pressing()]):
            if log.digester and (not log.is_read or log.lacks_cost):
                self._update(log, is_over, in_full=True)
            for watch in (self._tasks, self._checks):
                if log.listed and watch.look_at(log.listed.checkout):
                    self._sessions = None
            if is_over():
                return False
        return True

    def sessions(self) -> tuple[ListedSession, ...]:
        if self._sessions is None:
            listed = [log.listed for log in self._logs.values() if log.listed]
            self._sessions = in_board_order(self._with_tasks(listed))
        return self._sessions

    def save(self) -> None:
        """For the next survey of the machine, which then need not read the same again."""
        if self._has_read and not self._root:
            digesters = {path: log.digester for path, log in self._logs.items() if log.digester}
            for digester in digesters.values():
                digester.price()
            keep_digests({path: each.digest for path, each in digesters.items()})
            self._has_read = False

    def _list(self, hosts: list[Host]) -> None:
        now, logs = self._clock(), {}
        for host in hosts:
            written_at = host.transcripts.written_at
            for path in self._paths(host):
                written = written_at(path)
                if written and (self._root or now - written < RECENT_DAYS * DAY):
                    log = self._logs.get(path) or _Log(host, path, self._kept.pop(path, None))
                    if written != log.written or self._has_moved(log, now):
                        log.written, log.active = written, max(written, log.active)
                        self._due[path] = log
                    logs[path] = log
        if logs.keys() != self._logs.keys():
            self._sessions = None
        due = [log for path, log in self._due.items() if path in logs]
        self._due = {log.path: log for log in sorted(due, key=self._urgency)}
        self._logs, self._polled, self._checkouts = logs, None, {}

    def _paths(self, host: Host) -> list[str]:
        try:
            if not self._root:
                return host.transcripts.every_transcript()
            roots = dict.fromkeys([*worktrees_of(self._root), self._repository])
            return [path for root in roots for path in host.transcripts.candidates(root)]
        except (PlateauError, OSError) as error:
            self.problems[host.name] = problem_of(error)
            return []

    def _has_moved(self, log: _Log, now: float) -> bool:
        """Whether its state may have changed, though its transcript has not."""
        if log.listed is None or log.digester is None:
            return False
        running, activity = self._running[log.host.name], log.listed.activity
        if activity.pid or (running and log.listed.id in running):
            return True
        if activity.state == ENDED:
            return False
        return activity != activity_of(
            log.host, log.digester.digest, None, running, now - log.active
        )

    def _most_pressing(self) -> list[_Log]:
        if self._polled is None:
            live = [log for log in self._logs.values() if log.is_live]
            self._polled = heapq.nsmallest(_MOST_POLLED, live, key=self._urgency)
        return self._polled

    def _urgency(self, log: _Log) -> tuple[bool, bool, float]:
        """Before it is opened, only its path can tell that a transcript is a running session's."""
        runs = any(session in log.path for session in self._running[log.host.name] or ())
        is_busy = log.listed is not None and log.listed.activity.state in (WAITING, WORKING)
        return not runs, not is_busy, -log.written

    def _update(self, log: _Log, enough: Callable[[], bool], in_full: bool = False) -> bool:
        """Whether it is up to date. A transcript that cannot be read is left out."""
        try:
            listed = self._listing(log, enough, in_full)
            self.problems.pop(log.path, None)
        except (PlateauError, OSError) as error:
            listed, log.digester, self.problems[log.path] = None, None, problem_of(error)
        if listed != log.listed:
            log.listed, self._sessions, self._polled = listed, None, None
        return log.is_read or not log.is_live

    def _listing(
        self, log: _Log, enough: Callable[[], bool], in_full: bool
    ) -> ListedSession | None:
        transcripts = log.host.transcripts
        if log.digester is None:
            heading = transcripts.read_heading(log.path)
            if not (heading.is_transcript and heading.cwd):
                return None
            log.digester = Digester(transcripts, log.path, Digest(heading.session, heading.cwd))
        session, checkout = log.digester.digest.session, self._checkout(log.digester.digest.cwd)
        if not self._covers(checkout):
            return None
        running, silence = self._running[log.host.name], self._clock() - log.active
        tracked = read_session(checkout.root, session) if silence < 2 * MOST_SILENCE else None
        runs = session in (running or ()) or (tracked is not None and tracked.live)
        is_live = runs or may_be_live(running, silence)
        if is_live or in_full:
            self._read(log, log.digester, enough)
        elif not log.digester.digest.bookmarks:
            log.digester.skim()
            self._has_read = True
        if in_full or (log.listed and log.listed.cost):
            log.digester.price()
        log.lacks_cost = bool(log.digester.unpriced)
        if log.listed and log.is_live and is_live and not log.is_read:
            return log.listed  # Half of what is new would only mislead.
        digest, silence = log.digester.digest, self._clock() - log.active
        activity = activity_of(log.host, digest, tracked, running, silence) if is_live else OVER
        listed = ListedSession(session, log.host.name, digest.title, checkout, activity, log.active)
        return _with_figures(listed, log.digester) if log.is_read else listed

    def _read(self, log: _Log, digester: Digester, enough: Callable[[], bool]) -> None:
        transcripts = log.host.transcripts
        if (stamp := transcripts.stamp(log.path)) == log.stamp:
            return
        files = (log.path, *transcripts.subagent_files(log.path))
        log.active = max(map(transcripts.written_at, files))
        if log.stamp is not None or not log.is_read:
            digester.digest.read_to, self._has_read = -1, True
            if not digester.read(enough):
                return
        digester.digest.read_to, log.stamp = log.active, stamp

    def _checkout(self, cwd: str) -> Checkout:
        if cwd not in self._checkouts:
            self._checkouts[cwd] = Checkout.around(cwd)
        return self._checkouts[cwd]

    def _covers(self, checkout: Checkout) -> bool:
        if checkout.root.startswith(self._our_own):
            return False  # a run's worker, in a worktree that comes and goes with each step
        return not self._root or checkout.repository == self._repository

    def _with_tasks(self, sessions: list[ListedSession]) -> Iterator[ListedSession]:
        seen = set()
        for session in sorted(sessions, key=lambda each: -each.updated):
            root = session.checkout.root
            if task := self._tasks.of(root):
                is_halted = task.is_halted and session.activity.state not in (WORKING, ENDED)
                session = replace(session, task=task, is_halted=is_halted and root not in seen)
                seen.add(root)
            if standing := self._checks.of(root, session.id):
                waits = bool(standing.waits_for) and session.activity.state not in (WORKING, ENDED)
                session = replace(session, standing=standing, is_halted=session.is_halted or waits)
            yield session


def _after(seconds: float) -> Callable[[], bool]:
    """Of this thread's own time, so that a busy machine still gets somewhere."""
    deadline = time.thread_time() + seconds
    return lambda: time.thread_time() > deadline


def _with_figures(listed: ListedSession, digester: Digester) -> ListedSession:
    digest = digester.digest
    return replace(
        listed,
        last_words=digest.last_words,
        context=digest.context,
        cost=None if digester.unpriced else digest.cost or None,
        checks=digest.latest_checks(),
    )
