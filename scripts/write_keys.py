"""Bring the tables in docs/keys.md up to date with the action table."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from plateau_tui.registry import FEATURES
from plateau_tui.runtime.cockpit import EVERYWHERE, MAIN, UNLISTED
from plateau_tui.screens.main.help import MOVING, key_row, place_title

PAGE = Path(__file__).parent.parent / "docs" / "keys.md"
MARK = "<!-- Written by scripts/write_keys.py from here on. -->"
_PLACE_ORDER = (EVERYWHERE, MAIN, "gates", "signal", "receipts", "context")


def _tables() -> Iterator[str]:
    """One table for moving, and one for each place that has actions."""
    yield _table("Moving", MOVING)
    others = sorted({action.where for action in FEATURES.all_actions()} - {*_PLACE_ORDER, UNLISTED})
    for place in (*_PLACE_ORDER, *others):
        if actions := FEATURES.actions_at([place]):
            yield _table(place_title(place), [key_row(action) for action in actions])


def _table(title: str, keys: Iterable[tuple[str, str]]) -> str:
    rows = [f"| {f'`{key}`' if key else 'palette'} | {does} |" for key, does in keys]
    return "\n".join([f"## {title}", "", "| Key | Does |", "|---|---|", *rows])


def current_page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + "\n\n".join([MARK, *_tables()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
