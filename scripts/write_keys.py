"""Bring the tables in docs/keys.md up to date with the action table."""

from pathlib import Path

from plateau_tui.keys import markdown_tables

PAGE = Path(__file__).parent.parent / "docs" / "keys.md"
MARK = "<!-- Written by scripts/write_keys.py from here on. -->"


def current_page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + "\n\n".join([MARK, *markdown_tables()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
