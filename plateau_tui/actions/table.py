"""The one table behind the keys, the footer, the help and the palette."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from plateau_tui.discovery import modules_of

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp

EVERYWHERE = "everywhere"
MAIN = "main"
_ORDER = {"task": -1, "general": 1, "demo": 2}


@dataclass(frozen=True)
class Action:
    id: str
    key: str
    """The character typed (`v`, `V`, `/`) or Textual's name (`ctrl+r`); empty for palette only."""
    label: str
    """A word or two, for the footer."""
    help: str
    """One short sentence without a full stop, for the help, the palette and docs/keys.md."""
    run: str | Callable[[PlateauApp], Any]
    """A function, plain or async; `"package.module:function"`, imported when first used; or the
    name of a method of the pane or screen that `where` names."""
    where: str = MAIN
    """`EVERYWHERE`, `MAIN`, or the `place` of a pane or a screen."""
    footer: int = 0
    """Its claim on the footer, from 1 to 99; 0 leaves it out."""
    when: Callable[[PlateauApp], bool] | None = None
    """Whether to offer it now. Its key still runs it, so that it can say why it does not apply."""

    def is_offered(self, app: PlateauApp) -> bool:
        return self.when is None or self.when(app)


def if_possible(verb: str) -> Callable[[PlateauApp], bool]:
    """A `when` that holds while the screen on top counts `verb` among what is `possible`."""
    return lambda app: verb in getattr(app.page, "possible", ())


@cache
def all_actions() -> tuple[Action, ...]:
    """In the order of the help and the palette: the task first, housekeeping last."""
    found = modules_of("plateau_tui.actions")
    modules = sorted(found, key=lambda module: _ORDER.get(module.__name__.rpartition(".")[2], 0))
    return tuple(action for module in modules for action in getattr(module, "ACTIONS", ()))


def action_named(action_id: str) -> Action:
    return next(action for action in all_actions() if action.id == action_id)


def actions_at(places: Sequence[str]) -> list[Action]:
    """The actions of these places, innermost first. An inner key hides the same key outside."""
    found: list[Action] = []
    for place in places:
        taken = {action.key for action in found} - {""}
        found += [a for a in all_actions() if a.where == place and a.key not in taken]
    return found
