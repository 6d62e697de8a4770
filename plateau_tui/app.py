"""The app: it starts the feed and the watcher, and gives actions what they need to run."""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.filter import ANSIToTruecolor, LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widgets import Input

from plateau_core import progress
from plateau_core.errors import problem_of
from plateau_core.presence import Presence, prove_presence
from plateau_core.text import one_line, plain
from plateau_tui.feature import FeatureTable
from plateau_tui.runtime.cockpit import MAIN, Action, Arguments, Cockpit, Result
from plateau_tui.runtime.desktop import notice_sequence
from plateau_tui.runtime.feed import Feed, Loaded, SectionLoaded
from plateau_tui.runtime.following import BranchSection, Following, FollowingSection
from plateau_tui.runtime.head_start import HeadStart
from plateau_tui.runtime.section import EVERYTHING, OUTDATED, Alert, Section, Trigger, ViewScope
from plateau_tui.runtime.terminal import TerminalDriver, suspend_job
from plateau_tui.screens.gates.view import TaskSection
from plateau_tui.screens.main.screen import MainScreen
from plateau_tui.theme import THEMES, theme_for_terminal
from plateau_tui.widgets.page import WIDE_COLUMNS, Page

_WORKING = "Working"
_TICK_SECONDS = 5.0
_RESCAN_SECONDS, _FULL_RESCAN_SECONDS = 60.0, 600.0
_EARLY_DATA_SECONDS = 0.1
_FIRST_DATA_SECONDS = 1.0
_OPENING_SECONDS = 1.0
_LOOK_AGAIN = EVERYTHING & ~Trigger.TICK
# Less what would read the whole session again: `FollowingSection` tells when the store changes.
_RESCAN = Trigger.SOURCE | Trigger.RUNS | Trigger.TRANSCRIPTS | Trigger.DATABASE_FILES


class PlateauApp(App[None]):
    """Features know it only as a `Cockpit`, where its methods are described."""

    TITLE = "plateau"
    CSS_PATH = "app.tcss"
    DEFAULT_MODE = "0"  # each project that is opened gets the next
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(WIDE_COLUMNS, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit"),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(
        self,
        root: Path,
        task_id: str | None = None,
        *,
        theme: str | None = None,
        clock: Callable[[], float] = time.time,
        presence: Callable[[], Presence] = prove_presence,
        watch: bool = True,
        board: bool = False,
        head_starts: Mapping[str, HeadStart] | None = None,
    ) -> None:
        """With `board`, it starts there, and leaves `root` alone."""
        # With native colours, NO_COLOR removes colour; without, Textual turns it to greys.
        super().__init__(TerminalDriver, ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.no_color = bool(os.environ.get("NO_COLOR"))
        self.root, self.clock, self.presence = root, clock, presence
        scope = ViewScope(root, task_id, clock=clock, head_starts=dict(head_starts or {}))
        self.feed = Feed(scope, self.post_message)
        self.started = False
        """Every section has been started, and the watcher is watching."""
        self.blocking_calls = 0
        self.animation_level = "none"
        self._under_way: list[object] = []
        self._last_news: dict[type[Section[Any]], str] = {}
        self._watches, self._has_project = watch, not board
        self._watchers: Sequence[threading.Thread] = ()
        for known in THEMES.values():
            self.register_theme(known)
        # Assigning `self.theme` would parse every stylesheet a second time.
        self.set_reactive(App.theme, THEMES[theme or theme_for_terminal()].name)
        self.stylesheet.set_variables(self.get_css_variables())

    @cached_property
    def _table(self) -> FeatureTable:
        from plateau_tui.registry import FEATURES  # not before `on_load` has set git to work

        return FEATURES

    def get_default_screen(self) -> Page:
        if not self._has_project:
            from plateau_tui.screens.board.screen import BoardPage

            return BoardPage()
        self.main = MainScreen(self.root.name, self._table.panes, self.compose_banner())
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Our themes have no ANSI colours, so translating them would only slow every line."""
        return [f for f in super().get_line_filters() if not isinstance(f, ANSIToTruecolor)]

    def compose_banner(self) -> ComposeResult:
        """Widgets for a line of their own, under the header."""
        return ()

    @property
    def scope(self) -> ViewScope:
        return self.feed.scope

    @property
    def page(self) -> Page:
        return next(screen for screen in self.screen_stack[::-1] if isinstance(screen, Page))

    async def on_load(self) -> None:
        """A moment's wait for the data saves laying out and drawing the screen several times."""
        if self._has_project:
            await self._gather_first_data()
        else:
            from plateau_tui.screens.board.view import BoardSection

            await self.feed.gather([BoardSection], _FIRST_DATA_SECONDS)

    async def _gather_first_data(self) -> None:
        # These wait for git and the disk, which they can do while the panes are imported.
        for section in (TaskSection, BranchSection, FollowingSection):
            self.feed.start(section)
        sections: list[type[Section[Any]]] = [kind.section for kind in self._table.panes]
        await self.feed.gather([FollowingSection], _EARLY_DATA_SECONDS)
        if loaded := self.feed.latest.get(FollowingSection):
            self._follow_newest_session(loaded)
        await self.feed.gather([BranchSection, *sections], _EARLY_DATA_SECONDS)

    def on_mount(self) -> None:
        progress.listen(self._hear_progress)
        self.set_interval(_TICK_SECONDS, self._tick)
        # For what no watch covers: ignored folders, and file systems that raise no events.
        self.set_interval(_RESCAN_SECONDS, lambda: self.feed.wake(_RESCAN))
        self.set_interval(_FULL_RESCAN_SECONDS, self.look_again)
        if self._has_project:
            self.perform(lambda _: self._start_the_rest())
        else:
            self.started = True

    def open_project(self, root: Path, session: str | None = None) -> None:
        if self.started:  # or the last one is still being opened
            self.started = False
            self.perform(lambda _: self._change_project(root, session))

    async def _change_project(self, root: Path, session: str | None) -> None:
        if self._has_project and root == self.root:
            while len(self.screen_stack) > 1:
                await self.pop_screen()
            self.feed.look_at_session(session or self.scope.session, pinned=bool(session))
            self.started = True
            return
        await self.blocking(self._stop_following)
        scope = ViewScope(root, session=session, pinned=bool(session), clock=self.clock)
        self.root, self.feed, self._watchers = root, Feed(scope, self.post_message), ()
        await self._gather_first_data()
        left, entered = self.current_mode, str(int(self.current_mode) + 1)
        self._has_project = True
        self.add_mode(entered, self.get_default_screen)
        await self.switch_mode(entered)
        if left == self.DEFAULT_MODE:
            self.add_mode(left, Screen)  # Only a mode that was added can be removed.
        await self.remove_mode(left)
        await self._start_the_rest()

    async def _start_the_rest(self) -> None:
        """What would only slow the first frame with data, so it waits for that frame."""
        self.feed.follow(self, FollowingSection, self._follow_newest_session)
        deadline = time.monotonic() + _FIRST_DATA_SECONDS
        while time.monotonic() < deadline and not (
            self.main.is_mounted and self.feed.has_delivered
        ):
            await asyncio.sleep(0.02)
        await self.main.wait_for_refresh()
        self.feed.start_postponed()
        for section in await self.blocking(self._table.background_sections):
            self.feed.start(section)
        if self._watches:
            self._watchers = await self.blocking(_start_watchers, self.feed)
        self.started = True

    async def on_event(self, event: events.Event) -> None:
        """Each key has its effect before the next is looked at, however fast they come.

        Textual sends a key to the focus at once and acts when it has bubbled back, so the letters
        typed after `/` or `:` would run as the main screen's keys.
        """
        if not isinstance(event, events.Key) or event.is_forwarded:
            return await super().on_event(event)
        deadline = time.monotonic() + _OPENING_SECONDS
        while not self.screen.is_mounted and time.monotonic() < deadline:
            await asyncio.sleep(0.002)
        if (
            not isinstance(self.screen, MainScreen)
            or isinstance(self.focused, Input)
            or not self.app_focus
        ):
            return await super().on_event(event)
        if not (await self._check_bindings(event.key, priority=True) or self.main.take_key(event)):
            await self._check_bindings(event.key)
        await asyncio.sleep(0)  # An action's worker starts, and may open its dialog.
        return None

    def action_suspend_process(self) -> None:
        suspend_job(self)

    def on_unmount(self) -> None:
        progress.stop_listening(self._hear_progress)
        self._stop_following()

    def _stop_following(self) -> None:
        self.feed.stop()
        for watcher in self._watchers:
            watcher.join(timeout=2)

    def _follow_newest_session(self, loaded: Loaded[Following]) -> None:
        if loaded.view is not None and not self.scope.pinned:
            self.feed.look_at_session(loaded.view.newest, pinned=False)

    def _tick(self) -> None:
        self.feed.wake(Trigger.TICK)
        for pane in self.main.panes if self._has_project else ():
            pane.tick()

    def on_section_loaded(self, message: SectionLoaded) -> None:
        if self.feed.deliver(message.section):
            for screen in self.screen_stack:
                if isinstance(screen, Page) and screen.is_mounted:
                    screen.refresh_chrome()
        for alert in message.alerts if self.screen_stack else ():  # News can outlast the screens.
            if alert is OUTDATED:
                self._withdraw(self._last_news.pop(message.section, ""))
                continue
            self._last_news[message.section] = alert.title
            self.bell()
            self._tell_the_desktop(alert)
            loaded = self.feed.latest.get(message.section)
            if isinstance(self.screen, MainScreen) and loaded and loaded.needs:
                continue  # "needs you" says it, for as long as it is true
            severity: SeverityLevel = "information" if alert.good else "warning"
            self.tell(alert.text, title=alert.title, severity=severity, seconds=12)

    def _tell_the_desktop(self, alert: Alert) -> None:
        if self._driver is not None and not self.is_headless:
            project = f"plateau, {self.root.name}" if self._has_project else "plateau"
            self._driver.write(notice_sequence(project, f"{alert.title}: {alert.text}", os.environ))

    def _hear_progress(self, line: str) -> None:
        """From whichever thread is doing the work."""
        self.call_later(self._show_progress, line)

    def _show_progress(self, line: str) -> None:
        self._withdraw(_WORKING)
        if line:
            self.tell(line, title=_WORKING)

    def _withdraw(self, title: str) -> None:
        for notice in [each for each in self._notifications if title and each.title == title]:
            self._unnotify(notice)

    def actions_at(self, places: Sequence[str]) -> list[Action]:
        return self._table.actions_at(places)

    def perform(self, action: Action | str | Callable[[Cockpit], Any], about: Any = None) -> None:
        if isinstance(action, str):
            action = self._table.action_named(action, self.page.places)
        if isinstance(action, Action) and action in self._under_way and action.where == MAIN:
            return  # A key pressed twice must not open its dialog twice.
        run: Callable[..., Any] = action.run if isinstance(action, Action) else action
        cockpit: Cockpit = self
        try:
            outcome = run(cockpit) if about is None else run(cockpit, about)
        except Exception as error:
            self._show_failure(error)
            return
        if inspect.isawaitable(outcome):
            self._under_way.append(action)
            self.run_worker(self._finish(action, outcome), group="actions")

    async def _finish(self, action: object, outcome: Awaitable[object]) -> None:
        try:
            await outcome
        except Exception as error:
            self._show_failure(error)
        finally:
            self._under_way.remove(action)

    def _show_failure(self, error: Exception) -> None:
        self.tell(str(problem_of(error).relative_to(self.root)), severity="error", seconds=10)

    async def blocking(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        self.blocking_calls += 1
        try:
            return await asyncio.to_thread(work, *args, **kwargs)
        finally:
            self.blocking_calls -= 1

    async def change(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        try:
            return await self.blocking(work, *args, **kwargs)
        finally:
            self.look_again()

    def look_again(self) -> None:
        self.feed.wake(_LOOK_AGAIN)

    def open(self, screen: Screen[Any]) -> Awaitable[None]:
        return self.push_screen(screen)

    async def ask(self, dialog: Screen[Result]) -> Result:
        return await self.push_screen_wait(dialog)

    def tell(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        seconds: float = 4,
    ) -> None:
        self.notify(
            plain(message), title=one_line(title), severity=severity, timeout=seconds, markup=False
        )


def _start_watchers(feed: Feed) -> Sequence[threading.Thread]:
    from plateau_tui.runtime.watcher import start_watchers

    return start_watchers(feed)
