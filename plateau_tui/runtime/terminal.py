"""The app's hold on its terminal: giving it back for a while or for good, and losing it."""

from __future__ import annotations

import asyncio
import io
import os
import signal
import sys
import termios
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from textual.app import App, SuspendNotSupported
from textual.drivers.linux_driver import LinuxDriver

from plateau_tui.runtime.cockpit import Cockpit

_CHECK_SECONDS = 1.0
_LAST_SECONDS = 10.0
_SIGNAL_BASE = 128
_ENDING = (signal.SIGTERM, signal.SIGHUP)


class _Output(io.TextIOWrapper):
    """Textual's writer would die of a closed terminal, and the app then wait for it for ever."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


class TerminalDriver(LinuxDriver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._file = _Output(open(2, "wb", closefd=False), sys.stdout.encoding, "replace")  # noqa: SIM115
        self._on(signal.SIGTSTP, lambda: _suspend(app, os.getpid()))
        self._on(signal.SIGCONT, self._take_back)
        for number in _ENDING:
            signal.signal(number, self._end)
        self._check()

    def _on(self, number: int, act: Callable[[], object]) -> None:
        """A handler interrupts anything, so the act waits for its turn among the messages."""
        loop = asyncio.get_running_loop()
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(self._app.call_later, act))

    def _take_back(self) -> None:
        """After a SIGSTOP, which gives no warning, the shell has reset the terminal."""
        with handed_over(self._app):
            _wait_for_foreground()

    def _check(self) -> None:
        """Only a session's leader is sure of a SIGHUP, and `make` or `npx` passes none on."""
        if os.isatty(self.fileno):
            self._loop.call_later(_CHECK_SECONDS, self._check)
        else:
            self._end(signal.SIGHUP)

    def _end(self, number: int, *_: object) -> None:
        code = _SIGNAL_BASE + number
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._app.exit, None, code)
        last_resort = threading.Timer(_LAST_SECONDS, os._exit, [code])
        last_resort.daemon = True
        last_resort.start()


@contextmanager
def handed_over(app: App[Any] | Cockpit) -> Iterator[None]:
    """The terminal is as we found it, so signals may do what they do to any program."""
    with app.suspend():
        numbers = (signal.SIGTSTP, signal.SIGCONT, signal.SIGTERM)
        handlers = {number: signal.signal(number, signal.SIG_DFL) for number in numbers}
        yield
        for number, handler in handlers.items():
            signal.signal(number, handler)


def suspend_job(app: Cockpit) -> None:
    """As Ctrl+Z does anywhere: the shell takes over only once the whole job has stopped."""
    _suspend(app, -os.getpgrp())


def _suspend(app: App[Any] | Cockpit, whom: int) -> None:
    with suppress(SuspendNotSupported), handed_over(app):
        os.kill(whom, signal.SIGTSTP)
        _wait_for_foreground()


def _wait_for_foreground() -> None:
    """After `bg`, this call stops us again until `fg`."""
    with suppress(termios.error):
        termios.tcdrain(0)
