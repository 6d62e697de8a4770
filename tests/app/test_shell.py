"""The main screen: layout, focus, help, the palette, and live sessions."""

import re
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from textual.filter import NoColor

from plateau_bridge.ingest.importer import catch_up
from plateau_core.tasks.verify import verify
from plateau_tui.registry import FEATURES
from plateau_tui.runtime.following import FollowingSection
from plateau_tui.runtime.section import EVERYTHING, Section, Trigger
from plateau_tui.screens.sessions import view as importing
from scripts.write_keys import PAGE, current_page
from tests.support.app import (
    LARGE,
    press,
    running,
    screen_text,
    see,
    toasts,
    type_text,
    until,
)
from tests.support.plans import approved, row
from tests.support.transcripts import Transcript


def shown_panes(pilot):
    return [name for _, name in sorted(re.findall(r"[─═] (\d) (\w+)", screen_text(pilot.app)))]


async def test_digits_and_tab_pick_a_pane_and_z_zooms_it(project):
    async with running(project.root) as pilot:
        assert shown_panes(pilot) == ["Gates", "Signal", "Receipts", "Context"]
        await press(pilot, "3", "tab", "z")
        assert shown_panes(pilot) == ["Context"]
        await press(pilot, "tab")
        assert shown_panes(pilot) == ["Gates"]
        await press(pilot, "escape")
        assert len(shown_panes(pilot)) == 4


async def test_a_narrow_terminal_shows_one_pane_at_a_time(project):
    async with running(project.root, (60, 24)) as pilot:
        assert shown_panes(pilot) == ["Gates"]
        await press(pilot, "2")
        assert shown_panes(pilot) == ["Signal"]
        await pilot.resize_terminal(80, 24)
        await until(pilot, lambda: len(shown_panes(pilot)) == 4)


@pytest.mark.parametrize("size", [(1, 1), (12, 5), (30, 8), (300, 90)])
async def test_no_size_breaks_it(project, size):
    approved(project, row("T1", "false"))
    async with running(project.root, size) as pilot:
        await press(pilot, "v", "z", "a", "escape", "b", "escape", "?", "escape", ":", "escape")
        assert (pilot.app.screen, toasts(pilot.app)) == (pilot.app.main, [])


async def test_the_header_keeps_the_state_when_it_is_tight(tmp_path, project):
    project.git("switch", "-qc", "feature/" + "long-" * 20)
    approved(project, row("T1", "false"))
    async with running(project.root, (40, 24)) as pilot:
        assert " EXECUTE " in screen_text(pilot.app).splitlines()[0]


async def test_help_lists_the_keys_of_the_pane_in_focus(project):
    async with running(project.root, (100, 70)) as pilot:
        await press(pilot, "2", "?")
        assert "Drop the entry" in screen_text(pilot.app)
        assert "Edit the plan" not in screen_text(pilot.app)
        await press(pilot, "escape", "1", "?")
        assert "Edit the plan" in screen_text(pilot.app)


async def test_the_palette_offers_what_applies_and_runs_it(project):
    async with running(project.root) as pilot:
        await press(pilot, ":")
        await type_text(pilot, "disarm")
        assert "Disarm" not in screen_text(pilot.app)
        await press(pilot, "escape", ":", *"light", "enter")
        assert not pilot.app.current_theme.dark


async def test_no_color_removes_colour_and_still_shows_focus_and_cursor(project, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    approved(project, row("T1", "false"))
    async with running(project.root) as pilot:
        assert any(isinstance(found, NoColor) for found in pilot.app.get_line_filters())
        assert "╔═ 1 Gates" in screen_text(pilot.app)
        assert "▌· T1" in screen_text(pilot.app)


async def test_it_follows_the_newest_session_unless_one_is_pinned(project):
    async with running(project.root, watch=True) as pilot:
        app = pilot.app
        Transcript(project.root, session="first").bash("echo one")
        await until(pilot, lambda: app.scope.session == "first")
        app.feed.look_at_session("first", pinned=True)
        Transcript(project.root, session="second").bash("echo two")
        await until(pilot, lambda: app.feed.view(FollowingSection).newest == "second")
        assert app.scope.session == "first"
        app.feed.look_at_session("first", pinned=False)
        await see(pilot, "echo two")


async def test_a_long_import_shows_its_progress(project, monkeypatch):
    monkeypatch.setattr(importing, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(importing.ImportSection, "badges", recording(badges := []))
    transcript = Transcript(project.root)
    for number in range(400):
        transcript.bash(f"echo {number}")
    async with running(project.root) as pilot:
        assert "echo 399" in screen_text(pilot.app)
        assert "importing" not in screen_text(pilot.app)
    assert len(badges) > 1
    assert badges[-1].short == "importing 100%"


def recording(badges, original=importing.ImportSection.badges):
    def record(section, view):
        badges.extend(found := list(original(section, view)))
        return found

    return record


def test_no_two_actions_share_an_id_or_a_key_in_one_place():
    ids = Counter(action.id for action in FEATURES.all_actions())
    keys = Counter((action.where, action.key) for action in FEATURES.all_actions() if action.key)
    assert [name for name, count in (ids + keys).items() if count > 1] == []


def test_the_page_of_keys_is_the_action_table():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run scripts/write_keys.py"


@pytest.mark.parametrize("store_version", [None, 99], ids=["healthy", "too-new"])
async def test_its_own_reading_does_not_keep_waking_it(project, store_version):
    verify(approved(project, row("T1", "test -f README.md")))
    Transcript(project.root).bash("echo one")
    catch_up(project.root)
    if store_version:
        with closing(sqlite3.connect(project.root / ".plateau/receipts.sqlite")) as db:
            db.execute(f"PRAGMA user_version = {store_version}")
    loads = [time.monotonic()]

    class Witness(Section[None]):
        wakes_on = EVERYTHING & ~Trigger.TICK

        def load(self, scope):
            loads.append(time.monotonic())

    async with running(project.root, LARGE, watch=True) as pilot:
        pilot.app.feed.start(Witness)
        await see(pilot, "written by a newer" if store_version else "echo one")
        await until(pilot, lambda: time.monotonic() - loads[-1] > 1)
