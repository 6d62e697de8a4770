"""What a feature gives the app, and the table that all the features make together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Any

from plateau_tui.runtime.cockpit import Action
from plateau_tui.runtime.section import Section
from plateau_tui.widgets.pane import Pane


@dataclass(frozen=True)
class Lazy:
    """`module:name` in a feature's own folder, imported on first use to spare the first frame."""

    folder: str
    name: str

    def load(self) -> Any:
        return resolve_name(f"{self.folder}.{self.name}")

    def __call__(self, *args: Any) -> Any:
        return self.load()(*args)


def lazy_beside(module: str) -> Callable[[str], Lazy]:
    """`lazy = lazy_beside(__name__)`, then `lazy("actions:add")`."""
    return partial(Lazy, module.rpartition(".")[0])


@dataclass(frozen=True)
class Feature:
    """The `FEATURE` of a folder's `feature.py`. All that it imports delays the first frame."""

    actions: Sequence[Action] = ()
    """Those of the main screen and of its pane."""
    pane: type[Pane[Any]] | None = None
    sections: Sequence[Lazy] = ()
    """Started after the first frame, for their needs, badges, alerts and problems."""
    screens: Mapping[str, Lazy] = field(default_factory=dict)
    """The `place` of each full screen -> its list of actions."""


class FeatureTable:
    def __init__(self, *features: Feature) -> None:
        self.panes = sorted((f.pane for f in features if f.pane), key=lambda pane: pane.number)
        self._actions = [action for feature in features for action in feature.actions]
        self._sections = [section for feature in features for section in feature.sections]
        self._screens = {place: keys for f in features for place, keys in f.screens.items()}

    def background_sections(self) -> list[type[Section[Any]]]:
        return [section.load() for section in self._sections]

    def all_actions(self) -> list[Action]:
        """It imports every screen."""
        return self._with_screens(self._screens)

    def action_named(self, action_id: str, places: Sequence[str]) -> Action:
        """A screen's own action is found only if its place is given."""
        return {action.id: action for action in self._with_screens(places)}[action_id]

    def actions_at(self, places: Sequence[str]) -> list[Action]:
        """The actions of these places, innermost first. An inner key hides the same key outside."""
        known = self._with_screens(places)
        found: list[Action] = []
        for place in places:
            taken = {action.key for action in found} - {""}
            found += [a for a in known if a.where == place and a.key not in taken]
        return found

    def _with_screens(self, places: Iterable[str]) -> list[Action]:
        lists = [self._screens[place].load() for place in places if place in self._screens]
        return [*self._actions, *(action for actions in lists for action in actions)]
