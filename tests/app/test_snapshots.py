"""How the screens look. Review a change with `pytest tests/app --snapshot-update`."""

import time

import pytest

from tests.app import scenes
from tests.support.app import LARGE, SMALL, make_app, snapshot

SCREENS = {
    "empty": (lambda project: None, "dark", ()),
    "at-work": (scenes.at_work, "dark", ("j", "j")),
    "gate-zoomed": (scenes.at_work, "light", ("j", "j", "z")),
    "signal-zoomed": (scenes.at_work, "dark", ("2", "j", "z")),
    "approval": (scenes.unapproved, "dark", ("a",)),
    "accepting": (scenes.cheated, "light", ("p",)),
    "proven": (scenes.proven, "dark", ("j",)),
    "unproven": (scenes.unproven, "dark", ("G",)),
    "finding": (scenes.unproven, "light", ("G", "enter")),
    "broken": (scenes.broken, "dark", ()),
}


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "140x40"])
@pytest.mark.parametrize("screen", SCREENS)
def test_screen(snap_compare, project, monkeypatch, screen, size):
    monkeypatch.setattr("plateau_tui.widgets.dialogs.typed_code.fresh_code", lambda: "4217")
    monkeypatch.setattr("plateau_tui.screens.gates.drawing.duration", lambda _: "0.4s")
    arrange, theme, keys = SCREENS[screen]
    app = make_app(project.root, now=time.time(), theme=theme)
    arrange(project)
    assert snapshot(snap_compare, app, size, *keys)
