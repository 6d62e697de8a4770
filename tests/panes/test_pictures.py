import re
from pathlib import Path

import pytest

from tests.support.app import LARGE, NOW, SMALL, make_app, snapshot
from tests.support.sessions import export_session

SCREENS = {
    "turns": ("3", "enter", "z"),
    "receipts": ("3", "l", "z"),
    "why": ("3", "l", "enter"),
    "context": ("4", "z"),
    "injections": ("i",),
}


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "140x40"])
@pytest.mark.parametrize("screen", SCREENS)
def test_screen(snap_compare, project, screen, size):
    export_session(project)
    assert snapshot(snap_compare, make_app(project.root, now=NOW), size, *SCREENS[screen])


def test_the_readmes_picture_stands_alone():
    picture = (Path(__file__).parents[2] / "docs/screenshot.svg").read_text()
    assert set(re.findall(r"https?://[^\s\"')]+", picture)) == {"http://www.w3.org/2000/svg"}
    assert "plateau-bench-" not in re.sub(r"<[^>]*>", "", picture)
