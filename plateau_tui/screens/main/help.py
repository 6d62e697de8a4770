"""The action table in words, for the help dialog and for docs/keys.md."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from textual.content import Content

from plateau_tui import look
from plateau_tui.runtime.cockpit import MAIN, Action
from plateau_tui.widgets.text import heading, joined, lines, text

MOVING = (
    ("1-4 tab", "Pick a pane"),
    ("j k ↓ ↑", "Move"),
    ("g G", "Go to the first or the last row"),
    ("ctrl+d/u", "Move by a page"),
    ("J K", "Scroll the detail"),
    ("enter", "Open the row"),
    ("esc", "Back out"),
    ("ctrl+z", "Suspend the app; fg brings it back"),
)
SYMBOLS = (
    (look.PASS, "passed on the present content; a fact that still holds"),
    (look.FAIL, "failed; a fact whose file has changed"),
    (look.STALE, "stale: the content changed since it ran"),
    (look.RUNNING, "running"),
    (look.UNRUN, "not run"),
    (look.ALERT, "needs you; a problem; an error"),
    (look.CALL, "a tool call"),
    (look.DECISION, "a decision"),
    (look.REQUEST, "a request"),
    (look.Mark("▪", look.MUTED), "a name or fact that a call revealed"),
    (look.ASSERTED, "stated, not measured"),
    (look.Mark("↑", look.SECOND), "led to the selected row"),
    (look.Mark("↓", look.ACCENT), "came of the selected row"),
    (look.Mark("╌", look.MUTED), "an inferred arrow; solid ones follow from the record"),
)
# The main screen's actions by id, in the order in which a person comes to need them.
_EVERY_DAY, _THE_REST = "Every day", "More"
_TOPICS = {
    _EVERY_DAY: ("changes", "handoff", "board", "find", "standing-check", "install-hooks", "needs"),
    "Holding an agent to a plan": ("approve", "arm", "verify", "accept", "evidence", "close"),
    _THE_REST: (),
    "The lab and the team's ring": ("lab", "ring", "sync"),
}
_KEY_WIDTH = 10


def titled_groups(place: str, actions: Sequence[Action]) -> dict[str, list[Action]]:
    """A place's actions under its name; the main screen's, which are many, by topic."""
    here = {action.id: action for action in actions if action.where == place}
    if place != MAIN:
        return {place.replace("-", " ").capitalize(): list(here.values())}
    groups = {title: [here.pop(id) for id in ids if id in here] for title, ids in _TOPICS.items()}
    return groups | {_THE_REST: list(here.values())}


def key_row(action: Action) -> tuple[str, str]:
    return look.key_name(action.key), action.help


def help_text(places: Sequence[str], actions: Sequence[Action], width: int) -> Content:
    """The daily keys, then those of these places, innermost first, then moving and the symbols."""
    keyed = [action for action in actions if action.key]
    groups: dict[str, Sequence[tuple[str, str]]] = {_EVERY_DAY: ()}
    for place in places:
        groups |= {
            name: [*map(key_row, each)] for name, each in titled_groups(place, keyed).items()
        }
    blocks = [
        lines([heading(title), *(_entry(key, look.KEY, does, width) for key, does in keys)])
        for title, keys in {**groups, "Moving": MOVING}.items()
        if keys
    ]
    symbols = [_entry(mark.glyph, mark.tone, meaning, width) for mark, meaning in SYMBOLS]
    return joined("\n\n", [*blocks, lines([heading("Symbols"), *symbols])])


def _entry(key: str, tone: str, does: str, width: int) -> Content:
    wrapped = textwrap.wrap(does, max(width - _KEY_WIDTH, 10))
    return text((key.ljust(_KEY_WIDTH), tone), ("\n" + " " * _KEY_WIDTH).join(wrapped))
