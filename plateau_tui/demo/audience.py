"""What the story needs of its audience: to be told, to be waited for, and to be free to leave."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass

_POLL_SECONDS = 0.3


class Left(Exception):
    """The person has quit, so the story stops where it is."""


@dataclass(frozen=True)
class Cue:
    story: str
    keys: tuple[tuple[str, str], ...] = ()  # each key to try, and what it does


class Audience:
    """The story calls it from its own thread; `go_on` and `leaving` come from the app's."""

    def __init__(self, show: Callable[[Cue], object], pace: float) -> None:
        self.leaving = threading.Event()
        self._show, self._pace = show, pace
        self._going_on = threading.Event()

    def tell(self, story: str, *keys: tuple[str, str]) -> None:
        self._show(Cue(story, keys))

    def beat(self) -> None:
        """The time between two of the agent's calls."""
        self._sleep(self._pace)

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._sleep(_POLL_SECONDS)

    def pause(self, story: str, *keys: tuple[str, str]) -> None:
        """Tell, then wait for the space bar."""
        self._going_on.clear()
        self.tell(story, *keys, ("space", "go on"))
        self.wait_until(self._going_on.is_set)

    def go_on(self) -> None:
        self._going_on.set()

    def _sleep(self, seconds: float) -> None:
        if self.leaving.wait(seconds):
            raise Left
