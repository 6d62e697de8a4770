"""Actions, and all that an action, a pane or a screen may ask of the app."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar

from textual.geometry import Size
from textual.notifications import SeverityLevel
from textual.screen import Screen

from plateau_core.presence import Presence
from plateau_tui.runtime.feed import Feed
from plateau_tui.runtime.section import ViewScope

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

EVERYWHERE = "everywhere"
MAIN = "main"
UNLISTED = "unlisted"
"""The place of an action that only a `Need` opens: it has no key, and is in no list."""


@dataclass(frozen=True)
class Action:
    """A row of the one table behind the keys, the footer, the help and the palette."""

    id: str
    key: str
    """The character typed (`v`, `V`, `/`) or Textual's name (`ctrl+r`); empty for palette only."""
    label: str
    """A word or two, for the footer."""
    help: str
    """One short sentence without a full stop, for the help, the palette and docs/keys.md."""
    run: Callable[[Cockpit], Any] | Callable[[Cockpit, Any], Any]
    """Plain or async. Opened by a `Need` that is `about` something, it gets that too."""
    where: str = MAIN
    """`EVERYWHERE`, `MAIN`, `UNLISTED`, or the `place` of a pane or a screen."""
    footer: int = 0
    """Its claim on the footer, from 1 to 99; 0 leaves it out."""
    when: Callable[[Cockpit], bool] | None = None
    """Whether to offer it now. Its key still runs it, so that it can say why it does not apply."""

    def is_offered(self, app: Cockpit) -> bool:
        return self.when is None or self.when(app)


class Panes(Protocol):
    """The main screen, as a feature sees it."""

    def pane(self, place: str) -> object:
        """Use `SomePane.of(app)`, which knows the type."""

    def show_pane(self, place: str, *, zoom: bool | None = None) -> None: ...

    def toggle_zoom(self) -> None: ...

    def refresh_chrome(self) -> None: ...


class Cockpit(Protocol):
    """The app, as a feature sees it."""

    root: Path
    feed: Feed
    clock: Callable[[], float]
    presence: Callable[[], Presence]
    """Proves that a person is at the terminal, or raises."""

    @property
    def scope(self) -> ViewScope: ...

    @property
    def size(self) -> Size: ...

    @property
    def main(self) -> Panes: ...

    @property
    def page(self) -> Screen[None]:
        """The full screen on top, under any dialogs. `SomePage.of(app)` knows the type."""

    def actions_at(self, places: Sequence[str]) -> list[Action]: ...

    def perform(self, action: Action | str | Callable[[Cockpit], Any], about: Any = None) -> None:
        """Run an action, given as itself, its id or a function. A failure is shown as a toast."""

    async def blocking(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Do I/O in a thread. Long work should end once `feed.stopping` is set."""

    async def change(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """`blocking` for work that writes: every section looks again when it ends."""

    def look_again(self) -> None: ...

    def open_project(self, root: Path, session: str | None = None) -> None:
        """Show a project's main screen in place of every screen, with this session pinned."""

    def open(self, screen: Screen[Any]) -> Awaitable[None]:
        """Put a screen on top. Await it to use its widgets."""

    async def ask(self, dialog: Screen[Result]) -> Result:
        """Show a dialog and wait for its answer. Only from an async action."""

    def tell(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        seconds: float = 4,
    ) -> None:
        """A toast, never read as markup."""

    def suspend(self) -> AbstractContextManager[None]: ...

    def copy_to_clipboard(self, text: str) -> None: ...
