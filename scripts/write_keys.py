"""Bring the tables in docs/keys.md up to date with the action table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from plateau_tui.registry import FEATURES
from plateau_tui.runtime.cockpit import EVERYWHERE, MAIN, UNLISTED
from plateau_tui.screens.main.help import MOVING, key_row, titled_groups

PAGE = Path(__file__).parent.parent / "docs" / "keys.md"
MARK = "<!-- Written by scripts/write_keys.py from here on. -->"
_PLACE_ORDER = (MAIN, EVERYWHERE, "gates", "signal", "receipts", "context")
_SCROLLING = ("J", "K")  # the same on every screen, so listed once, under Moving


def _tables() -> Iterator[str]:
    """One table for each place or topic that has actions, and one for moving."""
    others = sorted({action.where for action in FEATURES.all_actions()} - {*_PLACE_ORDER, UNLISTED})
    for place in (*_PLACE_ORDER, *others):
        for title, actions in titled_groups(place, FEATURES.actions_at([place])).items():
            if rows := [key_row(action) for action in actions if action.key not in _SCROLLING]:
                yield _table(title, rows)
        if place == EVERYWHERE:
            yield _table("Moving", MOVING)


def _table(title: str, keys: Iterable[tuple[str, str]]) -> str:
    rows = [f"| {f'`{key}`' if key else 'palette'} | {does} |" for key, does in keys]
    return "\n".join([f"## {title}", "", "| Key | Does |", "|---|---|", *rows])


def current_page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + "\n\n".join([MARK, *_tables()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
