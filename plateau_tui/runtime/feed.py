"""Runs each section in a thread of its own, and hands its views to the widgets that follow it."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from textual.message import Message
from textual.message_pump import MessagePump

from plateau_core.errors import Problem, problem_of
from plateau_tui.runtime.section import Alert, Badge, Need, Section, Trigger, View, ViewScope

_JOIN_SECONDS = 2.0


@dataclass(frozen=True)
class Loaded(Generic[View]):
    """What one load gave. `view` is None if it failed, and `problems` then says why."""

    view: View | None
    problems: tuple[Problem, ...] = ()
    needs: tuple[Need, ...] = ()
    badges: tuple[Badge, ...] = ()


class SectionLoaded(Message):
    def __init__(self, section: type[Section[Any]], alerts: tuple[Alert, ...]) -> None:
        super().__init__()
        self.section, self.alerts = section, alerts


class Feed:
    """`wake` may be called from any thread; everything else belongs to the UI thread."""

    def __init__(self, scope: ViewScope, post: Callable[[Message], object]) -> None:
        self.scope = scope
        self.post = post
        self.stopping = threading.Event()
        self.latest: dict[type[Section[Any]], Loaded[Any]] = {}
        self._loaders: dict[type[Section[Any]], _Loader[Any]] = {}
        self._followers: dict[type[Section[Any]], dict[MessagePump, Callable[..., object]]] = {}
        self._postponed: list[type[Section[Any]]] = []
        self._has_drawn = False

    def start(self, section: type[Section[Any]]) -> None:
        if section not in self._loaders and not self.stopping.is_set():
            self._loaders[section] = _Loader(section, self)

    def follow(
        self,
        owner: MessagePump,
        section: type[Section[View]],
        show: Callable[[Loaded[View]], object],
    ) -> None:
        """Call `show` with each load of `section` for as long as `owner` is on a screen."""
        self._followers.setdefault(section, {})[owner] = show
        if section.on_demand and section in self._loaders:
            self._loaders[section].wake()
        self.start(section)
        if section in self.latest:
            show(self.latest[section])

    def follow_later(
        self,
        owner: MessagePump,
        section: type[Section[View]],
        show: Callable[[Loaded[View]], object],
    ) -> None:
        """`follow`, for what the first frame can do without: it waits for `start_postponed`."""
        if self._has_drawn or section in self._loaders:
            self.follow(owner, section, show)
        else:
            self._followers.setdefault(section, {})[owner] = show
            self._postponed.append(section)

    def start_postponed(self) -> None:
        for section in self._postponed:
            self.start(section)
        self._postponed, self._has_drawn = [], True

    def ask(self, section: type[Section[Any]], question: object) -> None:
        """Tell one section what to load."""
        if section in self._loaders:
            self._loaders[section].ask(question)
        elif not self.stopping.is_set():
            self._loaders[section] = _Loader(section, self, question)

    def view(self, section: type[Section[View]]) -> View | None:
        loaded: Loaded[View] | None = self.latest.get(section)
        return loaded.view if loaded else None

    def deliver(self, section: type[Section[Any]]) -> bool:
        """Hand out its newest load, passing over any that were overtaken. False if none is new."""
        loaded = self._loaders[section].last if section in self._loaders else None
        if loaded is None or loaded is self.latest.get(section):
            return False
        self.latest[section] = loaded
        followers = self._followers.get(section, {})
        for owner, show in list(followers.items()):
            if owner.is_attached and owner.is_running:
                show(loaded)
            else:
                del followers[owner]
        return True

    async def gather(self, sections: Sequence[type[Section[Any]]], seconds: float) -> None:
        """Start these sections, and take the views that are ready within `seconds`."""
        deadline = time.monotonic() + seconds
        for section in sections:
            self.start(section)
        while time.monotonic() < deadline and not all(self._loaders[s].is_idle for s in sections):
            await asyncio.sleep(0.002)
        for section in sections:
            self.deliver(section)

    def wake(self, trigger: Trigger) -> None:
        for section, loader in list(self._loaders.items()):
            if loader.is_woken_by(trigger) and (
                not section.on_demand or self._is_followed(section)
            ):
                loader.wake()

    def _is_followed(self, section: type[Section[Any]]) -> bool:
        return any(owner.is_running for owner in list(self._followers.get(section, ())))

    def look_at_task(self, task_id: str | None) -> None:
        self.scope = replace(self.scope, task_id=task_id)
        self.wake(Trigger.TASK)

    def look_at_session(self, session: str | None, *, pinned: bool) -> None:
        if (session, pinned) != (self.scope.session, self.scope.pinned):
            self.scope = replace(self.scope, session=session, pinned=pinned)
            self.wake(Trigger.SESSION)

    @property
    def needs(self) -> list[Need]:
        found = [need for loaded in self.latest.values() for need in loaded.needs]
        return sorted(found, key=lambda need: need.rank)

    @property
    def badges(self) -> list[Badge]:
        found = [badge for loaded in self.latest.values() for badge in loaded.badges]
        return sorted(found, key=lambda badge: (badge.order, badge.text))

    def problems(self, of: Callable[[type[Section[Any]]], bool] = lambda _: True) -> list[Problem]:
        """Each once, in an order that does not depend on which load ended first."""
        sections = sorted(filter(of, self.latest), key=lambda section: section.__name__)
        return list(dict.fromkeys(p for s in sections for p in self.latest[s].problems))

    @property
    def is_idle(self) -> bool:
        """Nothing is left to load, now or after the first frame."""
        return not self._postponed and self.has_delivered

    @property
    def has_delivered(self) -> bool:
        """Every load that began has ended, and its result has been delivered."""
        return all(
            loader.is_idle and loader.last is self.latest.get(section)
            for section, loader in self._loaders.items()
        )

    def stop(self) -> None:
        self.stopping.set()
        deadline = time.monotonic() + _JOIN_SECONDS
        for loader in self._loaders.values():
            loader.wake()
        for loader in self._loaders.values():
            loader.thread.join(max(deadline - time.monotonic(), 0))


class _Loader(Generic[View]):
    """One section's thread. However often it is woken during a load, it loads once more."""

    def __init__(self, section: type[Section[View]], feed: Feed, question: object = None) -> None:
        self.last: Loaded[View] | None = None
        self._last_view: View | None = None
        self._feed = feed
        self._section = section(self._publish, feed.wake, feed.stopping)
        if question is not None:
            self._section.question = question
        self._turn = threading.Condition()
        self._wanted, self._loading = True, False
        self.thread = threading.Thread(target=self._run, name=section.__name__, daemon=True)
        self.thread.start()

    @property
    def is_idle(self) -> bool:
        with self._turn:
            return not (self._wanted or self._loading)

    def is_woken_by(self, trigger: Trigger) -> bool:
        # Failing to open a database touches its files, which would wake us to fail again.
        failed = self.last is not None and self.last.view is None
        return bool(self._section.wakes_on & trigger) and not (
            failed and trigger == Trigger.DATABASE_FILES
        )

    def wake(self) -> None:
        with self._turn:
            self._wanted = True
            self._turn.notify()

    def ask(self, question: object) -> None:
        self._section.question = question
        self.wake()

    def _run(self) -> None:
        while self._wait_for_turn():
            try:
                self._publish(self._section.load(self._feed.scope))
            except Exception as error:
                problem = problem_of(error).relative_to(self._feed.scope.root)
                self._send(Loaded(None, (problem,)))
        self._section.close()

    def _wait_for_turn(self) -> bool:
        with self._turn:
            self._loading = False
            self._turn.wait_for(lambda: self._wanted or self._feed.stopping.is_set())
            self._wanted, self._loading = False, True
        return not self._feed.stopping.is_set()

    def _publish(self, view: View) -> None:
        if self.last is not None and not self.last.problems and view == self.last.view:
            return
        section, root = self._section, self._feed.scope.root
        problems = tuple(problem.relative_to(root) for problem in section.problems(view))
        loaded = Loaded(view, problems, tuple(section.needs(view)), tuple(section.badges(view)))
        before, self._last_view = self._last_view, view
        self._send(loaded, () if before is None else tuple(section.alerts(before, view)))

    def _send(self, loaded: Loaded[View], alerts: tuple[Alert, ...] = ()) -> None:
        if self.last is None or (loaded.view, loaded.problems) != (
            self.last.view,
            self.last.problems,
        ):
            self.last = loaded
            self._feed.post(SectionLoaded(type(self._section), alerts))
